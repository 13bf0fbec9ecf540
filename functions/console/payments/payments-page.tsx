import type { FoundPayment } from "../../contract/console.ts";
import type { Break } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { BreakTable } from "../breaks/break-table.tsx";
import { money } from "../format.ts";
import { useList } from "../loading.ts";
import { AccountFilter, DayFilter, Filter, filtersOf, MerchantFilter, startOfDay } from "../parts/filters.tsx";
import { Card, Heading } from "../parts/layout.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { linkTo, type Place } from "../place.ts";
import { STATUSES, Standing } from "./standing.tsx";

const COLUMNS: Column<FoundPayment>[] = [
  [
    "Order",
    ({ id, orderId, part }) => (
      <a class="whole-row" href={linkTo(`/payments/${id}`)}>
        {orderId}
        {part && ` (${part})`}
      </a>
    ),
  ],
  ["Status", (payment) => <Standing of={payment} />],
  [
    "Amount",
    ({ amount, capturedAmount, currency }) => (
      <>
        {money(capturedAmount || amount, currency)}
        <Below>{capturedAmount > 0 && capturedAmount !== amount && `of ${money(amount, currency)}`}</Below>
      </>
    ),
    "number",
  ],
  [
    "Given back",
    ({ refundedAmount, pendingRefundAmount, disputedAmount, currency }) => (
      <>
        {money(refundedAmount - pendingRefundAmount + disputedAmount || null, currency)}
        <Below>{pendingRefundAmount > 0 && `${money(pendingRefundAmount, currency)} pending`}</Below>
      </>
    ),
    "number",
  ],
  ["Merchant", ({ merchantId }) => merchantId],
  ["PSP account", ({ pspAccount }) => pspAccount],
  ["Created", ({ createdAt }) => <Time of={createdAt} />],
];

export function PaymentsPage({ query }: Pick<Place, "query">) {
  const { q, status, pspAccount, merchantId } = query;
  const filter = { q, status, pspAccount, merchantId, from: startOfDay(query.from), to: startOfDay(query.to, 1) };
  const payments = useList<FoundPayment>(withQuery("/payments", { ...filter, limit: "50" }));
  // An order or a line can have a break and no payment.
  const { value: breaks } = useList<Break>(q && withQuery("/breaks", { q, limit: "20" }));
  const setting = filtersOf("/payments", query);
  return (
    <>
      <Heading
        title="Payments"
        takesFocus
        lead={q ? `Results for “${q}”` : "Of all merchants, newest first. Press / to search."}
      />
      {!q && (
        <div class="row filters">
          <Filter
            name="Status"
            any="Any status"
            options={Object.entries(STATUSES).map(([code, [title]]) => [code, title])}
            {...setting("status")}
          />
          <AccountFilter {...setting("pspAccount")} />
          <MerchantFilter {...setting("merchantId")} />
          <DayFilter name="From" {...setting("from")} />
          <DayFilter name="To" {...setting("to")} />
        </div>
      )}
      <Listed from={payments} columns={COLUMNS}>
        {Object.values(filter).some(Boolean) ? (
          <Empty title="No payment matches">
            {q && "Give a whole order id, payment id, refund id or PSP reference, spelled exactly."}
          </Empty>
        ) : (
          <Empty title="No payments yet">They appear here as soon as a merchant takes one.</Empty>
        )}
      </Listed>
      {breaks && breaks.length > 0 && (
        <Card title="Breaks with this reference" aside={<a href={linkTo("/breaks", { q })}>Work on them</a>}>
          <BreakTable of={breaks} />
        </Card>
      )}
    </>
  );
}
