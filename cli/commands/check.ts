import { checkInvariants } from "../../functions/core/ledger/invariants.ts";
import { openDatabase } from "../../functions/platform/database.ts";
import type { Cleanup } from "../../infra/local/cleanup.ts";
import { runningSystem } from "../client.ts";
import { BadInput, EXIT, type ExitStatus, print, printJson } from "../output.ts";

export async function check(cleanup: Cleanup, options: { home: string; json?: boolean }): Promise<ExitStatus> {
  if (process.env.CUADRE_URL) throw new BadInput("check reads the database of a local system only. Unset CUADRE_URL.");
  const db = openDatabase({ url: runningSystem(options.home).databaseUrl });
  cleanup.add(db.close);

  const invariants = await checkInvariants(db);
  const ok = invariants.every(({ violations }) => violations.length === 0);

  if (options.json) printJson({ ok, invariants });
  else {
    for (const { invariant, violations } of invariants) {
      print(
        `${violations.length ? "BROKEN" : "holds "}  ${invariant}`,
        ...violations.map((row) => `          ${JSON.stringify(row)}`),
      );
    }
  }
  return ok ? EXIT.well : EXIT.differences;
}
