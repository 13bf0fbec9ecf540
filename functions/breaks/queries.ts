import type { BreakGroups } from "../contract/breaks.ts";
import type { BreakFilter, BreakList } from "../contract/operator-api/breaks.ts";
import type { Break, BreakWithEvidence, Page } from "../contract/resources.ts";
import { call, callSet } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { pageFrom } from "../platform/paging.ts";

const GROUPS_SHOWN = 50;

export async function findBreak(db: Queryable, id: string): Promise<BreakWithEvidence | undefined> {
  const [row] = await db.query<{ found: Break; evidence: BreakWithEvidence["evidence"] }>(
    "SELECT release.break_json(b) AS found, release.break_evidence(b) AS evidence FROM breaks b WHERE id = $1",
    [id],
  );
  return row && { ...row.found, evidence: row.evidence };
}

export async function listBreaks(db: Queryable, { sort, limit, cursor, ...filter }: BreakList): Promise<Page<Break>> {
  const found = await callSet(db, "list_breaks", { filter: JSON.stringify(filter), sort, limit: limit + 1, cursor });
  return pageFrom(found as Break[], limit);
}

export function groupBreaks(db: Queryable, filter: BreakFilter): Promise<BreakGroups> {
  return call(db, "break_groups", { filter: JSON.stringify(filter), limit: GROUPS_SHOWN }) as Promise<BreakGroups>;
}
