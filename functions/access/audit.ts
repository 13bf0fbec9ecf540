import type { AuditFilter } from "../contract/operator-api/access.ts";
import type { AuditEntry, Page } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";

export function audit(db: Queryable, actor: string, action: string, evidence: object): Promise<unknown> {
  return call(db, "audit", { actor, action, evidence: JSON.stringify(evidence) });
}

export function listAuditEntries(
  db: Queryable,
  { sort, actor, action, cursor, limit }: AuditFilter,
): Promise<Page<AuditEntry>> {
  const [beyond, direction] = sort === "oldest" ? [">", "ASC"] : ["<", "DESC"];
  return queryPage(
    db,
    `SELECT id::text AS cursor, release.audit_json(a) AS item FROM audit_log a
      WHERE ($1::bigint IS NULL OR id ${beyond} $1) AND ($2::text IS NULL OR actor = $2) AND ($3::text IS NULL OR action = $3)
      ORDER BY id ${direction}`,
    [cursor, actor, action],
    limit,
  );
}
