import type * as z from "zod";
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
  getPayment: { method: "GET", path: "/v1/payments/{id}", input: schemas.nothing },
  capturePayment: { method: "POST", path: "/v1/payments/{id}/capture", input: schemas.captureRequest },
  cancelPayment: { method: "POST", path: "/v1/payments/{id}/cancel", input: schemas.nothing },
  submitDetails: { method: "POST", path: "/v1/payments/{id}/details", input: schemas.detailsRequest },
  createRefund: { method: "POST", path: "/v1/payments/{id}/refunds", input: schemas.refundRequest },
  listRefunds: { method: "GET", path: "/v1/refunds", input: schemas.refundFilter },
  getRefund: { method: "GET", path: "/v1/refunds/{id}", input: schemas.nothing },
  listDisputes: { method: "GET", path: "/v1/payments/{id}/disputes", input: schemas.nothing },
  listPaymentEvents: { method: "GET", path: "/v1/payments/{id}/events", input: schemas.numberedPage },
  listEvents: { method: "GET", path: "/v1/events", input: schemas.numberedPage },
  reportOrder: { method: "PUT", path: "/v1/orders/{orderId}", input: schemas.orderReport },
  reportOrders: { method: "PUT", path: "/v1/orders", input: schemas.orderReports, maxBytes: limits.bulkBytes },
} as const satisfies Record<string, Route>;

const ADMIN = [] as const;
const SUPPORT = ["support"] as const;
const FINANCE = ["finance"] as const;
const STAFF = ["support", "finance"] as const;
const ANYONE = ["viewer", ...STAFF] as const;

function ops<Input extends z.ZodType>(
  method: Route["method"],
  path: string,
  roles: readonly OperatorRole[],
  input: Input,
): Route & { input: Input } {
  return { method, path: `/v1/ops${path}`, roles, input };
}

export const operatorRoutes = {
  createOperator: ops("POST", "/operators", ADMIN, schemas.operatorRequest),
  listOperators: ops("GET", "/operators", ANYONE, schemas.nothing),
  removeOperator: ops("DELETE", "/operators/{name}", ADMIN, schemas.nothing),
  listPspAccounts: ops("GET", "/psp-accounts", ANYONE, schemas.nothing),
  putPspAccount: ops("PUT", "/psp-accounts/{name}", ADMIN, schemas.pspAccountSettings),
  createMerchant: ops("POST", "/merchants", ADMIN, schemas.merchantRequest),
  updateMerchant: ops("PATCH", "/merchants/{id}", ADMIN, schemas.merchantChanges),
  listMerchants: ops("GET", "/merchants", ANYONE, schemas.nothing),
  listMerchantKeys: ops("GET", "/merchants/{id}/keys", ANYONE, schemas.nothing),
  createMerchantKey: ops("POST", "/merchants/{id}/keys", ADMIN, schemas.keyRequest),
  revokeMerchantKey: ops("DELETE", "/merchants/{id}/keys/{keyId}", ADMIN, schemas.nothing),
  importRecords: {
    ...ops("POST", "/merchants/{id}/imports", ADMIN, schemas.importRequest),
    maxBytes: limits.bulkBytes,
  },

  createUpload: ops("POST", "/uploads", FINANCE, schemas.uploadRequest),
  listFiles: ops("GET", "/settlement-files", ANYONE, schemas.fileFilter),
  listReportFetches: ops("GET", "/report-fetches", ANYONE, schemas.numberedPage),
  startReconciliation: ops("POST", "/reconciliations", STAFF, schemas.reconciliationRequest),
  getReconciliation: ops("GET", "/reconciliations/{id}", ANYONE, schemas.nothing),

  listBreaks: ops("GET", "/breaks", ANYONE, schemas.breakFilter),
  getBreak: ops("GET", "/breaks/{id}", ANYONE, schemas.nothing),
  assignBreak: ops("POST", "/breaks/{id}/assign", STAFF, schemas.assignment),
  noteBreak: ops("POST", "/breaks/{id}/notes", STAFF, schemas.note),
  refundBreak: ops("POST", "/breaks/{id}/refund", SUPPORT, schemas.nothing),
  replayBreak: ops("POST", "/breaks/{id}/replay", SUPPORT, schemas.nothing),
  resolveBreak: ops("POST", "/breaks/{id}/resolve", FINANCE, schemas.explanation),
  writeOffBreak: ops("POST", "/breaks/{id}/write-off", FINANCE, schemas.explanation),
  declareNotMoved: ops("POST", "/breaks/{id}/declare-not-moved", FINANCE, schemas.explanation),
  listAuditEntries: ops("GET", "/audit", ANYONE, schemas.numberedPage),

  getSelf: ops("GET", "/me", ANYONE, schemas.nothing),
  getActivity: ops("GET", "/activity", ANYONE, schemas.activityFilter),
  getHealth: ops("GET", "/health", ANYONE, schemas.nothing),
  searchPayments: ops("GET", "/payments", ANYONE, schemas.paymentSearch),
  getPaymentStory: ops("GET", "/payments/{id}", ANYONE, schemas.nothing),
  refundPayment: ops("POST", "/payments/{id}/refunds", SUPPORT, schemas.refundRequest),

  replayPayment: ops("POST", "/payments/{id}/replay", SUPPORT, schemas.nothing),
  replayPeriod: ops("POST", "/replays", SUPPORT, schemas.replayRequest),
  listDeadLetters: ops("GET", "/dead-letters", ANYONE, schemas.nothing),
  redriveDeadLetters: ops("POST", "/dead-letters/{queue}/redrive", SUPPORT, schemas.nothing),

  putBooks: ops("PUT", "/books", FINANCE, schemas.booksSettings),
  getBalances: ops("GET", "/balances", ANYONE, schemas.balanceFilter),
  getJournal: ops("GET", "/journal", ANYONE, schemas.journalFilter),
  listBatches: ops("GET", "/batches", ANYONE, schemas.batchFilter),
  listUnsettled: ops("GET", "/unsettled", ANYONE, schemas.unsettledFilter),
};

export type MerchantRoutes = typeof merchantRoutes;
export type OperatorRoutes = typeof operatorRoutes;

export function routeKey({ method, path }: Route): string {
  return `${method} ${path}`;
}

/** Paths that match no route go to `api` too, so that they get a problem document. */
export const DEFAULT_ROUTE = "$default";

/** The console's own files, which hold no data and need no key. */
export const consoleRouteKeys = ["GET /console", "GET /console/{file}"];

/** API Gateway's route keys, by the function that serves them. */
export const routeKeys: Record<"api" | "webhooks" | "operator", string[]> = {
  api: [...Object.values(merchantRoutes).map(routeKey), DEFAULT_ROUTE],
  webhooks: ["POST /v1/webhooks/{pspAccount}"],
  operator: [...Object.values(operatorRoutes).map(routeKey), ...consoleRouteKeys],
};

/** What a client sends to one of the merchant's routes. */
export type Input<Name extends keyof MerchantRoutes> = z.input<MerchantRoutes[Name]["input"]>;
