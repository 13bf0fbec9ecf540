import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import type { SQSBatchResponse, SQSEvent } from "aws-lambda";
import { connect, type Settings } from "../connect.ts";
import { catchUp, consume } from "../consumer.ts";
import type { OrderService } from "../service.ts";

let service: OrderService | undefined;

/** The queue invokes it with records, and the schedule with none. */
export async function handler({ Records }: Partial<SQSEvent>): Promise<SQSBatchResponse | undefined> {
  service ??= await connect(await readSettings());
  if (Records) return consume(service, Records);
  await catchUp(service);
}

async function readSettings(): Promise<Settings> {
  const { SETTINGS_SECRET: SecretId, MERCHANT_ID: merchantId } = process.env;
  const { SecretString = "" } = await new SecretsManagerClient().send(new GetSecretValueCommand({ SecretId }));
  try {
    const { databaseUrl, apiUrl, apiKey } = JSON.parse(SecretString);
    if (databaseUrl && apiUrl && apiKey && merchantId) return { databaseUrl, apiUrl, apiKey, merchantId };
  } catch {
    // The parser's own message would quote the secret.
  }
  throw new Error("MERCHANT_ID must be set, and the secret must be JSON with databaseUrl, apiUrl and apiKey.");
}
