import * as z from "zod";
import type { DisputeStatus } from "../../contract/resources.ts";
import type { DisputeState } from "../port.ts";
import { fromStripeAmount } from "./amounts.ts";
import { reference } from "./objects.ts";

export const dispute = z.object({
  id: reference,
  status: z.string(),
  amount: z.int().positive(),
  currency: z.string(),
  charge: reference,
  payment_intent: reference.nullish(),
  reason: z.string().nullish(),
  balance_transactions: z.array(z.object({ amount: z.int() })).default([]),
});

type Dispute = z.output<typeof dispute>;

export function disputeStateOf(found: Dispute, asOf: Date): DisputeState {
  return {
    pspReference: found.id,
    status: statusOf(found),
    reason: found.reason ?? null,
    asOf: asOf.toISOString(),
    ...fromStripeAmount(found.amount, found.currency),
  };
}

/** Stripe's list is open-ended. A status that we do not know counts as open, which blocks refunds. */
function statusOf({ status, balance_transactions: movements }: Dispute): DisputeStatus {
  switch (status) {
    case "won":
      return "WON";
    case "lost":
      return "LOST";
    case "warning_needs_response":
    case "warning_under_review":
      return "INQUIRY";
    case "warning_closed":
    case "prevented":
      // A dispute can be prevented by paying it.
      return movements.reduce((sum, { amount }) => sum + amount, 0) < 0 ? "LOST" : "CLOSED";
    default:
      return "OPEN";
  }
}
