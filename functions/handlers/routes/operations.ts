import { invalidField, notFound, Problem } from "../../contract/errors.ts";
import type { Payment } from "../../contract/resources.ts";
import type { MerchantRoutes } from "../../contract/routes.ts";
import type { Merchant } from "../../core/access/keys.ts";
import { type OperationRequest, type OperationResult, operate } from "../../core/payments/operate.ts";
import type { PspServices } from "../../core/psp-calls.ts";
import type { Request, RouteHandlers } from "../../platform/http/handler.ts";
import { idempotencyOf, pathId } from "../../platform/http/requests.ts";
import { type HttpResponse, jsonText, markIfReplayed, problemDocument } from "../../platform/http/responses.ts";
import { keyProblem } from "./idempotency.ts";
import { declined } from "./payments.ts";

type Routes = RouteHandlers<MerchantRoutes, Merchant, "capturePayment" | "cancelPayment" | "submitDetails">;

export function operationRoutes(services: PspServices): Routes {
  function route(kind: OperationRequest["kind"]) {
    return async ({ caller, input, event, budget }: Request<Merchant, object>): Promise<HttpResponse> => {
      const request = { ...input, kind, paymentId: pathId(event, "payment") } as OperationRequest;
      const result = await operate(services, caller, request, idempotencyOf(event, request), budget);
      return markIfReplayed("isReplay" in result && result.isReplay === true, respond(result));
    };
  }
  return { capturePayment: route("CAPTURE"), cancelPayment: route("CANCEL"), submitDetails: route("DETAILS") };
}

function respond(result: OperationResult): HttpResponse {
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
    case "breaker_open":
      throw new Problem("psp_unavailable", "Nothing was changed. Repeat the same request, with the same key.");
    case "payment_not_found":
      throw notFound("payment");
    case "inexpressible":
      throw invalidField(result.field, result.reason);
    default:
      throw keyProblem(result.outcome);
  }
}

function inWrongState({ status: paymentStatus, pendingOperation, pspDeclineCode }: Payment): Problem {
  const pending = pendingOperation ? `, and a ${pendingOperation.toLowerCase()} is under way` : "";
  return new Problem("payment_in_wrong_state", `The payment is ${paymentStatus}${pending}.`, {
    paymentStatus,
    pendingOperation,
    pspDeclineCode,
  });
}
