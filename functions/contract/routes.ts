import type * as z from "zod";
import * as schemas from "./schemas.ts";

export interface Route {
  method: "GET" | "POST" | "PUT" | "PATCH";
  path: string;
  /** The JSON body; for a GET, the query string. */
  input: z.ZodType;
}

export const merchantRoutes = {
  createPayment: { method: "POST", path: "/v1/payments", input: schemas.paymentRequest },
  listPayments: { method: "GET", path: "/v1/payments", input: schemas.paymentFilter },
  getPayment: { method: "GET", path: "/v1/payments/{id}", input: schemas.nothing },
  createRefund: { method: "POST", path: "/v1/payments/{id}/refunds", input: schemas.refundRequest },
  listRefunds: { method: "GET", path: "/v1/refunds", input: schemas.refundFilter },
  getRefund: { method: "GET", path: "/v1/refunds/{id}", input: schemas.nothing },
  listDisputes: { method: "GET", path: "/v1/payments/{id}/disputes", input: schemas.nothing },
  listPaymentEvents: { method: "GET", path: "/v1/payments/{id}/events", input: schemas.numberedPage },
  listEvents: { method: "GET", path: "/v1/events", input: schemas.numberedPage },
} as const satisfies Record<string, Route>;

export const operatorRoutes = {
  putPspAccount: { method: "PUT", path: "/v1/ops/psp-accounts/{name}", input: schemas.pspAccountSettings },
  createMerchant: { method: "POST", path: "/v1/ops/merchants", input: schemas.merchantRequest },
  updateMerchant: { method: "PATCH", path: "/v1/ops/merchants/{id}", input: schemas.merchantChanges },
  createUpload: { method: "POST", path: "/v1/ops/uploads", input: schemas.uploadRequest },
  listFiles: { method: "GET", path: "/v1/ops/settlement-files", input: schemas.fileFilter },
  startReconciliation: { method: "POST", path: "/v1/ops/reconciliations", input: schemas.reconciliationRequest },
  getReconciliation: { method: "GET", path: "/v1/ops/reconciliations/{id}", input: schemas.nothing },
  listBreaks: { method: "GET", path: "/v1/ops/breaks", input: schemas.breakFilter },
  declareNotMoved: { method: "POST", path: "/v1/ops/breaks/{id}/declare-not-moved", input: schemas.declaration },
  listAuditEntries: { method: "GET", path: "/v1/ops/audit", input: schemas.numberedPage },
} as const satisfies Record<string, Route>;

export type MerchantRoutes = typeof merchantRoutes;
export type OperatorRoutes = typeof operatorRoutes;

export function routeKey({ method, path }: Route): string {
  return `${method} ${path}`;
}

/** Paths that match no route go to `api` too, so that they get a problem document. */
export const DEFAULT_ROUTE = "$default";

/** API Gateway's route keys, by the function that serves them. */
export const routeKeys: Record<"api" | "webhooks" | "operator", string[]> = {
  api: [...Object.values(merchantRoutes).map(routeKey), DEFAULT_ROUTE],
  webhooks: ["POST /v1/webhooks/{pspAccount}"],
  operator: Object.values(operatorRoutes).map(routeKey),
};
