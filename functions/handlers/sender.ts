import type { SQSEvent } from "aws-lambda";
import type { Parcel, Receipt } from "../endpoints/messages.ts";
import { parcelSender } from "../endpoints/send.ts";
import { queueSender } from "../platform/aws/queue.ts";
import type { Config } from "../platform/config.ts";
import { entryPoint, type Handler } from "../platform/middleware.ts";

/** It holds no secret, and can reach neither the database nor the VPC. */
export function create({ config }: { config: Config }): Handler<SQSEvent, void> {
  const send = parcelSender({ allowsLoopback: config.WEBHOOKS_TO_LOOPBACK });
  const report = queueSender<Receipt>(config, "RESULT_QUEUE_URL");

  return async ({ Records }) => {
    for (const parcel of Records.map(({ body }): Parcel => JSON.parse(body))) {
      if (parcel.expiresAt > Date.now()) await report({ endpointId: parcel.endpointId, attempts: await send(parcel) });
    }
  };
}

export const handler = entryPoint((config) => create({ config }));
