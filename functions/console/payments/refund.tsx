import { useEffect, useState } from "preact/hooks";
import type { FoundPayment, PaymentStory } from "../../contract/console.ts";
import { limits } from "../../contract/limits.ts";
import { toDecimal } from "../../contract/money.ts";
import { Failure } from "../api.ts";
import { money, parseAmount } from "../format.ts";
import { useMay } from "../operator.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Field } from "../parts/fields.tsx";
import { Facts } from "../parts/layout.tsx";
import { Alert } from "../parts/states.tsx";
import { toast } from "../parts/toasts.tsx";
import type { RefundAttempt, Wanted } from "./refund-attempt.ts";

interface Props {
  story: PaymentStory;
  refund: RefundAttempt;
}

export function obstacleToRefund({
  payment,
  refundableAmount,
  isUnderDispute,
  hasCredentials,
}: PaymentStory): string | false {
  if (isUnderDispute) return "It cannot be refunded during a chargeback, or the customer would be paid twice.";
  if (refundableAmount > 0)
    return !hasCredentials && `It cannot be refunded here, as Cuadre has no credentials for ${payment.pspAccount}.`;
  if (payment.capturedAmount > 0) return "Nothing is left to refund.";
  if (payment.status === "AUTHORIZED") return "A hold is not refunded. The merchant cancels it, or it expires.";
  return payment.status === "UNKNOWN"
    ? "It cannot be refunded until its outcome is known."
    : "Nothing is captured, so there is nothing to refund.";
}

function explain(failure: Failure, currency: string): Failure {
  const { remainingAmount, field, code } = failure.problem;
  if (!failure.isRefusal) return new Failure(`${failure.message} Trying again cannot refund twice.`);
  if (typeof remainingAmount === "number") return new Failure(`${money(remainingAmount, currency)} is left to refund.`);
  if (field === "amount") return new Failure(`The PSP takes ${currency} with fewer decimals. Round the amount.`);
  if (code === "idempotency_key_reused")
    return new Failure("Your earlier refund was made after all, so this one was not. Look at the refunds first.");
  return code === "payment_not_refundable" ? new Failure("The payment can no longer be refunded.") : failure;
}

export function RefundButton({ story, refund }: Props) {
  const [isOpen, setOpen] = useState(false);
  useEffect(() => refund.madeAfterAll && setOpen(false), [refund.madeAfterAll]);
  if (!useMay("refundPayment") || refund.madeAfterAll) return null;
  return (
    <>
      {!obstacleToRefund(story) && !refund.unanswered && (
        <button type="button" class="primary" onClick={() => setOpen(true)}>
          Refund
        </button>
      )}
      {isOpen && <RefundDialog story={story} refund={refund} onClose={() => setOpen(false)} />}
    </>
  );
}

/** It has one key for as long as it is open, so nothing that is done in it can make two refunds. */
function RefundDialog({ story: { payment, refundableAmount }, refund, onClose }: Props & { onClose(): void }) {
  const { currency, orderId } = payment;
  const [key] = useState(refund.nextKey);
  const [typed, setTyped] = useState({ amount: toDecimal({ amount: refundableAmount, currency }), reason: "" });
  const [wanted, setWanted] = useState<Wanted>();

  async function review({ amount: text = "", reason = "" }: Record<string, string>): Promise<"stay"> {
    const amount = parseAmount(text, currency);
    if (!amount)
      throw new Failure(
        `Write an amount of ${currency} in digits, such as ${toDecimal({ amount: refundableAmount, currency })}.`,
      );
    if (amount > refundableAmount) throw new Failure(`${money(refundableAmount, currency)} is left to refund.`);
    setTyped({ amount: text, reason });
    setWanted({ amount, reason: reason.trim() || undefined });
    return "stay";
  }

  function confirm(confirmed: Wanted): Promise<void> {
    return refund.send(confirmed, key).catch((failure: Failure) => {
      if (failure.isRefusal) setWanted(undefined);
      throw explain(failure, currency);
    });
  }

  if (!wanted) {
    return (
      <Dialog title="Refund" confirm="Review" onConfirm={review} onClose={onClose}>
        <Field title={`Amount in ${currency}`} name="amount" inputMode="decimal" defaultValue={typed.amount} />
        <Field
          title="Reason (optional)"
          name="reason"
          required={false}
          maxLength={limits.textLength}
          defaultValue={typed.reason}
        />
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Confirm the refund"
      confirm={`Refund ${money(wanted.amount, currency)}`}
      onConfirm={() => confirm(wanted)}
      onClose={onClose}
    >
      <Facts
        of={[
          ["Order", orderId],
          ["Amount", money(wanted.amount, currency)],
          ["Reason", wanted.reason],
        ]}
      />
      <p class="quiet">The money goes back to the customer, on record under your name. This cannot be undone.</p>
    </Dialog>
  );
}

export function UnansweredRefund({ payment: { currency }, refund }: { payment: FoundPayment; refund: RefundAttempt }) {
  const { unanswered, hasLooked, madeAfterAll } = refund;
  if (madeAfterAll) {
    return (
      <Alert tone="warn">
        <span>Your refund of {money(madeAfterAll.amount, currency)} got no answer, but it was made.</span>
        <button type="button" onClick={refund.discard}>
          Understood
        </button>
      </Alert>
    );
  }
  if (!unanswered) return null;
  const sendAgain = (): unknown =>
    refund.send(unanswered, refund.nextKey()).catch((failure) => toast(explain(failure, currency).message));
  return (
    <Alert tone="warn">
      <span>
        Your refund of {money(unanswered.amount, currency)} got no answer.{" "}
        {hasLooked ? "Cuadre has no such refund, so no money has moved." : "Finding out whether it was made…"}
      </span>
      <span class="row">
        <button type="button" onClick={sendAgain}>
          Send it again
        </button>
        <button type="button" onClick={refund.discard}>
          Discard
        </button>
      </span>
    </Alert>
  );
}
