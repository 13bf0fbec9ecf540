import { notFound } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import { type QueueName, queues } from "../../contract/topology.ts";
import { listMerchants } from "../../core/access/accounts.ts";
import type { Operator } from "../../core/access/keys.ts";
import { audit } from "../../core/access/operators.ts";
import { replayPayment, replayPeriod } from "../../core/outbox/replays.ts";
import type { DeadLetters } from "../../platform/aws/dead-letters.ts";
import type { Queryable } from "../../platform/database.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { pathId } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";
import { onlyPage } from "../../platform/paging.ts";

type Names = "replayPayment" | "replayPeriod" | "listDeadLetters" | "redriveDeadLetters";

export function deliveryRoutes(
  db: Queryable,
  deadLetters: DeadLetters,
): RouteHandlers<OperatorRoutes, Operator, Names> {
  return {
    async replayPayment({ caller, event }) {
      const eventIds = await replayPayment(db, caller.name, pathId(event, "payment"));
      return found("payment", eventIds && { eventIds });
    },
    async replayPeriod({ caller, input }) {
      if (!(await listMerchants(db)).some(({ id }) => id === input.merchantId)) throw notFound("merchant");
      return json(200, await replayPeriod(db, caller.name, input));
    },

    listDeadLetters: async () => json(200, onlyPage(await deadLetters.count())),

    async redriveDeadLetters({ caller, event, budget }) {
      const queue = event.pathParameters?.queue as QueueName;
      if (!Object.hasOwn(queues, queue)) throw notFound("queue");
      const moved = await deadLetters.redrive(queue, budget);
      if (moved) await audit(db, caller.name, "redriven", { queue, moved });
      return json(200, { queue, moved });
    },
  };
}
