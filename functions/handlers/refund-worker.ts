import type { SQSEvent } from "aws-lambda";
import * as z from "zod";
import { sendRefund } from "../core/refunds/send-refund.ts";
import { type Handler, lambda, type Runtime, withPsps } from "./wiring.ts";

const command = z.object({ refundId: z.guid() });

export function create(runtime: Runtime): Handler<SQSEvent, void> {
  const services = withPsps(runtime);
  return async ({ Records }, context) => {
    for (const { body } of Records) await sendRefund(services, command.parse(JSON.parse(body)).refundId, context);
  };
}

export const handler = lambda(create);
