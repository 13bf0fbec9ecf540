import type { SQSBatchResponse, SQSRecord } from "aws-lambda";
import { readEvent } from "../../sdk/index.ts";
import type { OrderService } from "./service.ts";

export type Message = Pick<SQSRecord, "messageId" | "body">;

/** Only the messages that failed come back, and in the end go to the dead-letter queue. */
export async function consume(service: OrderService, messages: Message[]): Promise<SQSBatchResponse> {
  const batchItemFailures: SQSBatchResponse["batchItemFailures"] = [];
  for (const { messageId, body } of messages) {
    try {
      await service.handle(readEvent(body));
    } catch (error) {
      console.error(`Message ${messageId} failed: ${error}`);
      batchItemFailures.push({ itemIdentifier: messageId });
    }
  }
  return { batchItemFailures };
}

/** Sends all that is owed to Cuadre. A refund that cannot be sent holds up no report. */
export async function catchUp(service: OrderService): Promise<void> {
  try {
    while (await service.requestRefunds());
  } finally {
    while (await service.report());
  }
}
