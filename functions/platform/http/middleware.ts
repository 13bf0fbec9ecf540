import type { MiddlewareObj } from "@middy/core";
import type { Context } from "aws-lambda";
import { Problem, problems } from "../../contract/errors.ts";
import { addLogFields, describe, type Log } from "../log.ts";
import type { HttpEvent } from "./requests.ts";
import { type HttpResponse, problemDocument } from "./responses.ts";

type Middleware = MiddlewareObj<HttpEvent, HttpResponse, Error, Context, { startedAt?: number }>;

const PAYMENT_IN_PATH = /(?<=\/payments\/)[\da-f-]{36}(?=\/|$)/;

/** One line for each request, with no header, body or query. */
export function requestLog(log: Log): Middleware {
  const logAnswer: Middleware["after"] = ({ response, internal }) =>
    log.info("Request answered", { status: response?.statusCode, durationMs: Date.now() - Number(internal.startedAt) });
  return {
    before({ event: { routeKey: route, rawPath, requestContext }, internal }) {
      addLogFields({ requestId: requestContext.requestId, route, paymentId: PAYMENT_IN_PATH.exec(rawPath)?.[0] });
      internal.startedAt = Date.now();
    },
    after: logAnswer,
    onError: logAnswer,
  };
}

/** Whatever is thrown leaves as a problem document. */
export function problemDocuments(log: Log): Middleware {
  return {
    onError(request) {
      const { error } = request;
      const problem =
        error instanceof Problem ? error : new Problem("internal_error", "Repeat the same request, with the same key.");
      addLogFields({ problem: problem.code });
      // In a sale that the PSP throttles, most requests end so, and each has its line already.
      if (problems[problem.code].status >= 500 && problem.code !== "psp_unavailable")
        log.error("Request failed", describe(error));
      request.response = problemDocument(problem);
    },
  };
}
