import { relay } from "../core/outbox/relay.ts";
import { eventBus } from "../platform/aws/event-bus.ts";
import { refundQueue } from "../platform/aws/refund-queue.ts";
import { type Handler, lambda, type Runtime } from "./wiring.ts";

export function create({ config, db, log }: Runtime): Handler<unknown, void> {
  const publishers = { events: eventBus(config), refunds: refundQueue(config) };
  return (_, context) => relay({ db, log, publishers }, context);
}

export const handler = lambda(create);
