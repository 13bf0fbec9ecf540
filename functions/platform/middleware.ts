import middy, { type MiddlewareObj, type MiddyfiedHandler } from "@middy/core";
import type { Context } from "aws-lambda";
import { type Config, readConfig } from "./config.ts";
import { addLogFields, beginLogScope, createLog, describe, type Log } from "./log.ts";

export type Handler<Event, Result> = (event: Event, context: Context) => Promise<Result>;

/**
 * Each line that an invocation logs names it, and the last says if its time ran out. Middy must not answer then: Lambda would
 * freeze the work, and a later invocation would wake it after its lease has ended.
 */
export function logged<Event, Result>(
  handler: Handler<Event, Result>,
  log: () => Log,
): MiddyfiedHandler<Event, Result> {
  function timeoutEarlyResponse(): Promise<never> {
    log().error("The invocation is out of time");
    return new Promise(() => {});
  }
  return middy<Event, Result>({ requestStart: beginLogScope, timeoutEarlyInMillis: 100, timeoutEarlyResponse })
    .before(({ context }) => addLogFields({ function: context.functionName, invocationId: context.awsRequestId }))
    .handler(handler);
}

/** Lambda logs every field of what is thrown. */
export const bareErrors: MiddlewareObj = {
  onError(request) {
    request.error = new Error(describe(request.error).failure);
  },
};

/** What Lambda calls. It wires the handler on first use, and tries again if that fails. */
export function entryPoint<Event, Result>(create: (config: Config) => Handler<Event, Result>): Handler<Event, Result> {
  let handler: Handler<Event, Result> | undefined;
  const wired: Handler<Event, Result> = (event, context) => {
    handler ??= create(readConfig());
    return handler(event, context);
  };
  return logged(wired, () => createLog(readConfig())).use(bareErrors);
}
