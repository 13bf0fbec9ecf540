import { createHmac } from "node:crypto";
import { join } from "node:path";
import { addMerchant, savePspAccount } from "../../functions/access/accounts.ts";
import { addMerchantKey } from "../../functions/access/merchant-keys.ts";
import { databaseRoles } from "../../functions/contract/topology.ts";
import type { Environment } from "../../functions/platform/config.ts";
import { oneRow, openDatabase, type Queryable } from "../../functions/platform/database.ts";
import type { Login } from "../../functions/platform/logins.ts";
import { buildConsole } from "../console.ts";
import { BUCKET } from "./aws/bucket.ts";
import { type LocalAws, startAws } from "./aws/endpoint.ts";
import { withDeadLetters } from "./aws/queues.ts";
import type { Cleanup } from "./cleanup.ts";
import { startGateway } from "./gateway.ts";
import { type LocalSecrets, type LocalSettings, localSecrets } from "./home.ts";
import { type Lambdas, startLambdas } from "./lambdas.ts";
import { type Simulator, startSimulator } from "./psp/simulator.ts";

export interface SystemOptions {
  home: string;
  /** With a role that may create tables and roles. */
  databaseUrl: string;
  /** The API's. The simulator takes the next one, and 0 picks free ports. */
  port: number;
  /** Settings to change, such as PSP_TIMEOUT_MS. */
  environment?: Environment;
  /** Puts something on the way to the PSP: given its address, returns the one to call. */
  detour?: (url: string) => Promise<string>;
}

export interface System {
  settings: LocalSettings;
  aws: LocalAws;
  psp: Simulator;
  lambdas: Lambdas;
  /** Every setting that any function is given; see `settingsOf`. */
  environment: Environment;
}

/** The whole topology on loopback, but for what acts by itself; see `startTriggers`. */
export async function startSystem(cleanup: Cleanup, options: SystemOptions): Promise<System> {
  const { home, databaseUrl, port, detour } = options;
  const secrets = localSecrets(home);

  const aws = await startAws(cleanup, join(home, "bucket"));
  const journalFile = join(home, "psp-books.jsonl");
  const psp = await startSimulator({
    port: port && port + 1,
    journalFile,
    stripe: secrets.stripe,
    adyen: secrets.adyen,
  });
  cleanup.add(psp.close);

  const { url, owner, logins } = await databaseLogins(databaseUrl, secrets);
  aws.secrets
    .set("psp", pspCredentials(secrets, (await detour?.(psp.url)) ?? psp.url, psp.url))
    .set("database-owner", owner)
    .set("webhook-key", { key: createHmac("sha256", secrets.databasePassword).update("webhooks").digest("hex") })
    .set("risk-key", { key: createHmac("sha256", secrets.databasePassword).update("risk").digest("hex") })
    .set("operator", { name: `admin-${secrets.homeId}`, key: secrets.operatorKey });
  for (const [, login] of logins) aws.secrets.set(login.username, login);

  const environment: Environment = {
    DATABASE_URL: url,
    DATABASE_SECRET: "database-owner",
    DATABASE_POOL_SIZE: "20",
    PSP_TIMEOUT_MS: "4000",
    LOG_LEVEL: "WARN",
    CONSOLE_DIRECTORY: buildConsole(join(home, "console")),
    AWS_REGION: aws.options.region,
    AWS_ENDPOINT_URL: aws.options.endpoint,
    AWS_ACCESS_KEY_ID: aws.options.credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: aws.options.credentials.secretAccessKey,
    PSP_SECRET: "psp",
    LOGIN_SECRETS: JSON.stringify(Object.fromEntries(logins.map(([role, { username }]) => [role, username]))),
    OPERATOR_KEY_SECRET: "operator",
    EVENT_BUS: aws.bus.name,
    REFUND_QUEUE_URL: aws.queues.urls.refunds,
    DELIVERY_QUEUE_URL: aws.queues.urls.deliveries,
    RESULT_QUEUE_URL: aws.queues.urls["delivery-results"],
    WEBHOOK_KEY_SECRET: "webhook-key",
    RISK_KEY_SECRET: "risk-key",
    WEBHOOKS_TO_LOOPBACK: "true",
    WEBHOOK_LONGEST_WAIT_SECONDS: "5",
    QUEUE_URLS: JSON.stringify(withDeadLetters(aws.queues.urls)),
    SETTLEMENT_BUCKET: BUCKET,
    ...options.environment,
  };
  const lambdas = startLambdas(environment);
  cleanup.add(lambdas.stop);

  await lambdas.invoke("migrate", {});
  await seed(lambdas.runtime.db, secrets);

  const gateway = await startGateway(port, lambdas.invoke);
  cleanup.add(gateway.close);
  aws.bucket.allowUploadsFrom(gateway.url);

  const { operatorKey, merchants } = secrets;
  const settings = {
    apiUrl: gateway.url,
    pspUrl: psp.url,
    databaseUrl,
    operatorKey,
    merchants,
    aws: { ...aws.options, eventBusName: aws.bus.name },
  };
  return { settings, aws, psp, lambdas, environment };
}

export function pspCredentials({ stripe, adyen }: LocalSecrets, apiUrl: string, filesUrl: string): object {
  const { hmacKey, ...keys } = adyen;
  return {
    stripe: { provider: "stripe", apiKey: stripe.apiKey, webhookSecrets: [stripe.webhookSecret], apiUrl, filesUrl },
    adyen: {
      provider: "adyen",
      ...keys,
      hmacKeys: [hmacKey],
      apiUrl: `${apiUrl}/v72`,
      reportsUrl: filesUrl,
      returnUrl: `${filesUrl}/returned`,
    },
  };
}

/** As on AWS: the owner migrates, and each role gets a login of its own. */
async function databaseLogins(
  databaseUrl: string,
  { homeId, databasePassword }: LocalSecrets,
): Promise<{ url: string; owner: Login; logins: [role: string, Login][] }> {
  const db = openDatabase({ url: databaseUrl });
  const { name, username } = await oneRow<{ name: string; username: string }>(
    db,
    "SELECT current_database() AS name, current_user AS username",
  ).finally(db.close);

  const url = new URL(databaseUrl);
  const owner = { username, password: decodeURIComponent(url.password) || (process.env.PGPASSWORD ?? "") };
  const logins = databaseRoles.map((role): [string, Login] => [
    role,
    {
      username: `${name.slice(0, 40)}_${homeId}_${role}`,
      password: createHmac("sha256", databasePassword).update(role).digest("hex"),
    },
  ]);
  return { url: Object.assign(url, { username, password: "", pathname: name }).href, owner, logins };
}

async function seed(db: Queryable, { merchants }: LocalSecrets): Promise<void> {
  for (const merchant of merchants) {
    await savePspAccount(db, merchant.pspAccount);
    await addMerchant(db, merchant);
    await addMerchantKey(db, null, merchant.id, merchant.apiKey);
  }
}
