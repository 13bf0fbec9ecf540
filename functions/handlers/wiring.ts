import { keySecret, loginSecret, type ReadSecret, secretReader } from "../platform/aws/secrets.ts";
import type { Config } from "../platform/config.ts";
import { type Database, openDatabase } from "../platform/database.ts";
import { createLog, type Log } from "../platform/log.ts";
import { entryPoint, type Handler } from "../platform/middleware.ts";
import { type Counters, openCounters } from "../platform/throttling/counters.ts";
import { credentialsByAccount, pspAccounts } from "../psp/accounts.ts";
import type { PspServices } from "../psp/calls.ts";
import { permits } from "../psp/permits.ts";

export interface Runtime {
  config: Config;
  log: Log;
  db: Database;
  counters: Counters;
  readSecret: ReadSecret;
}

// A second above the logins' statement timeout.
const QUERY_TIMEOUT_MS = 6_000;

export function createRuntime(config: Config): Runtime {
  const log = createLog(config);
  const counters = openCounters(config.REDIS_URL, log);
  return { config, log, counters, db: databaseOf(config), readSecret: secretReader(config) };
}

export function databaseOf(config: Config): Database {
  let readSecret: ReadSecret | undefined;
  return openDatabase({
    // Without a password: that comes from its secret, so that it can rotate.
    url: config.granted("DATABASE_URL"),
    poolSize: config.DATABASE_POOL_SIZE,
    timeoutMs: QUERY_TIMEOUT_MS,
    async password() {
      readSecret ??= secretReader(config);
      return (await readSecret(config.granted("DATABASE_SECRET"), loginSecret)).password;
    },
    forgetPassword() {
      readSecret = undefined;
    },
  });
}

export function withPsps({ config, counters, db, log, readSecret }: Runtime): PspServices {
  const psps = pspAccounts(() => readSecret(config.granted("PSP_SECRET"), credentialsByAccount));
  return { db, log, psps, permits: permits(counters, log), pspTimeoutMs: config.PSP_TIMEOUT_MS };
}

export function lambda<Event, Result>(create: (runtime: Runtime) => Handler<Event, Result>): Handler<Event, Result> {
  return entryPoint((config) => create(createRuntime(config)));
}

export function keyIn(
  { config, readSecret }: Runtime,
  secret: "WEBHOOK_KEY_SECRET" | "RISK_KEY_SECRET",
): () => Promise<string> {
  return async () => (await readSecret(config.granted(secret), keySecret)).key;
}
