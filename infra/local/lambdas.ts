import { randomUUID } from "node:crypto";
import type { Context } from "aws-lambda";
import { type FunctionName, functions, roleOf } from "../../functions/contract/topology.ts";
import * as api from "../../functions/handlers/api.ts";
import * as dispatcher from "../../functions/handlers/dispatcher.ts";
import * as fetchReports from "../../functions/handlers/fetch-reports.ts";
import * as ingest from "../../functions/handlers/ingest.ts";
import * as migrate from "../../functions/handlers/migrate.ts";
import * as monitor from "../../functions/handlers/monitor.ts";
import * as operator from "../../functions/handlers/operator.ts";
import * as reconcile from "../../functions/handlers/reconcile.ts";
import * as recovery from "../../functions/handlers/recovery.ts";
import * as refundWorker from "../../functions/handlers/refund-worker.ts";
import * as relay from "../../functions/handlers/relay.ts";
import * as sender from "../../functions/handlers/sender.ts";
import * as webhooks from "../../functions/handlers/webhooks.ts";
import { createRuntime, databaseOf, type Runtime } from "../../functions/handlers/wiring.ts";
import { type Environment, readConfig } from "../../functions/platform/config.ts";
import { type Handler, logged } from "../../functions/platform/middleware.ts";
import { beforeDeadline } from "../../functions/platform/time.ts";

const MODULES: Record<FunctionName, { create(runtime: Runtime): Handler<never, unknown> }> = {
  api,
  webhooks,
  operator,
  relay,
  dispatcher,
  sender,
  "refund-worker": refundWorker,
  recovery,
  "fetch-reports": fetchReports,
  ingest,
  reconcile,
  monitor,
  migrate,
};

const STOP_PATIENCE_MS = 3_000;

export interface Lambdas {
  /** The back office's. */
  runtime: Runtime;
  runtimes: Record<FunctionName, Runtime>;
  invoke(name: FunctionName, event: unknown, timeoutMs?: number): Promise<unknown>;
  /** Tells the running invocations that their time is up, and gives them a moment to finish. */
  stop(): Promise<void>;
}

const NAMES = Object.keys(functions) as FunctionName[];

/** As on AWS, a function has its role's login, and only the settings that the topology gives it. */
export function settingsOf(name: FunctionName, environment: Environment): Environment {
  const withheld = NAMES.flatMap((other) => functions[other].uses).filter((use) => !functions[name].uses.includes(use));
  const settings = { ...environment, ...Object.fromEntries(withheld.map((access) => [access, undefined])) };
  const role = roleOf[name];
  if (role === "owner") return settings;
  if (!role) return { ...settings, DATABASE_URL: undefined, DATABASE_SECRET: undefined };

  // Here a login's secret bears its name.
  const username: string = JSON.parse(environment.LOGIN_SECRETS ?? "")[role];
  const url = Object.assign(new URL(environment.DATABASE_URL ?? ""), { username });
  return { ...settings, DATABASE_URL: url.href, DATABASE_SECRET: username };
}

/** The real handlers in this process, with one pool for each role. The environment's own login is the owner's. */
export function startLambdas(environment: Environment): Lambdas {
  const shared = createRuntime(readConfig(environment));
  const pools = new Map([["owner", shared.db]]);
  const runtimes = Object.fromEntries(
    NAMES.map((name) => {
      const config = readConfig(settingsOf(name, environment));
      const role = roleOf[name];
      if (!role) return [name, { config }];
      const db = pools.get(role) ?? databaseOf(config);
      pools.set(role, db);
      return [name, { ...shared, config, db }];
    }),
  ) as Lambdas["runtimes"];
  const handlers = Object.fromEntries(NAMES.map((name) => [name, MODULES[name].create(runtimes[name])])) as Record<
    FunctionName,
    Handler<never, unknown>
  >;
  const running = new Set<unknown>();
  let isStopping = false;

  return {
    runtime: runtimes.operator,
    runtimes,

    async invoke(name, event, timeoutMs = functions[name].timeoutSeconds * 1000) {
      const deadline = Date.now() + timeoutMs;
      const getRemainingTimeInMillis = (): number => (isStopping ? 0 : Math.max(0, deadline - Date.now()));
      const context = { functionName: name, awsRequestId: randomUUID(), getRemainingTimeInMillis };
      const invocation = logged(handlers[name], () => shared.log)(event as never, context as unknown as Context);
      running.add(invocation);
      try {
        return await invocation;
      } finally {
        running.delete(invocation);
      }
    },

    async stop() {
      isStopping = true;
      // What is cut off here is no worse off than after a crash, and recovery finishes it.
      const finished = Promise.allSettled(running).then(() => Promise.all([...pools.values()].map((db) => db.close())));
      await beforeDeadline(Date.now() + STOP_PATIENCE_MS, finished).catch(() => {});
      shared.counters.close();
    },
  };
}
