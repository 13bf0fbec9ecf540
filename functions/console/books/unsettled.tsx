import type { UnsettledRecord } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { duration, money, words } from "../format.ts";
import { useList } from "../loading.ts";
import { AccountFilter, filtersOf } from "../parts/filters.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { linkTo, type Place } from "../place.ts";

const COLUMNS: Column<UnsettledRecord>[] = [
  [
    "Order",
    ({ paymentId, orderId }) => (
      <a class="whole-row" href={linkTo(`/payments/${paymentId}`)}>
        {orderId}
      </a>
    ),
  ],
  ["Kind", ({ kind, isReversal }) => `${words(kind)}${isReversal ? ", reversed" : ""}`],
  ["Amount", ({ amount, currency }) => money(amount, currency), "number"],
  ["Merchant", ({ merchantId }) => merchantId],
  ["PSP account", ({ pspAccount }) => pspAccount],
  ["Waiting for", ({ since }) => duration(Math.max(0, Date.now() - Date.parse(since)))],
];

export function Unsettled({ query }: Pick<Place, "query">) {
  const records = useList<UnsettledRecord>(withQuery("/unsettled", { pspAccount: query.pspAccount, limit: "50" }));
  return (
    <>
      <div class="row filters">
        <AccountFilter {...filtersOf("/books/unsettled", query)("pspAccount")} />
      </div>
      <Listed from={records} columns={COLUMNS}>
        <Empty title="Nothing is waiting for its line" />
      </Listed>
    </>
  );
}
