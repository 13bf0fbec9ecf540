import middy, { type MiddlewareObj, type MiddyfiedHandler } from "@middy/core";
import type { Context } from "aws-lambda";
import { addLogFields, beginLogScope, describe, type Log } from "./log.ts";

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
