import { advanceBreakActions } from "../breaks/bulk.ts";
import { checkpointBalances } from "../ledger/balances.ts";
import { advanceChecks } from "../ledger/invariants.ts";
import type { Handler } from "../platform/middleware.ts";
import { advanceRuns, queueDailyRun } from "../reconciliation/runs.ts";
import { rollUpActivity } from "../reporting/overview.ts";
import { lambda, type Runtime } from "./wiring.ts";

export function create({ db }: Runtime): Handler<{ daily?: boolean }, void> {
  return async ({ daily }, context) => {
    if (daily) await queueDailyRun(db);
    await checkpointBalances(db, context);
    await rollUpActivity(db, context);
    await advanceBreakActions(db, context);
    await advanceRuns(db, context);
    await advanceChecks(db, context);
  };
}

export const handler = lambda(create);
