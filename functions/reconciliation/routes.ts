import type { reconciliationRoutes } from "../contract/operator-api/reconciliation.ts";
import type { Operator } from "../contract/resources.ts";
import { findCheck, queueCheck } from "../ledger/invariants.ts";
import type { Queryable } from "../platform/database.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { newestFirst } from "../platform/paging.ts";
import { findRun, queueRun } from "./runs.ts";

export function serveReconciliation(db: Queryable): RouteHandlers<typeof reconciliationRoutes, Operator> {
  return {
    startReconciliation: async ({ caller, input }) => json(202, await queueRun(db, caller.name, input.asOf)),
    listReconciliations: async ({ input }) =>
      json(200, await newestFirst(db, "reconciliation_runs", "release.run_json", input)),
    getReconciliation: async ({ event }) => found("reconciliation", await findRun(db, pathId(event, "reconciliation"))),
    startCheck: async () => json(202, await queueCheck(db)),
    getCheck: async ({ event }) => found("check", await findCheck(db, pathId(event, "check"))),
  };
}
