import * as z from "zod";
import type { DeclineCode } from "../../contract/resources.ts";
import type { ChargeOutcome } from "../port.ts";
import { adyenAmount, fromAdyenAmount } from "./amounts.ts";

export const reference = z.string().min(1).max(255);

const paymentResult = z.object({
  resultCode: z.string(),
  pspReference: reference.optional(),
  merchantReference: z.string().optional(),
  amount: adyenAmount.optional(),
  refusalReason: z.string().optional(),
  action: z.looseObject({ type: z.string(), method: z.string().optional(), url: z.string().optional() }).optional(),
});

// By Adyen's refusal reason, which a webhook has too.
const DECLINE_CODES = new Map<string | undefined, DeclineCode>([
  ["Not enough balance", "insufficient_funds"],
  ["Expired Card", "expired_card"],
  ["CVC Declined", "incorrect_card_details"],
  ["Invalid Card Number", "incorrect_card_details"],
  ["AVS Declined", "incorrect_card_details"],
  ["Authentication required", "authentication_required"],
  ["3D Not Authenticated", "authentication_failed"],
  ["Acquirer Error", "processing_error"],
  ["Issuer Unavailable", "processing_error"],
  ["Invalid Amount", "amount_not_accepted"],
]);

export function declined(pspReference: string | undefined, reason: string | undefined): ChargeOutcome {
  const declineCode = DECLINE_CODES.get(reason) ?? "card_declined";
  return { kind: "declined", declineCode, pspCode: reason || null, pspReference: pspReference ?? null };
}

/** Reads an answer of /payments or /payments/details. A decline is an HTTP 200 like any other. */
export function chargeOutcomeOf(answer: unknown, paymentId: string, mustNamePayment = false): ChargeOutcome {
  const { resultCode, pspReference, merchantReference, amount, refusalReason, action } = paymentResult.parse(answer);

  // The details come from a browser, and may be those of another payment.
  const isOurs = merchantReference ? merchantReference === paymentId : !mustNamePayment || action;
  if (!isOurs) return { kind: "unknown", cause: "the answer does not name this payment" };

  if (action) {
    const url = action.type === "redirect" && action.method !== "POST" ? (action.url ?? null) : null;
    const nextAction = { type: url ? "redirect" : "component", url, data: action } as const;
    return { kind: "action_required", pspReference: pspReference ?? null, nextAction };
  }
  if (["Refused", "Error", "Cancelled"].includes(resultCode))
    return declined(pspReference, refusalReason ?? resultCode);
  if (resultCode === "Authorised" && pspReference && amount) {
    return { kind: "authorized", pspReference, isCapturedUnlessHeld: true, ...fromAdyenAmount(amount) };
  }
  // With no amount to check, even an authorisation waits for its webhook.
  return pspReference ? { kind: "pending", pspReference } : { kind: "unknown", cause: resultCode };
}
