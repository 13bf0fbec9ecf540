import type { SQSEvent } from "aws-lambda";
import * as z from "zod";
import type { PspServices } from "../core/psp-calls.ts";
import { sendRefund } from "../core/refunds/send-refund.ts";
import { type Handler, lambda, type Runtime, withPsps } from "./wiring.ts";

const command = z.object({ refundId: z.guid() });

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): Handler<SQSEvent, void> {
  return async ({ Records }, context) => {
    for (const { body } of Records) await sendRefund(services, command.parse(JSON.parse(body)).refundId, context);
  };
}

export const handler = lambda(create);
