import type { Page, SettlementFile } from "../../contract/resources.ts";
import type { FileFilter } from "../../contract/schemas.ts";
import type { Queryable } from "../../platform/database.ts";
import { queryPage } from "../../platform/paging.ts";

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
