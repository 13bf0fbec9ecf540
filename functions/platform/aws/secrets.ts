import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import * as z from "zod";
import { cached } from "../cache.ts";
import type { Config } from "../config.ts";
import { clientOptions } from "./client.ts";

export type ReadSecret = <Value>(id: string, schema: z.ZodType<Value>) => Promise<Value>;

const SECRET_LIFETIME_MS = 5 * 60_000;

export const loginSecret = z.object({ username: z.string(), password: z.string() });

export const keySecret = z.object({ key: z.string().min(32) });

export function secretReader(config: Config): ReadSecret {
  // The limit is for each of the SDK's three attempts, so that one which hangs is made again.
  const requestHandler = { requestTimeout: 4_000, throwOnRequestTimeout: true, socketTimeout: 4_000 };
  const client = new SecretsManagerClient({ ...clientOptions(config), requestHandler });

  const read = cached(SECRET_LIFETIME_MS, async (SecretId): Promise<unknown> => {
    const { SecretString = "" } = await client.send(new GetSecretValueCommand({ SecretId })).catch((cause) => {
      throw new Error(`The secret ${SecretId} cannot be read: ${cause}`, { cause });
    });
    try {
      return JSON.parse(SecretString);
    } catch {
      // The parser's own message would quote the secret.
      throw new Error(`The secret ${SecretId} is not JSON`);
    }
  });

  return async (id, schema) => schema.parse(await read(id));
}
