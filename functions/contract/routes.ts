import type * as z from "zod";
import { nothing, numberedPage } from "./fields.ts";
import { limits } from "./limits.ts";
import type { OperatorRole } from "./resources.ts";
import * as schemas from "./schemas.ts";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  /** The JSON body; for a GET, the query string. */
  input: z.ZodType;
  maxBytes?: number;
  /** The operators who may call it, besides an admin. */
  roles?: readonly OperatorRole[];
}

export const merchantRoutes = {
  createPayment: { method: "POST", path: "/v1/payments", input: schemas.paymentRequest },
  listPayments: { method: "GET", path: "/v1/payments", input: schemas.paymentFilter },
  getPayment: { method: "GET", path: "/v1/payments/{id}", input: nothing },
  capturePayment: { method: "POST", path: "/v1/payments/{id}/capture", input: schemas.captureRequest },
  cancelPayment: { method: "POST", path: "/v1/payments/{id}/cancel", input: nothing },
  submitDetails: { method: "POST", path: "/v1/payments/{id}/details", input: schemas.detailsRequest },
  createRefund: { method: "POST", path: "/v1/payments/{id}/refunds", input: schemas.refundRequest },
  listRefunds: { method: "GET", path: "/v1/refunds", input: schemas.refundFilter },
  getRefund: { method: "GET", path: "/v1/refunds/{id}", input: nothing },
  listDisputes: { method: "GET", path: "/v1/payments/{id}/disputes", input: nothing },
  listPaymentEvents: { method: "GET", path: "/v1/payments/{id}/events", input: numberedPage },
  listEvents: { method: "GET", path: "/v1/events", input: numberedPage },
  reportOrder: { method: "PUT", path: "/v1/orders/{orderId}", input: schemas.orderReport },
  reportOrders: { method: "PUT", path: "/v1/orders", input: schemas.orderReports, maxBytes: limits.bulkBytes },
} as const satisfies Record<string, Route>;

export type MerchantRoutes = typeof merchantRoutes;

export function routeKey({ method, path }: Route): string {
  return `${method} ${path}`;
}

/** What a client sends to one of the merchant's routes. */
export type Input<Name extends keyof MerchantRoutes> = z.input<MerchantRoutes[Name]["input"]>;
