import type * as z from "zod";
import { disputeRoutes } from "./disputes.ts";
import { endpointRoutes } from "./endpoints.ts";
import { externalRecordRoutes } from "./imports.ts";
import { orderRoutes } from "./orders.ts";
import { eventRoutes } from "./outbox.ts";
import { paymentMethodRoutes } from "./payment-methods.ts";
import { paymentRoutes } from "./payments.ts";
import { refundRoutes } from "./refunds.ts";

export const merchantRoutes = {
  ...paymentRoutes,
  ...refundRoutes,
  ...disputeRoutes,
  ...eventRoutes,
  ...orderRoutes,
  ...externalRecordRoutes,
  ...paymentMethodRoutes,
  ...endpointRoutes,
};

type MerchantRoutes = typeof merchantRoutes;

/** What a client sends to one of the merchant's routes. */
export type Input<Name extends keyof MerchantRoutes> = z.input<MerchantRoutes[Name]["input"]>;

/** It needs no key. */
export const HEALTH_ROUTE = "GET /health";
