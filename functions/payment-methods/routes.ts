import { notFound, Problem } from "../contract/errors.ts";
import type { paymentMethodRoutes } from "../contract/merchant-api/payment-methods.ts";
import type { Merchant, PaymentMethod } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import {
  type HttpResponse,
  idempotencyIfGiven,
  json,
  markIfReplayed,
  pathId,
  problemDocument,
  type Request,
  type RouteHandlers,
} from "../platform/http/index.ts";
import type { CheckoutServices } from "../risk/visitors.ts";
import { findMethod, listMethods, type StoredMethod } from "./queries.ts";
import { saveMethod } from "./save.ts";
import { settleMethod } from "./settle.ts";

export function servePaymentMethods(services: CheckoutServices): RouteHandlers<typeof paymentMethodRoutes, Merchant> {
  const { db } = services;

  async function methodIn({ caller, event }: Request<Merchant, unknown>): Promise<StoredMethod> {
    return (
      (await findMethod(db, caller.id, pathId(event, "payment method"))) ?? Promise.reject(notFound("payment method"))
    );
  }

  return {
    async savePaymentMethod({ caller, input, event, budget }) {
      const { method, isReplay } = await saveMethod(services, caller, input, idempotencyIfGiven(event, input), budget);
      return markIfReplayed(isReplay, responseTo(method, 201));
    },

    listPaymentMethods: async ({ caller, input }) => json(200, await listMethods(db, caller.id, input)),
    getPaymentMethod: async (request) => json(200, (await methodIn(request)).shown),

    async submitMethodDetails(request) {
      const { shown, work } = await methodIn(request);
      return responseTo(
        shown.status === "REQUIRES_ACTION" ? await settleMethod(services, work, request.budget, request.input) : shown,
        200,
      );
    },

    async removePaymentMethod(request) {
      const { shown } = await methodIn(request);
      await call(db, "remove_method", { id: shown.id, leaseMs: request.budget.getRemainingTimeInMillis() });
      return json(200, await settleMethod(services, (await methodIn(request)).work, request.budget));
    },
  };
}

function responseTo(method: PaymentMethod, success: number): HttpResponse {
  const { id: paymentMethodId, status, declineCode, pspDeclineCode } = method;
  if (status !== "FAILED") return json(status === "PROCESSING" ? 202 : success, method);
  const members = { paymentMethodId, declineCode, pspDeclineCode };
  return problemDocument(new Problem("payment_declined", "It was not saved. To try again, use a new key.", members));
}
