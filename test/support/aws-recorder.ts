import { request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { listen } from "../../infra/local/http.ts";

const SERVICES = { AWSEvents: "events", AmazonSQS: "sqs", secretsmanager: "secretsmanager" };

/** An endpoint in front of the local AWS, which notes the IAM action and the resource of each call. */
export async function recordAwsCalls(cleanup, endpoint) {
  const calls = [];
  const server = await listen(0, async (request, response) => {
    const { method, headers, url } = request;
    const body = await buffer(request);
    calls.push(headers["x-amz-target"] ? jsonCall(headers["x-amz-target"], JSON.parse(body)) : bucketCall(method, url));
    forward(endpoint + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end(body);
  });
  cleanup.add(server.close);
  return { url: server.url, calls };
}

function jsonCall(target, input) {
  const [service, operation] = target.split(".");
  return {
    // A batch needs the permission of its single form.
    action: `${SERVICES[service]}:${operation.replace(/Batch$/, "")}`,
    resource: input.SecretId ?? input.QueueUrl ?? input.Name ?? input.Entries[0].EventBusName,
  };
}

function bucketCall(method, url) {
  const operation = {
    PUT: "PutObject",
    POST: "PutObject",
    DELETE: "AbortMultipartUpload",
    GET: url.includes("versionId=") ? "GetObjectVersion" : "GetObject",
  }[method];
  return {
    action: `s3:${operation}`,
    resource: url.split("/")[1],
    suffix: `${/\/_(packs|archive)(?=\/)/.exec(url)?.[0] ?? ""}/*`,
  };
}
