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
  livemode: z.boolean().default(true),
  evidence_details: z.object({ due_by: z.int().nullish() }).nullish().catch(null),
  balance_transactions: z.array(z.object({ amount: z.int() })).default([]),
});

type Dispute = z.output<typeof dispute>;

const EXPLANATIONS = new Map<unknown, string>([
  ["bank_cannot_process", "The customer's bank could not process the payment."],
  ["check_returned", "The customer's check was returned."],
  ["credit_not_processed", "The customer says that a refund is owed and has not come."],
  ["customer_initiated", "The customer asked their bank to take the payment back."],
  ["debit_not_authorized", "The customer says that they did not allow the debit."],
  ["duplicate", "The customer says that they were charged twice."],
  ["fraudulent", "The cardholder says that they did not make the payment."],
  ["general", "The bank gives no particular reason."],
  ["incorrect_account_details", "The account's details were wrong."],
  ["insufficient_funds", "The account did not hold enough."],
  ["noncompliant", "The bank says that the payment broke the card network's rules."],
  ["product_not_received", "The customer says that the goods or service did not come."],
  ["product_unacceptable", "The customer says that the goods or service were faulty, or not as described."],
  ["subscription_canceled", "The customer says that they had cancelled the subscription."],
  ["unrecognized", "The customer does not recognise the payment."],
]);

export function disputeStateOf(found: Dispute, asOf: Date): DisputeState {
  // Zero says that the bank allows no response.
  const dueBy = found.evidence_details?.due_by;
  return {
    explanation: EXPLANATIONS.get(found.reason),
    url: `https://dashboard.stripe.com/${found.livemode ? "" : "test/"}disputes/${encodeURIComponent(found.id)}`,
    respondBy: dueBy ? new Date(dueBy * 1000).toISOString() : undefined,
    isAnswered: dueBy === 0 || !found.status.endsWith("needs_response"),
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
