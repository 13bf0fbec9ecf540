import * as z from "zod";
import type { DeclineCode } from "../../contract/resources.ts";
import type { ChargeOutcome, RefundOutcome } from "../port.ts";
import { fromStripeAmount } from "./amounts.ts";

export const PAYMENT_ID_KEY = "cuadre_payment_id";
export const REFUND_ID_KEY = "cuadre_refund_id";
export const PAYMENT_ID_COLUMN = `payment_metadata[${PAYMENT_ID_KEY}]`;
export const REFUND_ID_COLUMN = `refund_metadata[${REFUND_ID_KEY}]`;

export const metadata = z.record(z.string(), z.string()).nullish();
export const reference = z.string().min(1);

const positive = z.int().positive();

export const paymentIntent = z.object({
  id: reference,
  status: z.string(),
  amount_received: z.int(),
  amount_capturable: z.int().default(0),
  client_secret: z.string().nullish(),
  next_action: z.object({ redirect_to_url: z.object({ url: z.string().nullish() }).nullish() }).nullish(),
  currency: z.string(),
  latest_charge: reference.nullish(),
  last_payment_error: z.object({ code: z.string().nullish(), decline_code: z.string().nullish() }).nullish(),
  metadata,
});

export const refund = z.object({
  id: reference,
  status: z.string().nullable(),
  amount: positive,
  currency: z.string(),
  payment_intent: reference.nullish(),
  charge: reference.nullish(),
  reason: z.string().nullish(),
  failure_reason: z.string().nullish(),
  metadata,
});

const DECLINE_CODES = new Map<string | null, DeclineCode>([
  ["insufficient_funds", "insufficient_funds"],
  ["expired_card", "expired_card"],
  ["incorrect_cvc", "incorrect_card_details"],
  ["incorrect_number", "incorrect_card_details"],
  ["incorrect_zip", "incorrect_card_details"],
  ["invalid_cvc", "incorrect_card_details"],
  ["authentication_required", "authentication_required"],
  ["payment_intent_authentication_failure", "authentication_failed"],
  ["processing_error", "processing_error"],
  ["resource_missing", "invalid_source"],
  ["token_already_used", "invalid_source"],
  ["amount_too_small", "amount_not_accepted"],
  ["amount_too_large", "amount_not_accepted"],
]);

export function declineCodeOf(pspCode: string | null, otherwise: DeclineCode): DeclineCode {
  return DECLINE_CODES.get(pspCode) ?? otherwise;
}

export function chargeOutcomeOf(intent: z.output<typeof paymentIntent>): ChargeOutcome {
  const { id: pspReference, status, last_payment_error: error } = intent;

  if (status === "succeeded") {
    const money = fromStripeAmount(positive.parse(intent.amount_received), intent.currency);
    return { kind: "succeeded", pspReference, chargeReference: intent.latest_charge ?? null, ...money };
  }
  if (status === "requires_capture") {
    return { kind: "authorized", pspReference, ...fromStripeAmount(intent.amount_capturable, intent.currency) };
  }
  if (status === "requires_action") {
    const url = intent.next_action?.redirect_to_url?.url ?? null;
    const data = { clientSecret: intent.client_secret };
    return { kind: "action_required", pspReference, nextAction: { type: url ? "redirect" : "component", url, data } };
  }
  if (status === "canceled") return { kind: "cancelled", pspReference };
  if (status === "requires_payment_method" && error) {
    const pspCode = error.decline_code ?? error.code ?? status;
    const declineCode = declineCodeOf(pspCode, "card_declined");
    return { kind: "declined", pspReference, pspCode, declineCode, canBeTriedAgain: true };
  }
  return { kind: "pending", pspReference };
}

export function refundOutcomeOf({
  id,
  status,
  amount,
  currency,
  failure_reason,
}: z.output<typeof refund>): RefundOutcome {
  const hasFailed = status === "failed" || status === "canceled";
  return {
    kind: hasFailed ? "failed" : status === "succeeded" ? "succeeded" : "pending",
    pspReference: id,
    pspCode: hasFailed ? (failure_reason ?? status) : null,
    ...fromStripeAmount(amount, currency),
  };
}
