import type { ComponentChildren } from "preact";
import type { BreakWithEvidence } from "../../contract/resources.ts";
import { money, words } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { type Told, tellLine, tellTransfer } from "../parts/records.tsx";
import { Status, Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";

type Item = Omit<Told, "source">;

interface SideProps {
  title: string;
  /** What the break found on this side. */
  amount?: string;
  note?: ComponentChildren;
  items: Item[];
  ifEmpty: string;
}

export function Sides({ found }: { found: BreakWithEvidence }) {
  const { kind, reason, internalAmount, pspAmount, currency, pspCurrency, evidence } = found;
  const { order, payments, refunds, disputes, transfers, lines } = evidence;
  const [first, second] = [money(internalAmount, currency), money(pspAmount, pspCurrency ?? currency)];
  const isComparable = internalAmount !== null && pspAmount !== null && currency === (pspCurrency ?? currency);
  const gap = isComparable ? pspAmount - internalAmount : 0;
  const note = gap !== 0 && (
    <span class="badge bad">
      {money(Math.abs(gap), currency)} {gap < 0 ? "less" : "more"}
    </span>
  );

  // A break's second amount is the PSP's, unless it compares an order or the ledger with our own payments.
  const amounts: Record<"order" | "ours" | "psp", Pick<SideProps, "amount" | "note">> = kind === "ORDER"
    ? { order: { amount: first }, ours: { amount: second, note }, psp: {} }
    : reason === "LEDGER_MISMATCH"
      ? { order: {}, ours: { amount: `${first} booked, ${second} due` }, psp: {} }
      : { order: {}, ours: { amount: first }, psp: { amount: second, note } };

  const record = (
    title: ComponentChildren,
    { status, amount, currency }: { status: string; amount: number; currency: string },
  ): Item => ({
    title: (
      <>
        {title} <Status of={status} />
      </>
    ),
    amount: money(amount, currency),
  });
  const ours = [
    ...payments.map((payment) => record(<a href={linkTo(`/payments/${payment.id}`)}>Payment</a>, payment)),
    ...refunds.map((refund) => record("Refund", refund)),
    ...disputes.map((dispute) => record("Dispute", dispute)),
    ...transfers.map(tellTransfer),
  ];
  const reported = order
    ? [
        {
          title: order.orderId,
          detail: (
            <>
              {words(order.status)} as of <Time of={order.updatedAt} />
            </>
          ),
        },
      ]
    : [];

  return (
    <div class="columns three">
      <Side
        title="The order"
        amount={order ? money(order.amount, order.currency) : undefined}
        {...amounts.order}
        items={reported}
        ifEmpty="No order was reported."
      />
      <Side title="Our books" {...amounts.ours} items={ours} ifEmpty="No payment of ours belongs to this." />
      <Side title="The PSP's files" {...amounts.psp} items={lines.map(tellLine)} ifEmpty="No line belongs to this." />
    </div>
  );
}

function Side({ title, amount = "—", note, items, ifEmpty }: SideProps) {
  return (
    <Card title={title}>
      <p class="row side">
        <strong>{amount}</strong>
        {note}
      </p>
      <ul class="lines">
        {items.length === 0 && <li class="quiet">{ifEmpty}</li>}
        {items.map(({ title, detail, amount }, place) => (
          <li key={place}>
            <div>
              {title}
              {detail && <small class="below">{detail}</small>}
            </div>
            <span class="number">{amount}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
