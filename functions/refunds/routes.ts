import { keyProblem, notFound, Problem, withoutCredentials } from "../contract/errors.ts";
import type { refundRoutes } from "../contract/merchant-api/refunds.ts";
import type { supportRefundRoutes } from "../contract/operator-api/refunds.ts";
import type { Merchant, Operator, Payment } from "../contract/resources.ts";
import { merchantOfPayment } from "../payments/queries.ts";
import { callSet } from "../platform/calls.ts";
import {
  found,
  type HttpResponse,
  idempotencyOf,
  json,
  jsonText,
  markIfReplayed,
  pathId,
  type RouteHandlers,
} from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import type { PspServices } from "../psp/calls.ts";
import { findRefund, listRefunds } from "./queries.ts";
import { type RefundResult, requestRefund } from "./request.ts";

export function serveRefunds(services: PspServices): RouteHandlers<typeof refundRoutes, Merchant> {
  const { db } = services;
  return {
    async createRefund({ caller, input, event }) {
      const request = { ...input, paymentId: pathId(event, "payment") };
      return refundResponse(await requestRefund(services, caller.id, request, idempotencyOf(event, request)));
    },
    getRefund: async ({ caller, event }) => found("refund", await findRefund(db, caller.id, pathId(event, "refund"))),
    listRefunds: async ({ caller, input }) => json(200, await listRefunds(db, caller.id, input)),
  };
}

export function serveSupportRefunds(services: PspServices): RouteHandlers<typeof supportRefundRoutes, Operator> {
  return {
    async refundPayment({ caller, input, event }) {
      const request = { ...input, paymentId: pathId(event, "payment") };
      const idempotency = idempotencyOf(event, request);
      const id = await merchantOfPayment(services.db, request.paymentId);
      if (!id) throw notFound("payment");
      return refundResponse(await requestRefund(services, id, request, idempotency, caller.name));
    },

    async findOwnRefund({ caller, input, event }) {
      const asked = { paymentId: pathId(event, "payment"), operator: caller.name, key: input.idempotencyKey };
      return json(200, onlyPage(await callSet(services.db, "find_own_refund", asked)));
    },
  };
}

function refundResponse(result: RefundResult): HttpResponse {
  switch (result.outcome) {
    case "accepted":
    case "replayed":
      return markIfReplayed(result.outcome === "replayed", jsonText(202, result.body));
    case "disputed":
      throw new Problem("payment_not_refundable", "The payment has an open dispute.");
    case "no_credentials":
      throw withoutCredentials();
    case "not_captured": {
      const { status }: Payment = JSON.parse(result.body);
      throw new Problem("payment_not_refundable", `The payment is ${status}, with nothing captured.`);
    }
    case "exceeds_remaining": {
      const { capturedAmount, refundedAmount, disputedAmount }: Payment = JSON.parse(result.body);
      const remainingAmount = Math.max(0, capturedAmount - refundedAmount - disputedAmount);
      throw new Problem("refund_exceeds_remaining", `${remainingAmount} is left to refund.`, { remainingAmount });
    }
    default:
      throw keyProblem(result.outcome);
  }
}
