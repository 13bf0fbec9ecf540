import { knownMerchant } from "../access/accounts.ts";
import { audit } from "../access/audit.ts";
import { notFound } from "../contract/errors.ts";
import type { eventRoutes } from "../contract/merchant-api/outbox.ts";
import type { deliveryRoutes } from "../contract/operator-api/outbox.ts";
import type { Merchant, Operator } from "../contract/resources.ts";
import { type QueueName, queues } from "../contract/topology.ts";
import { findPayment } from "../payments/queries.ts";
import type { DeadLetters } from "../platform/aws/dead-letters.ts";
import type { Queryable } from "../platform/database.ts";
import { found, json, pathId, type RouteHandlers } from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import { listPaymentEvents, readFeed } from "./feed.ts";
import { replayPayment, replayPeriod } from "./replays.ts";

export function serveEvents(db: Queryable): RouteHandlers<typeof eventRoutes, Merchant> {
  return {
    listEvents: async ({ caller, input }) => json(200, await readFeed(db, caller.id, input)),
    async listPaymentEvents({ caller, input, event }) {
      const payment = await findPayment(db, caller.id, pathId(event, "payment"));
      return found("payment", payment && (await listPaymentEvents(db, payment.id, input)));
    },
  };
}

export function serveDeliveries(
  db: Queryable,
  deadLetters: DeadLetters,
): RouteHandlers<typeof deliveryRoutes, Operator> {
  return {
    async replayPayment({ caller, event }) {
      const eventIds = await replayPayment(db, caller.name, pathId(event, "payment"));
      return found("payment", eventIds && { eventIds });
    },
    async replayPeriod({ caller, input }) {
      await knownMerchant(db, input.merchantId);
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
