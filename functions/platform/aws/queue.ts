import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { Config } from "../config.ts";
import { clientOptions, inTime } from "./client.ts";

/** Sends one message, as JSON, to a standard queue. */
export function queueSender<Message>(
  config: Config,
  setting: "DELIVERY_QUEUE_URL" | "RESULT_QUEUE_URL",
): (message: Message) => Promise<void> {
  const client = new SQSClient(clientOptions(config));
  const QueueUrl = config.granted(setting);
  return async (message) => {
    // SQS refuses some characters that JSON allows.
    const MessageBody = JSON.stringify(message).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    await client.send(new SendMessageCommand({ QueueUrl, MessageBody }), inTime());
  };
}
