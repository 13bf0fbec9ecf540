import {
  GetQueueAttributesCommand,
  type GetQueueAttributesRequest,
  SendMessageBatchCommand,
  SQSClient,
} from "@aws-sdk/client-sqs";
import type { Config } from "../config.ts";
import type { Publisher } from "../publisher.ts";
import { clientOptions, inTime } from "./client.ts";

export function refundQueue(config: Config): Publisher {
  const client = new SQSClient(clientOptions(config));
  const QueueUrl = config.granted("REFUND_QUEUE_URL");

  return async (messages) => {
    const Entries = messages.map(({ id, streamId, body }) => ({
      Id: String(id),
      MessageBody: body,
      MessageGroupId: streamId,
      // The outbox row and not the refund, or SQS would swallow a deliberate second send.
      MessageDeduplicationId: String(id),
    }));
    const answer = await client.send(new SendMessageBatchCommand({ QueueUrl, Entries }), inTime());
    return Entries.map(({ Id }) =>
      answer.Successful?.some((entry) => entry.Id === Id)
        ? null
        : (answer.Failed?.find((entry) => entry.Id === Id)?.Code ?? "NoResult"),
    );
  };
}

/** As SQS estimates it, with the commands that a worker has in hand. */
export function refundBacklog(config: Config): () => Promise<number> {
  const client = new SQSClient(clientOptions(config));
  const ask: GetQueueAttributesRequest = {
    QueueUrl: config.granted("REFUND_QUEUE_URL"),
    AttributeNames: ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
  };
  return async () => {
    const { Attributes = {} } = await client.send(new GetQueueAttributesCommand(ask), inTime());
    return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
  };
}
