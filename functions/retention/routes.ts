import { knownMerchant } from "../access/accounts.ts";
import { invalidField, Problem } from "../contract/errors.ts";
import { slug } from "../contract/fields.ts";
import type { retentionRoutes } from "../contract/operator-api/retention.ts";
import type { Operator } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import type { ErasureAnswer } from "../platform/signatures.generated.ts";
import { identify, type RiskKey } from "../risk/visitors.ts";

export function serveRetention(db: Queryable, riskKey: RiskKey): RouteHandlers<typeof retentionRoutes, Operator> {
  return {
    async eraseCustomer({ caller, input: { reason, orderIds, ...customer }, event }) {
      const merchantId = await knownMerchant(db, pathId(event, "merchant", "id", slug));
      const { riskKeys: keys, told = "{}" } = await identify(riskKey, merchantId, customer);
      const person = JSON.stringify({ ...JSON.parse(told), customerId: customer.customerId });
      const asked = { operator: caller.name, reason, merchantId, person, keys, orderIds };
      const { outcome, obstacle, erased } = await call(db, "erase_customer", asked);
      if (outcome !== "erased") throw refusal(outcome, obstacle);
      return json(200, erased);
    },
  };
}

function refusal(outcome: Exclude<ErasureAnswer, "erased">, obstacle: string): Problem {
  const inUse = (detail: string, members = {}): Problem => new Problem("customer_in_use", detail, members);
  switch (outcome) {
    case "no_such_order":
      return invalidField("orderIds", `has ${JSON.stringify(obstacle)}, for which the merchant has no payment`);
    case "has_other_customer":
      return inUse(
        "What you sent also finds this customerId. If it is theirs, erase by it first. If not, leave out the e-mail or that order.",
        { customerId: obstacle },
      );
    case "is_shared":
      return inUse("Many customers have paid with this e-mail. Leave it out.");
    case "has_open_payment":
      return inUse("A payment of theirs has no outcome yet. Wait for it, or cancel it.", { paymentId: obstacle });
    case "is_on_list":
      return inUse("A risk rule in force has them on its list. Take them off it first.");
  }
}
