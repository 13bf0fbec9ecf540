import type { NumberedPage } from "../contract/fields.ts";
import type { BatchFilter, FileFilter, PayoutFilter } from "../contract/operator-api/settlements.ts";
import type { Batch, ListedPayout, Page, SettlementFile } from "../contract/resources.ts";
import { maybeScalar, type Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";
import { bridgeOf, type Parts } from "./bridge.ts";

export function findFile(db: Queryable, id: string): Promise<SettlementFile | undefined> {
  return maybeScalar(db, "SELECT release.file_json(f) FROM settlement_files f WHERE id = $1", [id]);
}

export function listFiles(db: Queryable, { version, cursor, limit }: FileFilter): Promise<Page<SettlementFile>> {
  return queryPage(
    db,
    `SELECT id AS cursor, release.file_json(f) AS item FROM settlement_files f
      WHERE ($1::text IS NULL OR object_version = $1)
        AND ($2::uuid IS NULL OR (received_at, id) < ((SELECT received_at FROM settlement_files WHERE id = $2), $2))
      ORDER BY received_at DESC, id DESC`,
    [version, cursor],
    limit,
  );
}

export async function listBatches(
  db: Queryable,
  { pspAccount, name, cursor, limit }: BatchFilter,
): Promise<Page<Batch>> {
  const page = await queryPage<Batch & { parts: Parts }>(
    db,
    `SELECT id AS cursor, json_build_object(
              'id', id, 'pspAccount', psp_account, 'name', name, 'currency', currency, 'lines', lines,
              'createdAt', release.iso_time(created_at), 'payoutDate', release.payout_date_of(b),
              'payoutStatus', (SELECT min(status) FROM followed_payouts p
                                WHERE (p.psp_account, batch, p.currency) = (b.psp_account, name, b.currency) AND is_own),
              'parts', (SELECT json_object_agg(part, amount) FROM batch_parts WHERE batch_id = id)) AS item
       FROM batches b
      WHERE lines > 0 AND ($1::text IS NULL OR psp_account = $1) AND ($2::text IS NULL OR $2 IN (name, split_part(name, ' (', 1)))
        AND ($3::uuid IS NULL OR (created_at, id) < ((SELECT created_at FROM batches WHERE id = $3), $3))
      ORDER BY created_at DESC, id DESC`,
    [pspAccount, name, cursor],
    limit,
  );
  return { ...page, data: page.data.map(({ parts, ...batch }) => ({ ...batch, ...bridgeOf(parts) })) };
}

export function listPayouts(db: Queryable, filter: PayoutFilter): Promise<Page<ListedPayout>> {
  return queryPage(
    db,
    `WITH dated AS (SELECT * FROM release.shown_payouts)
     SELECT id AS cursor, payout || jsonb_build_object(
              'fileId', file_id,
              'file', (SELECT object_key FROM settlement_files WHERE id = file_id),
              'otherFiles', ARRAY(SELECT DISTINCT jsonb_build_object('id', f.id, 'key', object_key)
                                    FROM batch_versions own JOIN batch_versions other USING (psp_account, batch, currency)
                                    JOIN settlement_files f ON f.id = other.file_id AND status = 'LOADED'
                                   WHERE (own.file_id, batch, currency) = (dated.file_id, dated.batch, payout->>'currency')
                                     AND other.is_paid_out AND other.fingerprint <> own.fingerprint),
              'unresolvedBreaks', (SELECT count(*) FROM breaks b
                                    WHERE split_part(in_batch, ' (', 1) = split_part(batch, ' (', 1) AND in_batch = batch
                                      AND b.psp_account = dated.psp_account AND b.status <> 'RESOLVED')) AS item
       FROM dated
      WHERE ($1::text IS NULL OR psp_account = $1) AND ($2::uuid IS NULL OR (day, id) < ((SELECT day FROM dated WHERE id = $2), $2))
        AND ($3::text IS NULL OR strpos(lower(concat_ws(' ', reference, batch)), lower($3)) > 0)
        AND ($4::uuid IS NULL OR file_id = $4) AND ($5::date IS NULL OR day >= $5) AND ($6::date IS NULL OR day <= $6)
        AND ($7::text IS NULL OR $7 IN (batch, split_part(batch, ' (', 1)))
      ORDER BY day DESC, id DESC`,
    [filter.pspAccount, filter.cursor, filter.q, filter.fileId, filter.from, filter.to, filter.batch],
    filter.limit,
  );
}

export function listReportFetches(db: Queryable, { cursor, limit }: NumberedPage): Promise<Page<object>> {
  return queryPage(
    db,
    `SELECT id::text AS cursor, json_build_object(
              'pspAccount', psp_account, 'fileName', file_name, 'failure', failure, 'createdAt', release.iso_time(created_at),
              'status', CASE WHEN fetched_at IS NOT NULL THEN 'FETCHED' WHEN due_at IS NULL THEN 'GIVEN_UP' ELSE 'WAITING' END
            ) AS item
       FROM report_fetches WHERE $1::bigint IS NULL OR id < $1 ORDER BY id DESC`,
    [cursor],
    limit,
  );
}
