import { Problem } from "../contract/errors.ts";
import type { ReplayRequest } from "../contract/operator-api/outbox.ts";
import { maybeScalar, oneRow, type Queryable } from "../platform/database.ts";
import { archivedEnd, countArchivedEvents } from "./feed.ts";

const PAYMENTS_PER_CALL = 200;

/** The ids of the events that go out again, or undefined if there is no such payment. */
export async function replayPayment(db: Queryable, operator: string, paymentId: string): Promise<string[] | undefined> {
  if (await countArchivedEvents(db, paymentId))
    throw new Problem("archived", "The payment's events are in the archive, and cannot be sent again.");
  return maybeScalar(
    db,
    "SELECT release.replay_payment(p_operator => $1, p_payment_id => id) FROM payments WHERE id = $2",
    [operator, paymentId],
  );
}

/** One page of the payments that a merchant created in a period, oldest first. */
export async function replayPeriod(
  db: Queryable,
  operator: string,
  { merchantId, from, to, cursor }: ReplayRequest,
): Promise<{ payments: number; events: number; nextCursor: string | null }> {
  const archived = await archivedEnd(db, merchantId);
  if (archived && new Date(from) <= archived.occurredAt)
    throw new Problem(
      "archived",
      `Events up to ${archived.occurredAt.toISOString()} are in the archive. Begin after that.`,
    );
  return oneRow(
    db,
    `SELECT count(*) AS payments, coalesce(sum(cardinality(release.replay_payment(p_operator => $1, p_payment_id => id))), 0) AS events,
            (array_agg(id ORDER BY created_at, id))[$6] AS "nextCursor"
       FROM (SELECT id, created_at FROM payments
              WHERE merchant_id = $2 AND created_at >= $3 AND created_at < $4
                AND ($5::uuid IS NULL OR (created_at, id) > ((SELECT created_at FROM payments WHERE id = $5), $5))
              ORDER BY created_at, id LIMIT $6::int) page`,
    [operator, merchantId, from, to, cursor, PAYMENTS_PER_CALL],
  );
}
