import type { FoundPayment } from "../../contract/console.ts";
import type { Break } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { BreakTable } from "../breaks/break-table.tsx";
import { money } from "../format.ts";
import { useList } from "../loading.ts";
import { Card, Heading } from "../parts/layout.tsx";
import { Empty, Loaded } from "../parts/states.tsx";
import { type Column, Table } from "../parts/table.tsx";
import { Status, Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";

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
  ["Status", ({ status }) => <Status of={status} />],
  ["Amount", ({ amount, currency }) => money(amount, currency), "number"],
  ["Refunded", ({ refundedAmount, currency }) => money(refundedAmount || null, currency), "number"],
  ["Merchant", ({ merchantId }) => merchantId],
  ["PSP account", ({ pspAccount }) => pspAccount],
  ["Created", ({ createdAt }) => <Time of={createdAt} />],
];

export function SearchPage({ text }: { text?: string }) {
  const payments = useList<FoundPayment>(withQuery("/payments", { q: text }));
  return (
    <>
      <Heading
        title="Payments"
        takesFocus
        lead={text ? `Results for “${text}”` : "The latest of all merchants. Press / to search."}
      />
      <div class="card">
        <Loaded from={payments}>
          {(found) =>
            found.length ? (
              <Table of={found} columns={COLUMNS} />
            ) : text ? (
              <Empty title="No payment matches">
                Give a whole order id, payment id, refund id or PSP reference, spelled exactly.
              </Empty>
            ) : (
              <Empty title="No payments yet">They appear here as soon as a merchant takes one.</Empty>
            )
          }
        </Loaded>
      </div>
      {text && <BreaksOfOrder orderId={text} />}
    </>
  );
}

/** An order can have a break and no payment. */
function BreaksOfOrder({ orderId }: { orderId: string }) {
  const { value: breaks } = useList<Break>(withQuery("/breaks", { orderId }));
  return breaks?.length ? (
    <Card title="Breaks of this order">
      <BreakTable of={breaks} />
    </Card>
  ) : null;
}
