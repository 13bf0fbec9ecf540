import type { SQSEvent } from "aws-lambda";
import { sizesFor } from "../contract/sizes.ts";
import { dispatch } from "../endpoints/dispatch.ts";
import type { Parcel, Receipt } from "../endpoints/messages.ts";
import { queueSender } from "../platform/aws/queue.ts";
import { call } from "../platform/calls.ts";
import type { Handler } from "../platform/middleware.ts";
import { keyIn, lambda, type Runtime } from "./wiring.ts";

/** The schedule, which has no records, has it queue what is due. The queue brings the sender's receipts. */
export function create(runtime: Runtime): Handler<Partial<SQSEvent>, void> {
  const { config, db, log } = runtime;
  const services = {
    db,
    log,
    mostInFlight: sizesFor(config.PEAK_PER_SECOND).deliveriesInFlight,
    readKey: keyIn(runtime, "WEBHOOK_KEY_SECRET"),
    enqueue: queueSender<Parcel>(config, "DELIVERY_QUEUE_URL"),
  };

  return async ({ Records: messages }, context) => {
    if (!messages) return dispatch(services, context);
    for (const { body } of messages) {
      const { endpointId, attempts }: Receipt = JSON.parse(body);
      const longestWaitSeconds = config.WEBHOOK_LONGEST_WAIT_SECONDS;
      await call(db, "record_attempts", { endpointId, attempts: JSON.stringify(attempts), longestWaitSeconds });
    }
  };
}

export const handler = lambda(create);
