import { v7 as uuid } from "uuid";
import type { Idempotency, PaymentRequest } from "../../contract/schemas.ts";
import { oneRow, type Queryable, storableJson } from "../../platform/database.ts";
import type { Budget } from "../../platform/time.ts";
import type { Objection } from "../../psp/port.ts";
import type { Merchant } from "../access/keys.ts";
import { type PspServices, pspDeadline } from "../psp-calls.ts";

/** `body` is the payment as JSON text, exactly as it is stored for replays. */
type Answer = { outcome: "captured" | "declined" | "undecided" | "not_received"; body: string };
type Refusal = { outcome: "in_progress" | "key_reused" } | { outcome: "order_taken"; paymentId: string };
type Claim = { outcome: "claimed"; paymentId: string } | Answer | Refusal;

/** `isFirst` marks the request that called the PSP; any other is a retry. */
export type PaymentResult = (Answer & { isFirst?: true }) | Refusal | ({ outcome: "inexpressible" } & Objection);

export async function createPayment(
  services: PspServices,
  merchant: Merchant,
  request: PaymentRequest,
  idempotency: Idempotency,
  budget: Budget,
): Promise<PaymentResult> {
  const { db, log, psps } = services;
  const { orderId, amount, currency, source } = request;

  const psp = await psps(merchant.pspAccount);
  const objection = psp.objectionTo(request);
  if (objection) return { outcome: "inexpressible", ...objection };

  // 1. Claim. The key and the payment commit together, under a lease that outlasts this invocation.
  const claim = await claimPayment(db, merchant, request, idempotency, budget);
  if (claim.outcome !== "claimed") return claim;
  const { paymentId } = claim;

  // 2. Call the PSP, holding no connection and no lock.
  const outcome = await psp.charge({ paymentId, orderId, amount, currency, source }, pspDeadline(services, budget));
  if ("cause" in outcome) log.warn("A charge got no verdict", { paymentId, ...outcome });

  // 3. Record the transition and the answer together. If this fails, the lease runs out and recovery takes over.
  const answer = await oneRow<Answer>(db, "SELECT * FROM finish_payment_request($1, $2, $3)", [
    paymentId,
    idempotency.key,
    storableJson(outcome),
  ]);
  return { ...answer, isFirst: true };
}

function claimPayment(
  db: Queryable,
  merchant: Merchant,
  { orderId, part = "", amount, currency, source, metadata }: PaymentRequest,
  { key, requestHash }: Idempotency,
  budget: Budget,
): Promise<Claim> {
  const claim = [uuid(), merchant.id, merchant.pspAccount, key, requestHash, budget.getRemainingTimeInMillis()];
  const charge = [orderId, part, amount, currency, source, JSON.stringify(metadata)];
  return oneRow(
    db,
    `SELECT outcome, payment_id AS "paymentId", body
       FROM claim_payment($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
    [...claim, ...charge],
  );
}
