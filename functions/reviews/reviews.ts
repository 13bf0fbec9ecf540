import { notFound, Problem } from "../contract/errors.ts";
import type { ReviewFilter } from "../contract/operator-api/risk.ts";
import type { Page, Payment } from "../contract/resources.ts";
import type { Review } from "../contract/risk.ts";
import { carryOutOperation } from "../payments/own-operations.ts";
import { findPayment, merchantOfPayment } from "../payments/queries.ts";
import { call } from "../platform/calls.ts";
import { column, type Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";
import type { Budget } from "../platform/time.ts";
import type { PspServices } from "../psp/calls.ts";

export interface Decision {
  id: string;
  operator: string;
  decision: "approved" | "rejected";
  reason: string;
}

export function listReviews(db: Queryable, { merchantId, cursor, limit }: ReviewFilter): Promise<Page<Review>> {
  return queryPage(
    db,
    `SELECT id AS cursor, (SELECT release.review_json(p) FROM payments p WHERE id = waiting.id) AS item FROM release.waiting_reviews waiting
      WHERE merchant_id = coalesce($1, merchant_id)
        AND ($2::uuid IS NULL OR (created_at, id) > ((SELECT created_at FROM payments WHERE id = $2), $2))
      ORDER BY created_at, id`,
    [merchantId, cursor],
    limit,
  );
}

export function listRulePayments(db: Queryable, merchantId: string, rule: string): Promise<Payment[]> {
  const sql = `SELECT release.payment_json(p)::jsonb || '{"nextAction": null}' FROM payments p WHERE id = ANY (ARRAY(
                 SELECT record_id FROM rule_hits WHERE (merchant_id, rule) = ($1, $2) ORDER BY created_at DESC LIMIT 100))
                ORDER BY created_at DESC`;
  return column(db, sql, [merchantId, rule]);
}

/** The decision commits first, so recovery carries it out whatever happens to this invocation. */
export async function decideReview(services: PspServices, decision: Decision, budget: Budget): Promise<Payment> {
  const { db } = services;
  const merchantId = await merchantOfPayment(db, decision.id);
  if (!merchantId) throw notFound("payment");

  const isDecided = await call(db, "decide_review", decision);
  if (isDecided) await carryOutOperation(services, decision.id, budget);
  const payment = (await findPayment(db, merchantId, decision.id)) as Payment;
  if (isDecided) return payment;

  const { status: paymentStatus, pendingOperation } = payment;
  const detail = `The payment awaits no review. It is ${pendingOperation === "CANCEL" ? "being cancelled" : paymentStatus}.`;
  throw new Problem("payment_in_wrong_state", detail, { paymentStatus, pendingOperation });
}
