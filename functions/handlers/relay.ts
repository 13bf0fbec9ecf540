import { sizesFor } from "../contract/sizes.ts";
import { type RelayServices, relay } from "../outbox/relay.ts";
import { eventBus } from "../platform/aws/event-bus.ts";
import { refundQueue } from "../platform/aws/refund-queue.ts";
import type { Handler } from "../platform/middleware.ts";
import { lambda, type Runtime } from "./wiring.ts";

export function awsPublishers({ config }: Runtime): RelayServices["publishers"] {
  return { events: eventBus(config), refunds: refundQueue(config) };
}

export function create(runtime: Runtime, publishers = awsPublishers(runtime)): Handler<unknown, void> {
  const messagesInPass = sizesFor(runtime.config.PEAK_PER_SECOND).messagesInRelayPass;
  return (_, context) => relay({ ...runtime, messagesInPass, publishers }, context);
}

export const handler = lambda(create);
