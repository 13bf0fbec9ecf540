import type { reportingRoutes } from "../contract/operator-api/reporting.ts";
import type { Operator } from "../contract/resources.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import type { Counters } from "../platform/throttling/counters.ts";
import type { PspServices } from "../psp/calls.ts";
import { readActivity, readHealth } from "./overview.ts";
import { findPaymentStory, searchPayments } from "./timelines.ts";

export function serveReporting(
  services: PspServices,
  counters: Counters,
): RouteHandlers<typeof reportingRoutes, Operator> {
  const { db } = services;
  return {
    getActivity: async ({ input }) => json(200, await readActivity(db, input.period)),
    getHealth: async () => json(200, await readHealth(db, counters)),
    searchPayments: async ({ input }) => json(200, await searchPayments(db, input)),
    getPaymentStory: async ({ event }) => found("payment", await findPaymentStory(services, pathId(event, "payment"))),
  };
}
