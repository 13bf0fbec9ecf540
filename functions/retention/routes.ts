import { knownMerchant } from "../access/accounts.ts";
import { Problem } from "../contract/errors.ts";
import { slug } from "../contract/fields.ts";
import type { retentionRoutes } from "../contract/operator-api/retention.ts";
import type { Operator } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { identify, type RiskKey } from "../risk/visitors.ts";

export function serveRetention(db: Queryable, riskKey: RiskKey): RouteHandlers<typeof retentionRoutes, Operator> {
  return {
    async eraseCustomer({ caller, input: { reason, orderIds, ...customer }, event }) {
      const merchantId = await knownMerchant(db, pathId(event, "merchant", "id", slug));
      const { riskKeys: keys, told = "{}" } = await identify(riskKey, merchantId, customer);
      const person = JSON.stringify({ ...JSON.parse(told), customerId: customer.customerId });
      const asked = { operator: caller.name, reason, merchantId, person, keys, orderIds };
      const { outcome, paymentId, erased } = await call(db, "erase_customer", asked);

      if (outcome === "has_open_payment")
        throw new Problem("customer_in_use", "A payment of theirs has no outcome yet. Wait for it, or cancel it.", {
          paymentId,
        });
      if (outcome === "is_on_list")
        throw new Problem("customer_in_use", "A risk rule in force has them on its list. Take them off it first.");
      return json(200, erased);
    },
  };
}
