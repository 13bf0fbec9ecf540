import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { connect } from "../connect.ts";
import { type LocalAwsAccess, type Subscription, subscribe } from "./subscription.ts";

const DATABASE = "order_service";

interface LocalJson {
  apiUrl: string;
  databaseUrl: string;
  merchants: [{ id: string; apiKey: string }];
  aws: LocalAwsAccess;
}

export interface LocalService {
  service: Awaited<ReturnType<typeof connect>>;
  subscription: Subscription;
}

/** As the first merchant of the system that runs in `home`, with a database of its own on that system's server. */
export async function startLocally(home: string): Promise<LocalService> {
  const file = join(home, "local.json");
  if (!existsSync(file)) throw new Error(`No system is running in ${home}. Start one with \`npm start\`.`);
  const { apiUrl, databaseUrl, merchants, aws }: LocalJson = JSON.parse(readFileSync(file, "utf8"));
  const [{ id: merchantId, apiKey }] = merchants;

  const subscription = await subscribe(aws, merchantId);
  const service = await connect({ databaseUrl: await ownDatabase(databaseUrl), apiUrl, apiKey, merchantId });
  return { service, subscription };
}

async function ownDatabase(serverUrl: string): Promise<string> {
  const server = new pg.Client(serverUrl);
  await server.connect();
  try {
    // Two commands may start at once.
    await server.query("SELECT pg_advisory_lock(hashtext($1))", [DATABASE]);
    const { rowCount } = await server.query("SELECT FROM pg_database WHERE datname = $1", [DATABASE]);
    if (!rowCount) await server.query(`CREATE DATABASE ${DATABASE} TEMPLATE template0`);
  } finally {
    await server.end();
  }
  return Object.assign(new URL(serverUrl), { pathname: DATABASE }).href;
}
