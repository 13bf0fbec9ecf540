import * as sqs from "@aws-sdk/client-sqs";
import type { SQSEvent, SQSRecord } from "aws-lambda";
import {
  DELIVERIES_BEFORE_DEAD_LETTER,
  type QueueName,
  queues,
  visibilitySeconds,
} from "../../../functions/contract/topology.ts";
import type { ClientOptions } from "../../../functions/platform/aws/client.ts";
import type { QueueUrls } from "../../../functions/platform/aws/dead-letters.ts";

export const ACCOUNT = "000000000000";

const REDELIVER_AFTER_SECONDS = 2;

export interface Queues {
  urls: Record<QueueName, string>;
  client: sqs.SQSClient;
  /** To any standard queue, a subscriber's too. */
  send(name: string, body: string): Promise<void>;
  /** Deletes the message only if `handle` succeeds. False if none came. */
  consume(name: QueueName, waitSeconds: number, handle: (event: SQSEvent) => Promise<unknown>): Promise<boolean>;
}

/** The topology's queues, each with its dead-letter queue. */
export async function createQueues(options: ClientOptions): Promise<Queues> {
  const client = new sqs.SQSClient(options);
  const arnOf = (name: string): string => `arn:aws:sqs:${options.region}:${ACCOUNT}:${name}`;

  async function create(name: QueueName): Promise<string> {
    const [suffix, kind] = queues[name].fifo ? [".fifo", { FifoQueue: "true" }] : ["", {}];
    const deadLetters = `${name}-dead-letters${suffix}`;
    await client.send(new sqs.CreateQueueCommand({ QueueName: deadLetters, Attributes: kind }));

    const Attributes = {
      ...kind,
      VisibilityTimeout: String(visibilitySeconds(name)),
      RedrivePolicy: JSON.stringify({
        deadLetterTargetArn: arnOf(deadLetters),
        maxReceiveCount: DELIVERIES_BEFORE_DEAD_LETTER,
      }),
    };
    return (await client.send(new sqs.CreateQueueCommand({ QueueName: name + suffix, Attributes }))).QueueUrl ?? "";
  }
  const created = (Object.keys(queues) as QueueName[]).map(async (name) => [name, await create(name)]);
  const urls: Queues["urls"] = Object.fromEntries(await Promise.all(created));

  return {
    urls,
    client,

    async send(name, MessageBody) {
      const { QueueUrl } = await client.send(new sqs.GetQueueUrlCommand({ QueueName: name }));
      await client.send(new sqs.SendMessageCommand({ QueueUrl, MessageBody }));
    },

    async consume(name, WaitTimeSeconds, handle) {
      const QueueUrl = urls[name];
      const { Messages: [message] = [] } = await client.send(
        new sqs.ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds, MessageSystemAttributeNames: ["All"] }),
      );
      if (!message) return false;

      const { MessageId = "", ReceiptHandle = "", Body = "", MD5OfBody = "", Attributes } = message;
      const record: SQSRecord = {
        messageId: MessageId,
        receiptHandle: ReceiptHandle,
        body: Body,
        md5OfBody: MD5OfBody,
        attributes: Attributes as SQSRecord["attributes"],
        messageAttributes: {},
        eventSource: "aws:sqs",
        eventSourceARN: arnOf(name),
        awsRegion: options.region,
      };
      try {
        await handle({ Records: [record] });
      } catch (error) {
        const VisibilityTimeout = REDELIVER_AFTER_SECONDS;
        await client.send(new sqs.ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout }));
        throw error;
      }
      await client.send(new sqs.DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
      return true;
    },
  };
}

export function withDeadLetters(urls: Record<QueueName, string>): QueueUrls {
  const pairs = Object.entries(urls).map(([name, queue]) => [
    name,
    { queue, deadLetters: queue.replace(/(\.fifo)?$/, "-dead-letters$1") },
  ]);
  return Object.fromEntries(pairs);
}
