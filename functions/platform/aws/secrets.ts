import { setTimeout as sleep } from "node:timers/promises";
import { AwsClient } from "aws4fetch";
import * as z from "zod";
import { cached } from "../cache.ts";
import type { Config } from "../config.ts";
import { clientOptions, inTime } from "./client.ts";

export type ReadSecret = <Value>(id: string, schema: z.ZodType<Value>) => Promise<Value>;

const SECRET_LIFETIME_MS = 5 * 60_000;
const RETRY_WITHIN_MS = 200;

export const loginSecret = z.object({ username: z.string(), password: z.string() });

/** By a signed request, since every function makes this call and the SDK's client would add a quarter to its import. */
export function secretReader(config: Config): ReadSecret {
  const { region, credentials, endpoint = `https://secretsmanager.${region}.amazonaws.com` } = clientOptions(config);
  const client = new AwsClient({ ...credentials, region, service: "secretsmanager", retries: 0 });

  async function ask(id: string): Promise<Response> {
    const response = await client.fetch(endpoint, {
      headers: { "content-type": "application/x-amz-json-1.1", "x-amz-target": "secretsmanager.GetSecretValue" },
      body: JSON.stringify({ SecretId: id }),
      signal: inTime().abortSignal,
    });
    if (response.ok) return response;
    throw new Error(`The secret ${id} cannot be read: ${response.status} ${await response.text()}`);
  }

  const read = cached(SECRET_LIFETIME_MS, async (id): Promise<unknown> => {
    // Throttling is a 400 here, and comes when many instances start at once.
    const again = (): Promise<Response> => sleep(Math.random() * RETRY_WITHIN_MS).then(() => ask(id));
    const response = await ask(id).catch(again).catch(again);
    try {
      return JSON.parse(((await response.json()) as { SecretString: string }).SecretString);
    } catch {
      // The parser's own message would quote the secret.
      throw new Error(`The secret ${id} is not JSON`);
    }
  });

  return async (id, schema) => schema.parse(await read(id));
}
