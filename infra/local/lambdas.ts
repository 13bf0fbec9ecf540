import type { Context } from "aws-lambda";
import { type FunctionName, functions } from "../../functions/contract/topology.ts";
import * as api from "../../functions/handlers/api.ts";
import * as fetchReports from "../../functions/handlers/fetch-reports.ts";
import * as ingest from "../../functions/handlers/ingest.ts";
import * as migrate from "../../functions/handlers/migrate.ts";
import * as operator from "../../functions/handlers/operator.ts";
import * as reconcile from "../../functions/handlers/reconcile.ts";
import * as recovery from "../../functions/handlers/recovery.ts";
import * as refundWorker from "../../functions/handlers/refund-worker.ts";
import * as relay from "../../functions/handlers/relay.ts";
import * as webhooks from "../../functions/handlers/webhooks.ts";
import { createRuntime, type Handler, type Runtime } from "../../functions/handlers/wiring.ts";
import { type Environment, readConfig } from "../../functions/platform/config.ts";
import { beforeDeadline } from "../../functions/platform/time.ts";

const MODULES: Record<FunctionName, { create(runtime: Runtime): Handler<never, unknown> }> = {
  api,
  webhooks,
  operator,
  relay,
  "refund-worker": refundWorker,
  recovery,
  "fetch-reports": fetchReports,
  ingest,
  reconcile,
  migrate,
};

const STOP_PATIENCE_MS = 3_000;

export interface Lambdas {
  runtime: Runtime;
  invoke(name: FunctionName, event: unknown, timeoutMs?: number): Promise<unknown>;
  /** Tells the running invocations that their time is up, and gives them a moment to finish. */
  stop(): Promise<void>;
}

/** The real handlers in this process, on one pool. As on AWS, each sees only the settings that the topology gives it. */
export function startLambdas(environment: Environment): Lambdas {
  const runtime = createRuntime(readConfig(environment));
  const accesses = Object.values(functions).flatMap(({ uses }) => uses);
  const handlers = new Map(
    (Object.keys(functions) as FunctionName[]).map((name) => {
      const withheld = accesses.filter((access) => !functions[name].uses.includes(access));
      const config = readConfig({
        ...environment,
        ...Object.fromEntries(withheld.map((access) => [access, undefined])),
      });
      return [name, MODULES[name].create({ ...runtime, config })];
    }),
  );
  const running = new Set<unknown>();
  let isStopping = false;

  return {
    runtime,

    async invoke(name, event, timeoutMs = functions[name].timeoutSeconds * 1000) {
      const deadline = Date.now() + timeoutMs;
      const getRemainingTimeInMillis = (): number => (isStopping ? 0 : Math.max(0, deadline - Date.now()));
      const invocation = handlers.get(name)?.(
        event as never,
        { functionName: name, getRemainingTimeInMillis } as Context,
      );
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
      const finished = Promise.allSettled(running).then(runtime.db.close);
      await beforeDeadline(Date.now() + STOP_PATIENCE_MS, finished).catch(() => {});
      runtime.counters.close();
    },
  };
}
