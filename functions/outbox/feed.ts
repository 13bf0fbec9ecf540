import type { PaymentEvent } from "../contract/events.ts";
import type { NumberedPage } from "../contract/fields.ts";
import type { Page } from "../contract/resources.ts";
import { type Queryable, scalar } from "../platform/database.ts";
import { type PageRow, queryPage } from "../platform/paging.ts";

export function listPaymentEvents(
  db: Queryable,
  paymentId: string,
  { cursor = "0", limit }: NumberedPage,
): Promise<Page<PaymentEvent>> {
  return queryPage(
    db,
    `SELECT sequence::text AS cursor, body AS item FROM outbox
      WHERE stream_id = $1 AND sequence > $2::bigint AND NOT is_replay ORDER BY sequence`,
    [paymentId, cursor],
    limit,
  );
}

/** The feed has no last page, so every page with events has a cursor to go on from. */
export async function readFeed(
  db: Queryable,
  merchantId: string,
  { cursor = "0", limit }: NumberedPage,
): Promise<Page<PaymentEvent>> {
  if (cursor === "now")
    return { data: [], nextCursor: await scalar(db, "SELECT last_feed_position::text FROM relay_lease") };
  const rows = await db.query<PageRow<PaymentEvent>>(
    `SELECT feed_position::text AS cursor, body AS item FROM outbox
      WHERE merchant_id = $1 AND feed_position > $2 ORDER BY feed_position LIMIT $3`,
    [merchantId, cursor, limit],
  );
  return { data: rows.map(({ item }) => item), nextCursor: rows.at(-1)?.cursor ?? null };
}
