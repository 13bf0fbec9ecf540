import type { ComponentChildren } from "preact";
import type { BreakWithEvidence } from "../../contract/resources.ts";
import { money, words } from "../format.ts";
import { Card } from "../parts/layout.tsx";
import { Lines, type Told, tellEntry, tellLine, tellTransfer } from "../parts/records.tsx";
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

  if (reason === "STATEMENT_MISSING") return null;
  if (reason === "FEE_MISMATCH") {
    return (
      <div class="columns">
        <Side title="The price list" amount={first} items={[]} ifEmpty="What the batch's lines should have cost." />
        <Side
          title="The PSP's fees, worst lines first"
          amount={second}
          note={note}
          items={lines.map(tellLine)}
          ifEmpty="Its file is no longer in force."
        />
      </div>
    );
  }
  if (kind === "PAYOUT") {
    const payout = evidence.payoutId && {
      title: <a href={linkTo(`/payouts/${evidence.payoutId}`)}>{found.pspReference}</a>,
    };
    return (
      <div class="columns">
        <Side
          title="The PSP's payout"
          amount={first}
          items={payout ? [payout] : []}
          ifEmpty="No payout belongs to this. To match one by hand, open it under Payouts."
        />
        <Side
          title="The bank"
          amount={second}
          note={note}
          items={evidence.bankEntries.map(tellEntry)}
          ifEmpty="No entry belongs to this."
        />
      </div>
    );
  }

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
      <Lines of={items} ifEmpty={ifEmpty} />
    </Card>
  );
}
