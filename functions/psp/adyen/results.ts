import * as z from "zod";
import type { Money } from "../../contract/money.ts";
import type { DeclineCode } from "../../contract/resources.ts";
import { pendingMsOf } from "../pending.ts";
import type { ChargeOutcome, MethodOutcome, Operation } from "../port.ts";
import { anyText } from "../unapplied.ts";
import { adyenAmount, fromAdyenAmount } from "./amounts.ts";
import { paidWithOf } from "./methods.ts";

export const reference = z.string().min(1).max(255);

const paymentResult = z.object({
  resultCode: z.string(),
  pspReference: reference.optional(),
  merchantReference: z.string().optional(),
  amount: adyenAmount.optional(),
  refusalReason: z.string().optional(),
  paymentMethod: z.object({ brand: anyText, type: anyText }).optional().catch(undefined),
  additionalData: z.record(z.string(), anyText).optional().catch(undefined),
  action: z.looseObject({ type: z.string(), method: z.string().optional(), url: z.string().optional() }).optional(),
});

// Adyen authorises no card more than 12 hours after its authentication began. The rest is for one that is under way.
const CARD_ACTION_LIFETIME_MS = (12 * 60 + 10) * 60_000;

const PAID_LATER = ["voucher", "bankTransfer"];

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

type Result = z.output<typeof paymentResult>;
/** `brand` is the method that was asked for, as far as we know. */
type Asked = Money & Pick<Operation, "paymentId" | "brand">;

const NOT_OURS: ChargeOutcome = { kind: "unknown", cause: "the answer does not name this payment", isHealthy: true };

export function outcomeOfPayment(answer: unknown, asked: Asked): ChargeOutcome {
  const result = paymentResult.parse(answer);
  return (result.merchantReference ?? asked.paymentId) === asked.paymentId ? outcomeOf(result, asked) : NOT_OURS;
}

/**
 * The details come from a browser, and may be another payment's. So a result counts only if the answer names this
 * payment, by our reference or by Adyen's. Any other answer gives at most its action, and the webhook tells the rest.
 */
export function outcomeOfDetails(answer: unknown, asked: Asked & Pick<Operation, "pspReference">): ChargeOutcome {
  const result = paymentResult.parse(answer);
  if (result.pspReference === asked.pspReference) result.merchantReference ??= asked.paymentId;
  if (result.merchantReference === asked.paymentId) return outcomeOf(result, asked);
  return result.action && !result.merchantReference
    ? outcomeOf({ ...result, pspReference: undefined }, asked)
    : NOT_OURS;
}

/** A decline is an HTTP 200 like any other. */
function outcomeOf(result: Result, asked: Asked): ChargeOutcome {
  const { paymentMethod, additionalData, action } = result;
  const method = paymentMethod?.brand ?? paymentMethod?.type ?? anyText.parse(action?.paymentMethodType) ?? asked.brand;
  const outcome = decisionOf(result, asked);
  const takesDays = outcome.kind === "pending" || PAID_LATER.includes(action?.type ?? "");
  const paidWith = paidWithOf(method, additionalData);
  return {
    ...outcome,
    paidWith,
    isUndescribed: !paidWith?.signals,
    pendingMs: takesDays ? pendingMsOf(method) : undefined,
  };
}

/** A card is saved by an authorisation of nothing. */
export function asMethodOutcome(outcome: ChargeOutcome): MethodOutcome {
  if (outcome.kind !== "authorized") return outcome as MethodOutcome;
  return { kind: "verified", pspReference: outcome.pspReference, paidWith: outcome.paidWith ?? {} };
}

function decisionOf({ resultCode, pspReference, amount, refusalReason, action }: Result, asked: Money): ChargeOutcome {
  if (action) {
    const url = action.type === "redirect" && action.method !== "POST" ? (action.url ?? null) : null;
    const nextAction = { type: url ? "redirect" : "component", url, data: action } as const;
    const isCard = action.type === "threeDS2" || action.paymentMethodType === "scheme";
    const lifetimeMs = isCard ? CARD_ACTION_LIFETIME_MS : undefined;
    return { kind: "action_required", pspReference: pspReference ?? null, nextAction, lifetimeMs };
  }
  if (["Refused", "Error", "Cancelled"].includes(resultCode))
    return declined(pspReference, refusalReason ?? resultCode);
  if (resultCode === "Authorised" && pspReference) {
    // Less than was asked for has a code of its own.
    const money = amount && asked.amount ? fromAdyenAmount(amount) : { amount: asked.amount, currency: asked.currency };
    return { kind: "authorized", pspReference, isCapturedUnlessHeld: true, ...money };
  }
  return pspReference ? { kind: "pending", pspReference } : { kind: "unknown", cause: resultCode };
}
