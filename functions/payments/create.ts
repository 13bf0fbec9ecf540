import { v7 as uuid } from "uuid";
import { invalidField } from "../contract/errors.ts";
import type { Idempotency } from "../contract/fields.ts";
import type { PaymentRequest } from "../contract/merchant-api/payments.ts";
import type { Merchant } from "../contract/resources.ts";
import { call, type Gives } from "../platform/calls.ts";
import { addLogFields } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp } from "../psp/calls.ts";
import type { PspRequest } from "../psp/port.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";
import { type CheckoutServices, identify, inTurn } from "../risk/visitors.ts";
import { carryOutOperation } from "./own-operations.ts";
import { planCharge } from "./plan.ts";

/** `body` is the payment as JSON text, as it is stored for replays. `isFirst` marks the request that made the payment. */
export type PaymentResult = (Gives<"finish_payment_request"> & { isFirst?: boolean }) | { outcome: "no_permit" };

export async function createPayment(
  services: CheckoutServices,
  merchant: Merchant,
  asked: PaymentRequest,
  idempotency: Idempotency,
  budget: Budget,
): Promise<PaymentResult> {
  const { db, log, permits } = services;
  const plan = await planCharge(services, merchant, asked, budget);
  const identity = await identify(services.riskKey, merchant.id, asked);
  const key = { merchantId: merchant.id, ...idempotency };

  // What cannot be sent writes nothing, but a key that was used before still gets its answer.
  const permit = "psp" in plan && (await permits.now(plan.pspAccount, merchant.id));
  if (!permit) {
    const earlier = await call(db, "retry_payment_key", { ...key, pspAccount: plan.pspAccount });
    if (earlier.outcome !== "key_unused") return earlier;
    if ("objection" in plan && plan.objection) throw invalidField(plan.objection.field, plan.objection.reason);
    return { outcome: "no_permit" };
  }

  // 1. Claim. The key, the payment and what the rules say commit together, under a lease that outlasts this invocation.
  const { psp, pspAccount, request, methodId } = plan;
  const { orderId, part = "", amount, currency, metadata, customerId } = asked;
  const id = uuid();
  const claim = await inTurn(() =>
    call(db, "claim_payment", {
      ...key,
      ...identity,
      ...{ id, pspAccount, orderId, part, amount, currency, customerId, methodId },
      leaseMs: budget.getRemainingTimeInMillis(),
      isHold: !request.capture,
      pspRequest: JSON.stringify(request),
      metadata: JSON.stringify(metadata),
      savesFor: request.save ? request.customer : undefined,
      isOffSession: request.offSession || undefined,
      mayBeCard: psp.mayBeCard(request) && undefined,
    }),
  );
  const { paymentId } = claim;
  addLogFields({ paymentId });
  if (claim.outcome !== "claimed") {
    await permit.release();
    return { ...claim, isFirst: paymentId === id };
  }

  // 2. Call the PSP, holding no connection and no lock.
  const screened: PspRequest = claim.body ? JSON.parse(claim.body) : request;
  const outcome = await callPsp(services, permit, budget, {
    call: "charge",
    isRetry: false,
    make: (deadline) => psp.charge({ ...screened, orderId, amount, currency, paymentId }, deadline),
  });
  if ("cause" in outcome) log.warn("A charge got no clear answer", { paymentId, ...outcome });

  // 3. Record the transition and the answer together. If this fails, the lease runs out and recovery takes over.
  const answer = await call(persistently(db, outcome, budget), "finish_payment_request", {
    id: paymentId,
    key: idempotency.key,
    outcome: outcomeJson(outcome),
  });
  if (outcome.kind !== "authorized" || answer.outcome === "accepted") return { ...answer, isFirst: true };

  // 4. If it was held for rules about the card, they have now spoken.
  await carryOutOperation(services, paymentId, budget);
  return { ...(await call(db, "answer_payment_key", { paymentId, key: idempotency.key })), isFirst: true };
}
