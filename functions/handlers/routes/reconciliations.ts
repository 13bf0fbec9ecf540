import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import type { Operator } from "../../core/access/keys.ts";
import { findRun, queueRun } from "../../core/reconciliation/runs.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { pathId } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";

type Names = "startReconciliation" | "getReconciliation";

export function reconciliationRoutes(db: Queryable): RouteHandlers<OperatorRoutes, Operator, Names> {
  return {
    startReconciliation: async ({ input }) => json(202, await queueRun(db, input.asOf)),
    getReconciliation: async ({ event }) => found("reconciliation", await findRun(db, pathId(event, "reconciliation"))),
  };
}
