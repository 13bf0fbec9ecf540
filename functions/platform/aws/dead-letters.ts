import * as sqs from "@aws-sdk/client-sqs";
import type { QueueName } from "../../contract/topology.ts";
import type { Config } from "../config.ts";
import type { Budget } from "../time.ts";
import { clientOptions, inTime } from "./client.ts";

export interface DeadLetters {
  /** As SQS estimates them. */
  count(): Promise<{ queue: QueueName; messages: number }[]>;
  /** Moves them back to their queue while time lasts, and returns how many. */
  redrive(queue: QueueName, budget: Budget): Promise<number>;
}

export type QueueUrls = Record<QueueName, { queue: string; deadLetters: string }>;

const TIME_FOR_A_MESSAGE_MS = 13_000;

export function deadLetters(config: Config): DeadLetters {
  const client = new sqs.SQSClient(clientOptions(config));
  const urls: QueueUrls = JSON.parse(config.granted("QUEUE_URLS"));

  async function countOf(queue: QueueName): Promise<{ queue: QueueName; messages: number }> {
    const ask = { QueueUrl: urls[queue].deadLetters, AttributeNames: ["ApproximateNumberOfMessages" as const] };
    const { Attributes } = await client.send(new sqs.GetQueueAttributesCommand(ask), inTime());
    return { queue, messages: Number(Attributes?.ApproximateNumberOfMessages) };
  }

  /** Sent before it is deleted, since each consumer can take a message twice. */
  async function moveOne({ queue, deadLetters: QueueUrl }: QueueUrls[QueueName]): Promise<boolean> {
    const ask = { QueueUrl, WaitTimeSeconds: 1, MessageSystemAttributeNames: ["MessageGroupId" as const] };
    const { Messages: [message] = [] } = await client.send(new sqs.ReceiveMessageCommand(ask), inTime());
    if (!message) return false;

    const { Body: MessageBody, ReceiptHandle, Attributes: { MessageGroupId } = {} } = message;
    const order = MessageGroupId && { MessageGroupId, MessageDeduplicationId: message.MessageId };
    await client.send(new sqs.SendMessageCommand({ QueueUrl: queue, MessageBody, ...order }), inTime());
    await client.send(new sqs.DeleteMessageCommand({ QueueUrl, ReceiptHandle }), inTime());
    return true;
  }

  return {
    count: () => Promise.all((Object.keys(urls) as QueueName[]).map(countOf)),

    async redrive(queue, budget) {
      let moved = 0;
      while (budget.getRemainingTimeInMillis() > TIME_FOR_A_MESSAGE_MS && (await moveOne(urls[queue]))) moved += 1;
      return moved;
    },
  };
}
