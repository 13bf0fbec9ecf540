import type { ListedDispute } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { useList } from "../loading.ts";
import { type Options, Segments } from "../parts/choice.tsx";
import { filtersOf, MerchantFilter } from "../parts/filters.tsx";
import { Heading } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below } from "../parts/values.tsx";
import { linkTo, type Place } from "../place.ts";
import { DISPUTE_COLUMNS } from "./columns.tsx";

const VIEWS: Options = [
  ["", "To respond to"],
  ["all", "All"],
];

const COLUMNS: Column<ListedDispute>[] = [
  [
    "Order",
    ({ paymentId, orderId, merchantId, pspAccount }) => (
      <>
        <a href={linkTo(`/payments/${paymentId}`)}>{orderId}</a>
        <Below>{`${merchantId} at ${pspAccount}`}</Below>
      </>
    ),
  ],
  ...DISPUTE_COLUMNS,
];

export function DisputesPage({ query }: Pick<Place, "query">) {
  const { view = "", merchantId } = query;
  const disputes = useList<ListedDispute>(
    withQuery("/disputes", { status: view ? undefined : "AWAITS_RESPONSE", merchantId, limit: "50" }),
  );
  const setting = filtersOf("/disputes", query);
  return (
    <>
      <Heading
        title="Disputes"
        lead={`${view ? "Newest first" : "The nearest deadline first"}. Evidence is submitted at the PSP.`}
      />
      <div class="row filters">
        <Segments name="Which" options={VIEWS} {...setting("view")} value={view} />
        <MerchantFilter {...setting("merchantId")} />
      </div>
      <Listed from={disputes} columns={COLUMNS}>
        <Empty title={view ? "No disputes" : "No dispute awaits a response"} />
      </Listed>
    </>
  );
}
