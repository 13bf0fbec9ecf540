import type { disputeRoutes } from "../contract/merchant-api/disputes.ts";
import type { disputeQueueRoutes } from "../contract/operator-api/disputes.ts";
import type { Merchant, Operator } from "../contract/resources.ts";
import { findPayment } from "../payments/queries.ts";
import type { Queryable } from "../platform/database.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { listDisputes, searchDisputes } from "./queries.ts";

export function serveDisputes(db: Queryable): RouteHandlers<typeof disputeRoutes, Merchant> {
  return {
    listAllDisputes: async ({ caller, input }) =>
      json(200, await searchDisputes(db, { ...input, merchantId: caller.id })),
    async listDisputes({ caller, event }) {
      const payment = await findPayment(db, caller.id, pathId(event, "payment"));
      return found("payment", payment && onlyPage(await listDisputes(db, payment.id)));
    },
  };
}

export function serveDisputeQueue(db: Queryable): RouteHandlers<typeof disputeQueueRoutes, Operator> {
  return { searchDisputes: async ({ input }) => json(200, await searchDisputes(db, input)) };
}
