import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import * as z from "zod";
import { cached } from "../cache.ts";
import type { Config } from "../config.ts";
import { clientOptions, inTime } from "./client.ts";

export type ReadSecret = <Value>(id: string, schema: z.ZodType<Value>) => Promise<Value>;

const SECRET_LIFETIME_MS = 5 * 60_000;

export const loginSecret = z.object({ username: z.string(), password: z.string() });

export function secretReader(config: Config): ReadSecret {
  const client = new SecretsManagerClient(clientOptions(config));

  const read = cached(SECRET_LIFETIME_MS, async (id): Promise<unknown> => {
    const { SecretString } = await client.send(new GetSecretValueCommand({ SecretId: id }), inTime());
    try {
      return JSON.parse(SecretString ?? "");
    } catch {
      // The parser's own message would quote the secret.
      throw new Error(`The secret ${id} is not JSON`);
    }
  });

  return async (id, schema) => schema.parse(await read(id));
}
