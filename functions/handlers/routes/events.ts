import type { MerchantRoutes } from "../../contract/routes.ts";
import type { Merchant } from "../../core/access/keys.ts";
import { listPaymentEvents, readFeed } from "../../core/outbox/feed.ts";
import { findPayment } from "../../core/payments/queries.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { pathId } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";

export function eventRoutes(
  db: Queryable,
): RouteHandlers<MerchantRoutes, Merchant, "listEvents" | "listPaymentEvents"> {
  return {
    listEvents: async ({ caller, input }) => json(200, await readFeed(db, caller.id, input)),
    async listPaymentEvents({ caller, input, event }) {
      const payment = await findPayment(db, caller.id, pathId(event, "payment"));
      return found("payment", payment && (await listPaymentEvents(db, payment.id, input)));
    },
  };
}
