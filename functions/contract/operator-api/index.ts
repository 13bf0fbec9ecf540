import { accessRoutes } from "./access.ts";
import { bankRoutes } from "./banks.ts";
import { breakRoutes } from "./breaks.ts";
import { closingRoutes } from "./closing.ts";
import { disputeQueueRoutes } from "./disputes.ts";
import { endpointSupportRoutes } from "./endpoints.ts";
import { importRoutes } from "./imports.ts";
import { ledgerRoutes } from "./ledger.ts";
import { deliveryRoutes } from "./outbox.ts";
import { reconciliationRoutes } from "./reconciliation.ts";
import { supportRefundRoutes } from "./refunds.ts";
import { reportingRoutes } from "./reporting.ts";
import { retentionRoutes } from "./retention.ts";
import { reviewRoutes, riskRoutes } from "./risk.ts";
import { settlementRoutes } from "./settlements.ts";

export const operatorRoutes = {
  ...accessRoutes,
  ...importRoutes,
  ...settlementRoutes,
  ...reconciliationRoutes,
  ...breakRoutes,
  ...reportingRoutes,
  ...supportRefundRoutes,
  ...deliveryRoutes,
  ...ledgerRoutes,
  ...bankRoutes,
  ...closingRoutes,
  ...disputeQueueRoutes,
  ...endpointSupportRoutes,
  ...riskRoutes,
  ...reviewRoutes,
  ...retentionRoutes,
};

export type OperatorRoutes = typeof operatorRoutes;
