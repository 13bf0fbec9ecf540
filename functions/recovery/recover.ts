import { recoverMethods } from "../payment-methods/settle.ts";
import { callsToSettle, type PspWork } from "../payments/psp-work.ts";
import { call, callSet } from "../platform/calls.ts";
import { describe, withLogFields } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import { type PspServices, TIME_TO_RECORD_MS } from "../psp/calls.ts";
import { lookUpOrResend } from "../psp/look-up-or-resend.ts";
import { LONGEST_WAIT_MS } from "../psp/permits.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";
import { retryWaitingWebhooks } from "../psp-webhooks/inbox.ts";

export interface RecoveryServices extends PspServices {
  chargesAtOnce: number;
  refundBacklog(): Promise<number>;
}

/** Works through everything overdue, a batch of each kind in turn, until none is left or time is short. */
export async function recover(services: RecoveryServices, budget: Budget): Promise<void> {
  const { db, pspTimeoutMs } = services;
  const roundMs = 2 * (LONGEST_WAIT_MS + pspTimeoutMs) + TIME_TO_RECORD_MS;
  const backlog = await services.refundBacklog().catch((error) => services.log.warn("No backlog", describe(error)));

  // Each does one batch and tells its size.
  const chores: (() => Promise<number>)[] = [
    () => retryWaitingWebhooks(services, 100),
    () => call(db, "requeue_overdue_refunds", { limit: 500, isQueueEmpty: backlog === 0 }),
    () => call(db, "expire_unsent_payments", { limit: 500 }),
    () => call(db, "purge_stored_answers", { limit: 10_000 }),
    () => recoverCharges(services, roundMs, budget),
    () => recoverMethods(services, roundMs, budget),
  ];

  // Side by side, so that a slow PSP holds up nothing else.
  const results = await Promise.allSettled(
    chores.map(async (doBatch) => {
      while (budget.getRemainingTimeInMillis() > roundMs && (await doBatch()) > 0);
    }),
  );
  const failure = results.find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}

/** Each one that ends makes room for the next, so that a slow call holds up only its own payment. */
async function recoverCharges(services: RecoveryServices, leaseMs: number, budget: Budget): Promise<number> {
  const running = new Set<Promise<unknown>>();

  function start(charge: PspWork): void {
    const { paymentId } = charge;
    const work = withLogFields({ paymentId }, () => recoverCharge(services, charge, budget))
      .catch((error) => services.log.error("A payment will be tried again", { paymentId, ...describe(error) }))
      .finally(() => running.delete(work));
    running.add(work);
  }

  try {
    for (;;) {
      const limit = services.chargesAtOnce - running.size;
      const charges = (await callSet(services.db, "lease_overdue_payments", { limit, leaseMs })) as PspWork[];
      charges.forEach(start);
      if (charges.length < limit) return running.size;
      await Promise.race(running);
      if (budget.getRemainingTimeInMillis() <= leaseMs) return 0;
    }
  } finally {
    await Promise.all(running);
  }
}

async function recoverCharge(services: PspServices, charge: PspWork, budget: Budget): Promise<void> {
  const outcome = await lookUpOrResend(services, charge, budget, (psp) => callsToSettle(psp, charge));
  await call(persistently(services.db, outcome, budget), "record_charge_outcome", {
    id: charge.paymentId,
    outcome: outcomeJson(outcome),
    statusWhenAsked: charge.status,
  });
}
