import { useState } from "preact/hooks";
import type { PaymentStory } from "../../contract/console.ts";
import { limits } from "../../contract/limits.ts";
import { toDecimal } from "../../contract/money.ts";
import { type Failure, post } from "../api.ts";
import { money, parseAmount } from "../format.ts";
import { useOperator } from "../operator.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Facts } from "../parts/layout.tsx";
import { toast } from "../parts/toasts.tsx";

interface Props {
  story: PaymentStory;
  onChange(): void;
}

interface Attempt {
  key: string;
  amount: number;
  reason?: string;
}

/** An attempt is stored from its sending until its answer, so that even after a reload it is repeated, not made anew. */
function useUnanswered(paymentId: string) {
  const name = `cuadre.refund.${useOperator().name}.${paymentId}`;
  return {
    read: (): Attempt | null => JSON.parse(sessionStorage.getItem(name) ?? "null"),
    keep: (attempt: Attempt) => sessionStorage.setItem(name, JSON.stringify(attempt)),
    forget: () => sessionStorage.removeItem(name),
  };
}

export function RefundButton({ story, onChange }: Props) {
  const [isOpen, setOpen] = useState(false);
  const isUnanswered = useUnanswered(story.payment.id).read() !== null;
  if (!useOperator().may.includes("refundPayment")) return null;
  return (
    <>
      {(story.refundableAmount > 0 || isUnanswered) && (
        <button type="button" class="primary" onClick={() => setOpen(true)}>
          {isUnanswered && !isOpen ? "Finish refund" : "Refund"}
        </button>
      )}
      {isOpen && <RefundDialog story={story} onChange={onChange} onClose={() => setOpen(false)} />}
    </>
  );
}

function RefundDialog({ story: { payment, refundableAmount }, onChange, onClose }: Props & { onClose(): void }) {
  const { id, currency, orderId } = payment;
  const unanswered = useUnanswered(id);
  const [attempt, setAttempt] = useState(unanswered.read);
  const [isRepeat] = useState(attempt !== null);
  const [all] = useState(toDecimal({ amount: refundableAmount, currency }));

  async function review({ amount: text = "", reason }: Record<string, string>): Promise<"stay"> {
    const amount = parseAmount(text, currency);
    if (!amount) throw new Error(`Write an amount of ${currency} in digits, such as ${all}.`);
    if (amount > refundableAmount) throw new Error(`At most ${money(refundableAmount, currency)} can be refunded.`);
    setAttempt({ key: crypto.randomUUID(), amount, reason: reason?.trim() || undefined });
    return "stay";
  }

  async function send(sent: Attempt): Promise<void> {
    const { key, ...body } = sent;
    unanswered.keep(sent);
    await post(`/payments/${id}/refunds`, body, { "idempotency-key": key })
      .catch((failure: Failure) => {
        // Only these judge the refund itself. Any other refusal, such as a 429, says nothing of an earlier try.
        if (failure.isRefusal && [400, 409].includes(failure.status)) unanswered.forget();
        throw failure.isRefusal ? failure : new Error(`${failure.message} Trying again cannot refund twice.`);
      })
      .then(unanswered.forget)
      .finally(onChange);
    toast(`A refund of ${money(sent.amount, currency)} is on its way.`);
  }

  if (!attempt) {
    return (
      <Dialog title="Refund" confirm="Review" onConfirm={review} onClose={onClose}>
        <label>
          Amount in {currency}
          <input name="amount" inputMode="decimal" autocomplete="off" defaultValue={all} required />
        </label>
        <label>
          Reason (optional)
          <input name="reason" autocomplete="off" maxLength={limits.textLength} />
        </label>
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Confirm the refund"
      confirm={`Refund ${money(attempt.amount, currency)}`}
      onConfirm={() => send(attempt)}
      onClose={onClose}
    >
      <Facts
        of={[
          ["Order", orderId],
          ["Amount", money(attempt.amount, currency)],
          ["Reason", attempt.reason],
        ]}
      />
      <p class="quiet">
        {isRepeat
          ? "This refund was sent, and no answer came. Confirm it again to find out: it is made only once."
          : "The money goes back to the customer, on record under your name. This cannot be undone."}
      </p>
    </Dialog>
  );
}
