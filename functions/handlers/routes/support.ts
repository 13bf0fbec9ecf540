import { notFound } from "../../contract/errors.ts";
import type { OperatorRoutes } from "../../contract/operator-routes.ts";
import type { Operator } from "../../core/access/keys.ts";
import { findPaymentStory, merchantOfPayment, searchPayments } from "../../core/payments/stories.ts";
import type { PspServices } from "../../core/psp-calls.ts";
import { requestRefund } from "../../core/refunds/request-refund.ts";
import type { RouteHandlers } from "../../platform/http/handler.ts";
import { idempotencyOf, pathId } from "../../platform/http/requests.ts";
import { found, json } from "../../platform/http/responses.ts";
import { onlyPage } from "../../platform/paging.ts";
import { refundResponse } from "./refunds.ts";

type Routes = RouteHandlers<OperatorRoutes, Operator, "searchPayments" | "getPaymentStory" | "refundPayment">;

export function supportRoutes(services: PspServices): Routes {
  const { db } = services;
  return {
    searchPayments: async ({ input }) => json(200, onlyPage(await searchPayments(db, input.q))),
    getPaymentStory: async ({ event }) => found("payment", await findPaymentStory(db, pathId(event, "payment"))),

    async refundPayment({ caller, input, event }) {
      const request = { ...input, paymentId: pathId(event, "payment") };
      const idempotency = idempotencyOf(event, request);
      const id = await merchantOfPayment(db, request.paymentId);
      if (!id) throw notFound("payment");
      return refundResponse(await requestRefund(services, { id }, request, idempotency, caller.name));
    },
  };
}
