import { randomBytes } from "node:crypto";
import { json } from "node:stream/consumers";
import { buildApp } from "fauxqs";
import type { ClientOptions } from "../../../functions/platform/aws/client.ts";
import type { Cleanup } from "../cleanup.ts";
import { listen, sendJson } from "../http.ts";
import { Bucket } from "./bucket.ts";
import { AwsError, Bus } from "./bus.ts";
import { createQueues, type Queues } from "./queues.ts";

const REGION = "us-east-1";

export interface LocalAws {
  options: ClientOptions & { endpoint: string };
  bus: Bus;
  bucket: Bucket;
  queues: Queues;
  secrets: Map<string, object>;
}

/** One loopback address for the real SDK clients. fauxqs is its SQS; it has no bus, no secrets and no versions. */
export async function startAws(cleanup: Cleanup, bucketDirectory: string): Promise<LocalAws> {
  // Signatures are not checked. The key id is the password, which keeps other users of the machine from the secrets.
  const accessKeyId = `LOCAL${randomBytes(16).toString("hex")}`;
  const sqs = buildApp({ logger: false });
  await sqs.ready();
  const bus = new Bus(REGION, (queue, message) => queues.send(queue, message));
  const bucket = new Bucket(bucketDirectory, (message) => queues.send("settlement-files", message));
  const secrets = new Map<string, object>();

  const actions: Record<string, (input: never) => object> = {
    "AWSEvents.PutEvents": bus.put.bind(bus),
    "AWSEvents.PutRule": bus.putRule.bind(bus),
    "AWSEvents.PutTargets": bus.putTargets.bind(bus),
    "AWSEvents.DescribeEventBus": bus.describe.bind(bus),
    "secretsmanager.GetSecretValue": ({ SecretId }: { SecretId: string }) => {
      if (!secrets.has(SecretId)) throw new AwsError("ResourceNotFoundException", `There is no secret ${SecretId}.`);
      return { SecretString: JSON.stringify(secrets.get(SecretId)) };
    },
  };

  const server = await listen(0, async (request, response) => {
    if (!`${request.headers.authorization} ${request.url}`.includes(accessKeyId)) {
      return sendJson(response, 403, { __type: "AccessDeniedException" });
    }
    const target = String(request.headers["x-amz-target"]);
    if (target.startsWith("AmazonSQS.")) return sqs.routing(request, response);

    const action = actions[target];
    if (!action) return bucket.serve(request, response);
    try {
      sendJson(response, 200, await action((await json(request)) as never));
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      sendJson(response, 400, { __type: error.type, message: error.message });
    }
  });
  cleanup.add(async () => {
    await server.close();
    await sqs.close();
  });

  const credentials = { accessKeyId, secretAccessKey: "local", sessionToken: undefined };
  const options = { region: REGION, endpoint: server.url, credentials };
  const queues = await createQueues(options);
  await bucket.open();
  return { options, bus, bucket, queues, secrets };
}
