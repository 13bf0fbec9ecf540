import { hash } from "node:crypto";
import { invalidField, notFound } from "../contract/errors.ts";
import type { Idempotency } from "../contract/fields.ts";
import type { DetailsRequest } from "../contract/merchant-api/payments.ts";
import type { Merchant } from "../contract/resources.ts";
import { call, type Gives } from "../platform/calls.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp, type PspServices } from "../psp/calls.ts";
import { FOLLOW_UPS } from "../psp/permits.ts";
import type { ChargeOutcome, Psp } from "../psp/port.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";
import { carryOutOperation } from "./own-operations.ts";
import type { PspWork } from "./psp-work.ts";
import { findPayment } from "./queries.ts";

export type OperationRequest = { paymentId: string; amount?: number } & (
  | { kind: "CAPTURE" | "CANCEL" }
  | ({ kind: "DETAILS" } & DetailsRequest)
);

/** `body` is the payment as JSON text. */
export type OperationResult = Gives<"finish_operation_request"> & { isReplay?: boolean };

/** Captures or cancels a payment, or passes on the result of its authentication. */
export async function operate(
  services: PspServices,
  merchant: Merchant,
  request: OperationRequest,
  { key, requestHash }: Idempotency,
  budget: Budget,
): Promise<OperationResult> {
  const { db, log, psps, permits } = services;
  const { paymentId, kind, amount } = request;
  const payment = await findPayment(db, merchant.id, paymentId);
  if (!payment) throw notFound("payment");

  const psp = await psps(payment.pspAccount);
  const objection = amount && amount <= payment.amount && psp.objectionTo({ amount, currency: payment.currency });
  if (objection) throw invalidField(objection.field, objection.reason);

  // 1. Record the intent, so that recovery finishes it whatever happens to this invocation.
  const permit = await permits.now(payment.pspAccount, FOLLOW_UPS);
  const leaseMs = permit && budget.getRemainingTimeInMillis();
  const claim = await call(db, "claim_operation", { paymentId, key, requestHash, kind, amount, leaseMs });
  if (claim.outcome !== "claimed" || !permit) {
    await permit?.release();
    return claim;
  }

  // 2. Call the PSP, holding no connection and no lock.
  const outcome = await callPsp(services, permit, budget, {
    call: kind.toLowerCase() as Lowercase<typeof kind>,
    isRetry: false,
    make: (deadline) => send(psp, JSON.parse(claim.body), request, deadline),
  });
  if ("cause" in outcome) log.warn("An operation got no clear answer", { paymentId, operation: kind, ...outcome });

  // 3. Record the transition and the answer together.
  const answer = await call(persistently(db, outcome, budget), "finish_operation_request", {
    id: paymentId,
    key,
    kind,
    outcome: outcomeJson(outcome),
  });
  if (outcome.kind === "rejected")
    throw invalidField("details", `was refused by the PSP, with the code ${outcome.pspCode}`);
  if (kind !== "DETAILS" || outcome.kind !== "authorized" || answer.outcome === "done") return answer;

  // 4. If it was held for rules about the card, they have now spoken.
  await carryOutOperation(services, paymentId, budget);
  return call(db, "answer_operation_key", { paymentId, key, kind, isAnswered: false });
}

function send(psp: Psp, work: PspWork, request: OperationRequest, deadline: number): Promise<ChargeOutcome> {
  if (request.kind !== "DETAILS")
    return request.kind === "CAPTURE" ? psp.capture(work, deadline) : psp.cancel(work, deadline);
  const details = { details: request.details, paymentData: request.paymentData };
  const operationId = hash("sha256", JSON.stringify([work.paymentId, details]));
  return psp.submitDetails({ ...work, operationId }, details, deadline);
}
