import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import type { Operator } from "../../core/access/keys.ts";
import { readActivity } from "../../core/overview/activity.ts";
import { readHealth } from "../../core/overview/health.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { json } from "../../platform/http/responses.ts";
import type { Counters } from "../../platform/throttling/counters.ts";

type Routes = RouteHandlers<OperatorRoutes, Operator, "getActivity" | "getHealth">;

export function overviewRoutes(db: Queryable, counters: Counters): Routes {
  return {
    getActivity: async ({ input }) => json(200, await readActivity(db, input.period)),
    getHealth: async () => json(200, await readHealth(db, counters)),
  };
}
