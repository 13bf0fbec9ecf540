import { adviseAccounts } from "../access/checkout.ts";
import { crowded, keyProblem, Problem } from "../contract/errors.ts";
import type { paymentRoutes } from "../contract/merchant-api/payments.ts";
import type { Merchant, Payment } from "../contract/resources.ts";
import {
  found,
  type HttpResponse,
  idempotencyOf,
  json,
  jsonText,
  markIfReplayed,
  pathId,
  problemDocument,
  type Request,
  type RouteHandlers,
} from "../platform/http/index.ts";
import { onlyPage } from "../platform/paging.ts";
import type { Counters } from "../platform/throttling/counters.ts";
import type { CheckoutServices } from "../risk/visitors.ts";
import { type OperationRequest, type OperationResult, operate } from "./capture-cancel.ts";
import { createPayment, type PaymentResult } from "./create.ts";
import { findPayment, listPayments } from "./queries.ts";

export function servePayments(
  services: CheckoutServices,
  counters: Counters,
): RouteHandlers<typeof paymentRoutes, Merchant> {
  const { db } = services;

  function operation(kind: OperationRequest["kind"]) {
    return async ({ caller, input, event, budget }: Request<Merchant, object>): Promise<HttpResponse> => {
      const request = { ...input, kind, paymentId: pathId(event, "payment") } as OperationRequest;
      const result = await operate(services, caller, request, idempotencyOf(event, request), budget);
      return markIfReplayed(result.isReplay === true, operationResponse(result));
    };
  }

  return {
    createPayment: async ({ caller, input, event, budget }) =>
      paymentResponse(await createPayment(services, caller, input, idempotencyOf(event, input), budget)),
    listCheckoutAccounts: async ({ caller, input }) =>
      json(200, onlyPage(await adviseAccounts(services, counters, caller, input.currency))),
    getPayment: async ({ caller, event }) =>
      found("payment", await findPayment(db, caller.id, pathId(event, "payment"))),
    listPayments: async ({ caller, input }) => json(200, await listPayments(db, caller.id, input)),
    capturePayment: operation("CAPTURE"),
    cancelPayment: operation("CANCEL"),
    submitDetails: operation("DETAILS"),
  };
}

function paymentResponse(result: PaymentResult): HttpResponse {
  switch (result.outcome) {
    case "accepted":
      return markIfReplayed(!result.isFirst, jsonText(201, result.body));
    case "declined":
      return markIfReplayed(!result.isFirst, problemDocument(declined(JSON.parse(result.body))));
    case "undecided":
      return jsonText(202, result.body);
    case "not_received":
    case "no_permit":
      throw new Problem("psp_unavailable", "Nothing was charged. Repeat the same request, with the same key.");
    case "crowded":
      throw crowded();
    case "order_taken":
      throw orderTaken(JSON.parse(result.body));
    default:
      throw keyProblem(result.outcome);
  }
}

function operationResponse(result: OperationResult): HttpResponse {
  switch (result.outcome) {
    case "done":
    case "pending":
      return jsonText(result.outcome === "done" ? 200 : 202, result.body);
    case "declined":
      return problemDocument(declined(JSON.parse(result.body)));
    case "wrong_state":
      return problemDocument(inWrongState(JSON.parse(result.body)));
    case "above_hold": {
      const { status: paymentStatus, amount }: Payment = JSON.parse(result.body);
      throw new Problem("capture_exceeds_hold", `The payment is ${paymentStatus} for ${amount}.`, { paymentStatus });
    }
    case "not_received":
    case "no_permit":
      throw new Problem("psp_unavailable", "Nothing was changed. Repeat the same request, with the same key.");
    default:
      throw keyProblem(result.outcome);
  }
}

function orderTaken({ id: paymentId, orderHeldUntil }: Payment): Problem {
  const members = { paymentId, orderHeldUntil: orderHeldUntil ?? undefined };
  return new Problem("order_already_has_payment", "This order is paid, or may be.", members);
}

function declined({ id: paymentId, declineCode, pspDeclineCode }: Payment): Problem {
  const detail = "The payment failed. To try again, use a new key.";
  return new Problem("payment_declined", detail, { paymentId, declineCode, pspDeclineCode });
}

function inWrongState({ status: paymentStatus, pendingOperation, pspDeclineCode }: Payment): Problem {
  const pending = pendingOperation ? `, and a ${pendingOperation.toLowerCase()} is under way` : "";
  return new Problem("payment_in_wrong_state", `The payment is ${paymentStatus}${pending}.`, {
    paymentStatus,
    pendingOperation,
    pspDeclineCode,
  });
}
