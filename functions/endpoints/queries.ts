import type { DeliveryAttempt, Resent, WebhookEndpoint } from "../contract/endpoints.ts";
import type { NumberedPage } from "../contract/fields.ts";
import { limits } from "../contract/limits.ts";
import type { EndpointChanges, ResendRequest } from "../contract/merchant-api/endpoints.ts";
import type { Page } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import { column, maybeScalar, oneRow, type Queryable, scalar } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";

const SHOWN = "SELECT release.endpoint_json(e) FROM webhook_endpoints e";

export function listEndpoints(db: Queryable, merchantId: string): Promise<WebhookEndpoint[]> {
  return column(db, `${SHOWN} WHERE merchant_id = $1 AND status <> 'REMOVED' ORDER BY created_at`, [merchantId]);
}

export function findEndpoint(db: Queryable, id: string): Promise<WebhookEndpoint | undefined> {
  return maybeScalar(db, `${SHOWN} WHERE id = $1`, [id]);
}

/** One that is removed stays so. */
export function changeEndpoint(
  db: Queryable,
  id: string,
  changes: EndpointChanges | { status: "REMOVED" },
): Promise<WebhookEndpoint> {
  const { url, types, status }: Omit<EndpointChanges, "status"> & { status?: string } = changes;
  return scalar(
    db,
    `UPDATE webhook_endpoints e
        SET url = coalesce($2, url), types = CASE WHEN $3 THEN $4 ELSE types END, status = CASE status WHEN 'REMOVED' THEN status ELSE coalesce($5, status) END,
            resumed_at = CASE WHEN (status, $5) = ('PAUSED', 'ACTIVE') THEN now() ELSE resumed_at END,
            request_key = CASE $5 WHEN 'REMOVED' THEN NULL ELSE request_key END
      WHERE id = $1 RETURNING release.endpoint_json(e)`,
    [id, url, types !== undefined, types, status],
  );
}

/** A repeat of the last rotation changes nothing. Up to ten earlier secrets go on signing, so a double click does no harm. */
export function rotateSecret(
  db: Queryable,
  id: string,
  graceSeconds: number,
  key?: string,
): Promise<{ endpoint: WebhookEndpoint; version: number }> {
  return oneRow(
    db,
    `UPDATE webhook_endpoints e
        SET secret_version = secret_version + CASE WHEN rotation_key = $3 THEN 0 ELSE 1 END, rotation_key = $3,
            oldest_version = CASE WHEN rotation_key = $3 THEN oldest_version
                                  WHEN old_secret_until > now() THEN greatest(oldest_version, secret_version - 9) ELSE secret_version END,
            old_secret_until = CASE WHEN rotation_key = $3 THEN old_secret_until ELSE now() + $2 * interval '1 second' END
      WHERE id = $1 RETURNING release.endpoint_json(e) AS endpoint, secret_version AS version`,
    [id, graceSeconds, key && `${graceSeconds} ${key}`],
  );
}

export function listAttempts(
  db: Queryable,
  of: "endpoint_id" | "payment_id",
  id: string,
  { cursor, limit }: NumberedPage,
): Promise<Page<DeliveryAttempt>> {
  const sql = `SELECT id::text AS cursor, attempt AS item FROM release.shown_attempts WHERE ${of} = $1 AND ($2::bigint IS NULL OR id < $2) ORDER BY id DESC`;
  return queryPage(db, sql, [id, cursor], limit);
}

export async function resend(db: Queryable, endpointId: string, request: ResendRequest): Promise<Resent> {
  const count = await call(db, "resend_deliveries", { endpointId, most: limits.deliveriesInResend, ...request });
  return { count, hasMore: count === limits.deliveriesInResend };
}
