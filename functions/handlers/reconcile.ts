import { advanceBreakActions } from "../breaks/bulk.ts";
import { advanceCloses } from "../closing/write-pack.ts";
import { checkpointBalances } from "../ledger/balances.ts";
import { advanceChecks } from "../ledger/invariants.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import type { Handler } from "../platform/middleware.ts";
import { advanceRuns, queueDailyRun } from "../reconciliation/runs.ts";
import { rollUpActivity } from "../reporting/overview.ts";
import { advanceArchive } from "../retention/archive.ts";
import { lambda, type Runtime } from "./wiring.ts";

export function create({ config, db }: Runtime): Handler<{ daily?: boolean }, void> {
  const bucket = settlementBucket(config);
  return async ({ daily }, context) => {
    if (daily) await queueDailyRun(db);
    await checkpointBalances(db, context);
    await rollUpActivity(db, context);
    await advanceBreakActions(db, context);
    await advanceRuns(db, context);
    await advanceChecks(db, context);
    await advanceCloses(db, bucket.write, context);
    await advanceArchive(db, bucket.write, context);
  };
}

export const handler = lambda(create);
