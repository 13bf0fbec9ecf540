import { text } from "node:stream/consumers";
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { AwsV4Signer } from "aws4fetch";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { clientOptions } from "../functions/platform/aws/client.ts";
import { secretReader } from "../functions/platform/aws/secrets.ts";
import { listen, sendJson } from "../infra/local/http.ts";

test("a secret is asked for as AWS's own client asks, signed as it signs, and again after a reset or a refusal", async () => {
  const calls = [];
  const server = await listen(0, async (request, response) => {
    calls.push({ method: request.method, headers: request.headers, body: await text(request) });
    if (calls.length === 2) request.socket.destroy();
    else sendJson(response, calls.length === 3 ? 400 : 200, { SecretString: '{"a":1}' });
  });
  onTestFinished(server.close);
  const config = {
    AWS_REGION: "eu-west-1",
    AWS_ENDPOINT_URL: server.url,
    AWS_ACCESS_KEY_ID: "id",
    AWS_SECRET_ACCESS_KEY: "key",
    AWS_SESSION_TOKEN: "token",
  };

  await new SecretsManagerClient(clientOptions(config)).send(new GetSecretValueCommand({ SecretId: "psp" }));
  expect(await secretReader(config)("psp", z.unknown())).toEqual({ a: 1 });

  // One verifier must accept both.
  const [theirs, ours] = await Promise.all(
    calls.map(async ({ method, headers, body }) => {
      const signed = /SignedHeaders=([^,]+)/
        .exec(headers.authorization)[1]
        .split(";")
        .filter((name) => name !== "host");
      const signer = new AwsV4Signer({
        ...{
          ...clientOptions(config).credentials,
          service: "secretsmanager",
          region: "eu-west-1",
          url: server.url,
          method,
          body,
        },
        ...{ headers: signed.map((name) => [name, headers[name]]), datetime: headers["x-amz-date"], allHeaders: true },
      });
      const asked = ["content-type", "x-amz-target", "x-amz-security-token"].map((name) => headers[name]);
      return { method, asked, body, isSigned: (await signer.authHeader()) === headers.authorization };
    }),
  );
  expect([ours, theirs.isSigned]).toEqual([theirs, true]);
});
