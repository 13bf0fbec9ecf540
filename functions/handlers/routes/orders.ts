import { text } from "../../contract/fields.ts";
import type { MerchantRoutes } from "../../contract/routes.ts";
import type { Merchant } from "../../core/access/keys.ts";
import { reportOrder, reportOrders } from "../../core/orders/orders.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { validate } from "../../platform/http/requests.ts";
import { json } from "../../platform/http/responses.ts";

export function orderRoutes(db: Queryable): RouteHandlers<MerchantRoutes, Merchant, "reportOrder" | "reportOrders"> {
  return {
    async reportOrder({ caller, input, event }) {
      const orderId = validate(text, event.pathParameters?.orderId, "orderId");
      return json(200, await reportOrder(db, caller.id, { orderId, ...input }));
    },
    reportOrders: async ({ caller, input: { orders } }) =>
      json(200, { received: orders.length, stored: await reportOrders(db, caller.id, orders) }),
  };
}
