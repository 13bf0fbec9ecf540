import { Problem } from "../contract/errors.ts";
import type { PaymentEvent } from "../contract/events.ts";
import type { NumberedPage } from "../contract/fields.ts";
import type { Page } from "../contract/resources.ts";
import { maybeScalar, type Queryable, scalar } from "../platform/database.ts";
import { type PageRow, queryPage } from "../platform/paging.ts";

export async function countArchivedEvents(db: Queryable, paymentId: string): Promise<number> {
  return (
    (await maybeScalar(db, "SELECT release.archived_events_of(p) FROM payments p WHERE id = $1", [paymentId])) ?? 0
  );
}

/** The last of the merchant's events that has left for the archive. */
export async function archivedEnd(
  db: Queryable,
  merchantId: string,
): Promise<{ position: number; occurredAt: Date } | undefined> {
  const sql = `SELECT feed_position AS position, occurred_at AS "occurredAt" FROM archived_feeds WHERE merchant_id = $1`;
  return (await db.query<{ position: number; occurredAt: Date }>(sql, [merchantId]))[0];
}

/** `archivedEvents` is there only if some have left. */
export async function listPaymentEvents(
  db: Queryable,
  paymentId: string,
  { cursor = "0", limit }: NumberedPage,
): Promise<Page<PaymentEvent> & { archivedEvents?: number }> {
  const page = await queryPage<PaymentEvent>(
    db,
    `SELECT sequence::text AS cursor, body AS item FROM outbox
      WHERE stream_id = $1 AND sequence > $2::bigint AND NOT is_replay ORDER BY sequence`,
    [paymentId, cursor],
    limit,
  );
  return { ...page, archivedEvents: (await countArchivedEvents(db, paymentId)) || undefined };
}

/** The feed has no last page, so every page with events has a cursor to go on from. */
export async function readFeed(
  db: Queryable,
  merchantId: string,
  { cursor, limit }: NumberedPage,
): Promise<Page<PaymentEvent>> {
  if (cursor === "now")
    return { data: [], nextCursor: await scalar(db, "SELECT last_feed_position::text FROM relay_lease") };
  const rows = await db.query<PageRow<PaymentEvent>>(
    `SELECT feed_position::text AS cursor, body AS item FROM outbox
      WHERE merchant_id = $1 AND feed_position > $2 ORDER BY feed_position LIMIT $3`,
    [merchantId, cursor ?? 0, limit],
  );

  // Asked after the read, so that what left during it is noticed too.
  const archived = cursor && (await archivedEnd(db, merchantId));
  if (archived && Number(cursor) < archived.position) {
    const detail = `Events after this cursor, up to ${archived.occurredAt.toISOString()}, are in the archive. Read them there, and go on from resumeCursor.`;
    throw new Problem("archived", detail, { resumeCursor: String(archived.position) });
  }
  return { data: rows.map(({ item }) => item), nextCursor: rows.at(-1)?.cursor ?? null };
}
