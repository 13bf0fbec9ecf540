import type { Page, SettlementFile } from "../../contract/resources.ts";
import type { FileFilter } from "../../contract/schemas.ts";
import type { Queryable } from "../../platform/database.ts";
import { type PageRow, toPage } from "../../platform/paging.ts";

export async function listFiles(db: Queryable, { version, cursor, limit }: FileFilter): Promise<Page<SettlementFile>> {
  const rows = await db.query<PageRow<SettlementFile>>(
    `SELECT id AS cursor, file_json(f) AS item FROM settlement_files f
      WHERE ($1::text IS NULL OR object_version = $1)
        AND ($2::uuid IS NULL OR (received_at, id) < ((SELECT received_at FROM settlement_files WHERE id = $2), $2))
      ORDER BY received_at DESC, id DESC LIMIT $3`,
    [version, cursor, limit + 1],
  );
  return toPage(rows, limit);
}
