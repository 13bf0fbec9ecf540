import { v7 as uuid } from "uuid";
import { invalidField } from "../contract/errors.ts";
import type { Idempotency } from "../contract/fields.ts";
import type { PaymentRequest } from "../contract/merchant-api/payments.ts";
import type { Merchant } from "../contract/resources.ts";
import { call, type Gives } from "../platform/calls.ts";
import { addLogFields } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp, type PspServices } from "../psp/calls.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";
import { planCharge } from "./plan.ts";

/** `body` is the payment as JSON text, as it is stored for replays. `isFirst` marks the request that called the PSP. */
export type PaymentResult = (Gives<"finish_payment_request"> & { isFirst?: true }) | { outcome: "breaker_open" };

export async function createPayment(
  services: PspServices,
  merchant: Merchant,
  request: PaymentRequest,
  idempotency: Idempotency,
  budget: Budget,
): Promise<PaymentResult> {
  const { db, log, psps, breaker } = services;
  const {
    pspAccount,
    request: pspRequest,
    objection,
    methodId,
  } = await planCharge(services, merchant, request, budget);
  const key = { merchantId: merchant.id, pspAccount, ...idempotency };

  // What cannot be sent writes nothing, but a key that was used before still gets its answer.
  const permit = pspRequest && (await breaker(pspAccount));
  if (!pspRequest || !permit) {
    const earlier = await call(db, "retry_payment_key", key);
    if (earlier.outcome !== "key_unused") return earlier;
    if (objection) throw invalidField(objection.field, objection.reason);
    return { outcome: "breaker_open" };
  }

  // 1. Claim. The key and the payment commit together, under a lease that outlasts this invocation.
  const { orderId, part = "", amount, currency, metadata, customerId } = request;
  const psp = await psps(pspAccount);
  const claim = await call(db, "claim_payment", {
    ...key,
    id: uuid(),
    leaseMs: budget.getRemainingTimeInMillis(),
    orderId,
    part,
    amount,
    currency,
    isHold: !request.capture,
    pspRequest: JSON.stringify(pspRequest),
    metadata: JSON.stringify(metadata),
    customerId,
    methodId,
    savesFor: pspRequest.save ? pspRequest.customer : undefined,
  });
  if (claim.outcome !== "claimed") {
    await permit.release();
    return claim;
  }
  const { paymentId } = claim;
  addLogFields({ paymentId });

  // 2. Call the PSP, holding no connection and no lock.
  const charge = { ...pspRequest, orderId, amount, currency, paymentId };
  const outcome = await callPsp(services, permit, budget, {
    call: "charge",
    isRetry: false,
    make: (deadline) => psp.charge(charge, deadline),
  });
  if ("cause" in outcome) log.warn("A charge got no clear answer", { paymentId, ...outcome });

  // 3. Record the transition and the answer together. If this fails, the lease runs out and recovery takes over.
  const answer = await call(persistently(db, outcome, budget), "finish_payment_request", {
    id: paymentId,
    key: idempotency.key,
    outcome: outcomeJson(outcome),
  });
  return { ...answer, isFirst: true };
}
