import { call } from "../platform/calls.ts";
import { storableJson } from "../platform/database.ts";
import { addLogFields } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import type { PspServices } from "../psp/calls.ts";
import { lookUpOrResend, type UnknownOutcome } from "../psp/look-up-or-resend.ts";
import type { RefundOrder } from "../psp/port.ts";
import { persistently } from "../psp/record-outcome.ts";

type PendingRefund = RefundOrder &
  UnknownOutcome & { paymentId: string; pspReference: string | null; isFirstAttempt: boolean };

/** Safe to repeat. A refund that stays undecided is queued again by recovery, so the command can always be dropped. */
export async function sendRefund(services: PspServices, refundId: string, budget: Budget): Promise<void> {
  const { db, log } = services;
  const timeLeftMs = budget.getRemainingTimeInMillis();
  const refund = (await call(db, "begin_refund_attempt", { id: refundId, timeLeftMs })) as PendingRefund | null;
  if (!refund) return;
  addLogFields({ paymentId: refund.paymentId, refundId });

  const { pspReference, isFirstAttempt } = refund;
  const outcome = await lookUpOrResend(services, refund, budget, ({ findRefund, refund: send }) => ({
    find:
      findRefund && (pspReference || !isFirstAttempt)
        ? (deadline) => findRefund(refund, pspReference, deadline)
        : undefined,
    send: pspReference
      ? undefined
      : { call: "refund", isRetry: !isFirstAttempt, make: (deadline) => send(refund, deadline) },
  }));
  if ("cause" in outcome) log.warn("A refund got no clear answer", { refundId, ...outcome });
  await call(persistently(db, outcome, budget), "record_refund_outcome", {
    id: refundId,
    outcome: storableJson(outcome),
  });
}
