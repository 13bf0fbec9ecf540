import type { DisputeFilter } from "../contract/merchant-api/disputes.ts";
import type { Dispute, ListedDispute, Page } from "../contract/resources.ts";
import { column, type Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";

export function listDisputes(db: Queryable, paymentId: string): Promise<Dispute[]> {
  return column(db, "SELECT release.dispute_json(d) FROM disputes d WHERE payment_id = $1 ORDER BY created_at, id", [
    paymentId,
  ]);
}

const NEWEST = { rank: "created_at, d.id", follows: "<", order: "created_at DESC, d.id DESC" };
const MOST_URGENT = { rank: "coalesce(respond_by, 'infinity'), d.id", follows: ">", order: "respond_by, d.id" };

export function searchDisputes(
  db: Queryable,
  { status, merchantId, cursor, limit }: DisputeFilter & { merchantId?: string },
): Promise<Page<ListedDispute>> {
  const { rank, follows, order } = status === "AWAITS_RESPONSE" ? MOST_URGENT : NEWEST;
  return queryPage(
    db,
    `SELECT d.id AS cursor, release.dispute_json(d)::jsonb || to_jsonb(p) AS item
       FROM disputes d, LATERAL (
         SELECT order_id AS "orderId", merchant_id AS "merchantId", psp_account AS "pspAccount" FROM payments WHERE id = payment_id) p
      WHERE ($1::text IS NULL OR "merchantId" = $1)
        AND ($2::text IS NULL OR CASE $2 WHEN 'AWAITS_RESPONSE' THEN release.awaits_response(d) ELSE status::text = $2 END)
        AND ($3::uuid IS NULL OR (${rank}) ${follows} (SELECT ${rank} FROM disputes d WHERE id = $3))
      ORDER BY ${order}`,
    [merchantId, status, cursor],
    limit,
  );
}
