import { slug } from "../contract/fields.ts";
import type { reviewRoutes } from "../contract/operator-api/risk.ts";
import type { Operator } from "../contract/resources.ts";
import { type HttpResponse, json, pathId, type Request, type RouteHandlers } from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import type { PspServices } from "../psp/calls.ts";
import { type Decision, decideReview, listReviews, listRulePayments } from "./reviews.ts";

export function serveReviews(services: PspServices): RouteHandlers<typeof reviewRoutes, Operator> {
  const { db } = services;

  function deciding(decision: Decision["decision"]) {
    return async ({ caller, input, event, budget }: Request<Operator, { reason: string }>): Promise<HttpResponse> => {
      const decided = { id: pathId(event, "payment"), operator: caller.name, decision, ...input };
      const payment = await decideReview(services, decided, budget);
      return json(payment.pendingOperation ? 202 : 200, payment);
    };
  }

  return {
    listRulePayments: async ({ input, event }) =>
      json(200, onlyPage(await listRulePayments(db, pathId(event, "merchant", "id", slug), input.rule))),
    listReviews: async ({ input }) => json(200, await listReviews(db, input)),
    approvePayment: deciding("approved"),
    rejectPayment: deciding("rejected"),
  };
}
