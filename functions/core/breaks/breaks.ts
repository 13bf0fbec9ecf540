import type { Break, Page } from "../../contract/resources.ts";
import type { BreakFilter, NumberedPage } from "../../contract/schemas.ts";
import { maybeScalar, type Queryable, scalar } from "../../platform/database.ts";
import { queryPage } from "../../platform/paging.ts";

export function findBreak(db: Queryable, id: string): Promise<Break | undefined> {
  return maybeScalar(db, "SELECT break_json(b) FROM breaks b WHERE id = $1", [id]);
}

export function declareNotMoved(
  db: Queryable,
  breakId: string,
  operator: string,
  reason: string,
): Promise<"declared" | "not_in_doubt" | "may_still_move"> {
  return scalar(db, "SELECT declare_not_moved($1, $2, $3)", [breakId, operator, reason]);
}

export function listBreaks(db: Queryable, { status, reason, cursor, limit }: BreakFilter): Promise<Page<Break>> {
  return queryPage(
    db,
    `SELECT id AS cursor, break_json(b) AS item FROM breaks b
      WHERE ($1::text IS NULL OR status = $1)
        AND ($2::text IS NULL OR reason = $2)
        AND ($3::uuid IS NULL OR (created_at, id) > ((SELECT created_at FROM breaks WHERE id = $3), $3))
      ORDER BY created_at, id`,
    [status, reason, cursor],
    limit,
  );
}

export function listAuditEntries(db: Queryable, { cursor = "0", limit }: NumberedPage): Promise<Page<object>> {
  return queryPage(
    db,
    `SELECT id::text AS cursor, json_build_object('occurredAt', iso_time(occurred_at), 'actor', actor, 'action', action,
                                                  'paymentId', payment_id, 'evidence', evidence) AS item
       FROM audit_log WHERE id > $1 ORDER BY id`,
    [cursor],
    limit,
  );
}
