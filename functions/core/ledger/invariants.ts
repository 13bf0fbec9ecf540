import { readFile } from "node:fs/promises";
import type { Database } from "../../platform/database.ts";
import { SQL_DIRECTORY } from "../../platform/migrations.ts";

export interface InvariantResult {
  invariant: string;
  /** The first hundred at most. */
  violations: Record<string, unknown>[];
}

export async function checkInvariants(db: Database): Promise<InvariantResult[]> {
  const file = await readFile(new URL("invariants.sql", SQL_DIRECTORY), "utf8");

  return db.transaction(async (snapshot) => {
    await snapshot.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    const results: InvariantResult[] = [];
    for (const [, invariant = "", query] of file.matchAll(/^-- invariant: (.+)\n([^;]+);/gm)) {
      results.push({ invariant, violations: await snapshot.query(`${query} LIMIT 100`) });
    }
    return results;
  });
}
