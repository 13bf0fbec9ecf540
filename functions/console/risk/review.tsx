import type { Payment } from "../../contract/resources.ts";
import type { Review } from "../../contract/risk.ts";
import { post } from "../api.ts";
import { duration, money } from "../format.ts";
import { Action } from "../parts/action.tsx";
import { LongText } from "../parts/fields.tsx";
import { Card, Facts } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { PAYMENT_COLUMNS } from "./hits.tsx";
import { factsOf } from "./signals.ts";

export function timeLeft({ endsAt }: Review): string {
  return duration(Math.max(0, Date.parse(endsAt) - Date.now()));
}

/** They stay on the page, so that a dialog that is open keeps its text if a colleague decides first. */
export function Decisions({
  payment,
  isAwaited,
}: {
  payment: Pick<Payment, "id" | "amount" | "currency">;
  isAwaited: boolean;
}) {
  const obstacle = !isAwaited && "It no longer awaits a review.";
  const held = money(payment.amount, payment.currency);
  const deciding = (decision: string, told: string) => (fields: object) =>
    post(`/payments/${payment.id}/${decision}`, fields).then(() => told);
  return (
    <>
      <Action
        title="Reject"
        route="rejectPayment"
        obstacle={obstacle}
        act={deciding("reject", "It is rejected, and its hold is being released.")}
      >
        <p>The hold of {held} is released, and the payment is cancelled.</p>
        <LongText name="reason" title="Reason" />
      </Action>
      <Action title="Approve" route="approvePayment" obstacle={obstacle} act={deciding("approve", "It is approved.")}>
        <p>
          {held} is captured, and the order can ship. If the merchant asked only for a hold, it captures that itself.
        </p>
        <LongText name="reason" title="Reason" />
      </Action>
    </>
  );
}

export function ReviewCards({ of: review }: { of: Review }) {
  return (
    <div class="columns">
      <Card title="Why it is in review">
        <Facts
          of={[
            ["Rules", review.rules.join(", ")],
            ["Released if undecided", `In ${timeLeft(review)}`],
            ...factsOf(review.signals),
          ]}
        />
      </Card>
      <Card title="Other payments of this customer or card">
        {review.otherPayments.length ? (
          <Table of={review.otherPayments} columns={PAYMENT_COLUMNS} />
        ) : (
          <p class="quiet">None is known.</p>
        )}
      </Card>
    </div>
  );
}
