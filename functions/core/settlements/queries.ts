import type { Batch, Page, SettlementFile } from "../../contract/resources.ts";
import type { BatchFilter, FileFilter } from "../../contract/schemas.ts";
import type { Queryable } from "../../platform/database.ts";
import { queryPage } from "../../platform/paging.ts";
import { bridgeOf, type Parts } from "./bridge.ts";

export function listFiles(db: Queryable, { version, cursor, limit }: FileFilter): Promise<Page<SettlementFile>> {
  return queryPage(
    db,
    `SELECT id AS cursor, file_json(f) AS item FROM settlement_files f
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
              'createdAt', iso_time(created_at),
              'parts', (SELECT json_object_agg(part, amount) FROM batch_parts WHERE batch_id = id)) AS item
       FROM batches
      WHERE lines > 0 AND ($1::text IS NULL OR psp_account = $1) AND ($2::text IS NULL OR $2 IN (name, split_part(name, ' (', 1)))
        AND ($3::uuid IS NULL OR (created_at, id) < ((SELECT created_at FROM batches WHERE id = $3), $3))
      ORDER BY created_at DESC, id DESC`,
    [pspAccount, name, cursor],
    limit,
  );
  return { ...page, data: page.data.map(({ parts, ...batch }) => ({ ...batch, ...bridgeOf(parts) })) };
}
