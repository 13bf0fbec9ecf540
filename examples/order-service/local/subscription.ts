import { EventBridgeClient, PutRuleCommand, PutTargetsCommand } from "@aws-sdk/client-eventbridge";
import * as sqs from "@aws-sdk/client-sqs";
import type { SQSBatchResponse } from "aws-lambda";
import { eventPattern } from "../../../sdk/index.ts";
import type { Message } from "../consumer.ts";

const NAME = "order-service";
const REDELIVER_AFTER_SECONDS = 2;

/** `aws` in the local system's `local.json`. */
export interface LocalAwsAccess {
  endpoint: string;
  region: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
  eventBusName: string;
}

export interface Subscription {
  /** Hands over a batch as Lambda's poller does, and deletes the messages that did not fail. Returns its size. */
  deliver(consumer: (messages: Message[]) => Promise<SQSBatchResponse>, waitSeconds?: number): Promise<number>;
}

/** Makes the rule and the queues that the stack makes on AWS, unless they are there. */
export async function subscribe(aws: LocalAwsAccess, merchantId: string): Promise<Subscription> {
  const { eventBusName: EventBusName, ...options } = aws;
  const queues = new sqs.SQSClient(options);
  const bus = new EventBridgeClient(options);

  const deadLetters = await createQueue(queues, `${NAME}-dead-letters`, {});
  const { QueueUrl, Arn } = await createQueue(queues, NAME, {
    RedrivePolicy: JSON.stringify({ deadLetterTargetArn: deadLetters.Arn, maxReceiveCount: 5 }),
  });
  await bus.send(
    new PutRuleCommand({ EventBusName, Name: NAME, EventPattern: JSON.stringify(eventPattern(merchantId)) }),
  );
  await bus.send(new PutTargetsCommand({ EventBusName, Rule: NAME, Targets: [{ Id: "queue", Arn }] }));

  return {
    async deliver(consumer, WaitTimeSeconds = 0) {
      const { Messages = [] } = await queues.send(
        new sqs.ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds, MaxNumberOfMessages: 10 }),
      );
      const { batchItemFailures } = await consumer(
        Messages.map(({ MessageId: messageId = "", Body: body = "" }) => ({ messageId, body })),
      );

      for (const { MessageId, ReceiptHandle } of Messages) {
        if (batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === MessageId)) {
          const VisibilityTimeout = REDELIVER_AFTER_SECONDS;
          await queues.send(new sqs.ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout }));
        } else {
          await queues.send(new sqs.DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
        }
      }
      return Messages.length;
    },
  };
}

async function createQueue(
  client: sqs.SQSClient,
  QueueName: string,
  Attributes: sqs.CreateQueueRequest["Attributes"],
): Promise<{ QueueUrl: string | undefined; Arn: string | undefined }> {
  const { QueueUrl } = await client.send(new sqs.CreateQueueCommand({ QueueName, Attributes }));
  const queue = await client.send(new sqs.GetQueueAttributesCommand({ QueueUrl, AttributeNames: ["QueueArn"] }));
  return { QueueUrl, Arn: queue.Attributes?.QueueArn };
}
