import { scalar, storableJson } from "../../platform/database.ts";
import type { Budget } from "../../platform/time.ts";
import type { RefundOrder, RefundOutcome } from "../../psp/port.ts";
import { flagOutcomeIfUndecided } from "../breaks/breaks.ts";
import { maySendAgain, type PspServices, pspDeadline } from "../psp-calls.ts";

interface Attempt extends RefundOrder {
  pspAccount: string;
  pspReference: string | null;
  attempts: number;
  ageMs: number;
}

/** Safe to repeat. A refund that stays undecided is queued again by recovery, so the command can always be dropped. */
export async function sendRefund(services: PspServices, refundId: string, budget: Budget): Promise<void> {
  const { db, log } = services;
  const leaseMs = budget.getRemainingTimeInMillis();
  const attempt = await scalar<Attempt | null>(db, "SELECT begin_refund_attempt($1, $2)", [refundId, leaseMs]);
  if (!attempt) return;

  const outcome = await settle(services, attempt, budget);
  if ("cause" in outcome) log.warn("A refund got no verdict", { refundId, ...outcome });
  await db.query("SELECT record_refund_outcome($1, $2)", [refundId, storableJson(outcome)]);
}

async function settle(services: PspServices, attempt: Attempt, budget: Budget): Promise<RefundOutcome> {
  const psp = await services.psps(attempt.pspAccount);

  if (attempt.attempts > 1) {
    const found = await psp.findRefund(attempt, pspDeadline(services, budget));
    if (found.kind !== "unknown") return found;
    if (!maySendAgain(psp, attempt.ageMs)) {
      await flagOutcomeIfUndecided(services.db, attempt.refundId);
      return found;
    }
    if (attempt.pspReference) return found;
  }
  return psp.refund(attempt, pspDeadline(services, budget));
}
