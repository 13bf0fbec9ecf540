import middy from "@middy/core";
import type { Context } from "aws-lambda";
import type * as z from "zod";
import { invalidField, notFound, Problem } from "../../contract/errors.ts";
import { type Route, routeKey } from "../../contract/route.ts";
import type { Log } from "../log.ts";
import type { Budget } from "../time.ts";
import { problemDocuments, requestLog } from "./middleware.ts";
import { bearerToken, type HttpEvent, jsonBody, validate } from "./requests.ts";
import type { HttpResponse } from "./responses.ts";

export type HttpHandler = (event: HttpEvent, context: Context) => Promise<HttpResponse>;

export interface Request<Caller, Input> {
  caller: Caller;
  input: Input;
  event: HttpEvent;
  budget: Budget;
}

export type RouteHandlers<Table extends Record<string, Route>, Caller> = {
  [Name in keyof Table]: (request: Request<Caller, z.output<Table[Name]["input"]>>) => Promise<HttpResponse>;
};

export function httpHandler(log: Log, serve: HttpHandler): HttpHandler {
  return middy<HttpEvent, HttpResponse>({ timeoutEarlyInMillis: 0 })
    .use(requestLog(log))
    .use(problemDocuments(log))
    .handler(serve);
}

/** Finds the route, then the caller, then validates the input. A route's handler sees only what passed all three. */
export function router<Table extends Record<string, Route>, Caller>(
  table: Table,
  authenticate: (token: string, route: Route) => Promise<Caller | undefined>,
  handlers: RouteHandlers<Table, Caller>,
): HttpHandler {
  const routes = new Map(Object.entries(table).map(([name, route]) => [routeKey(route), { name, ...route }]));

  return async (event, budget) => {
    const route = routes.get(event.routeKey);
    if (!route) throw notFound("route");

    const caller = await authenticate(bearerToken(event), route);
    if (!caller) throw new Problem("unauthorized", "Send a valid key as `Authorization: Bearer <key>`.");

    // `DELETE /operators/ana?maria` must not remove ana.
    if (route.method !== "GET" && route.path.endsWith("}") && event.rawQueryString) {
      throw invalidField("path", "must not hold a question mark");
    }
    const input = validate(
      route.input,
      route.method === "GET" ? (event.queryStringParameters ?? {}) : jsonBody(event, route.maxBytes),
    );
    return handlers[route.name as keyof Table]({ caller, input: input as never, event, budget });
  };
}
