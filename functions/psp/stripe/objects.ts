import * as z from "zod";
import type { DeclineCode } from "../../contract/resources.ts";
import { pendingMsOf } from "../pending.ts";
import type { ChargeOutcome, MethodOutcome, RefundOutcome } from "../port.ts";
import { fromStripeAmount } from "./amounts.ts";
import { chargeDetails, methodDetails, paidWithOf } from "./methods.ts";

export const PAYMENT_ID_KEY = "cuadre_payment_id";
export const REFUND_ID_KEY = "cuadre_refund_id";
export const METHOD_ID_KEY = "cuadre_method_id";
export const PAYMENT_ID_COLUMN = `payment_metadata[${PAYMENT_ID_KEY}]`;
export const REFUND_ID_COLUMN = `refund_metadata[${REFUND_ID_KEY}]`;

export const metadata = z.record(z.string(), z.string()).nullish();
export const reference = z.string().min(1);

const positive = z.int().positive();

const lastError = z.object({ code: z.string().nullish(), decline_code: z.string().nullish() }).nullish();

// A voucher, or a request for a transfer, which the customer has days to pay.
const PAID_LATER = /_display_details$|^display_bank_transfer/;
const instructions = z
  .object({ hosted_voucher_url: z.string().nullish(), hosted_instructions_url: z.string().nullish() })
  .catch({});

const intent = z.object({
  id: reference,
  status: z.string(),
  client_secret: z.string().nullish(),
  next_action: z
    .looseObject({ type: z.string().default(""), redirect_to_url: z.object({ url: z.string().nullish() }).nullish() })
    .nullish(),
  metadata,
});

export const paymentIntent = intent.extend({
  amount_received: z.int(),
  amount_capturable: z.int().default(0),
  currency: z.string(),
  // Expanded in an answer, and only an id in a webhook.
  latest_charge: z
    .union([
      reference.transform((id) => ({ id, payment_method_details: undefined })),
      chargeDetails.extend({ id: reference }),
    ])
    .nullish(),
  payment_method: z.string().nullish().catch(null),
  setup_future_usage: z.string().nullish(),
  last_payment_error: lastError,
});

export const setupIntent = intent.extend({
  payment_method: z.union([reference.transform((id) => ({ id })), z.looseObject({ id: reference })]).nullish(),
  latest_attempt: z.object({ payment_method_details: methodDetails }).nullish().catch(null),
  last_setup_error: lastError,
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
  ["setup_intent_authentication_failure", "authentication_failed"],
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
  const { id: pspReference, status, latest_charge: charge } = intent;
  const [described, expiresAt] = [paidWithOf(charge ?? {}), charge?.payment_method_details?.expiresAt];
  const token = intent.setup_future_usage && intent.payment_method;
  const paidWith = token ? { token, ...described } : described;

  if (status === "succeeded") {
    const money = fromStripeAmount(positive.parse(intent.amount_received), intent.currency);
    return { kind: "succeeded", pspReference, chargeReference: charge?.id ?? null, paidWith, ...money };
  }
  if (status === "requires_capture") {
    return {
      kind: "authorized",
      pspReference,
      paidWith,
      expiresAt,
      isUndescribed: !described,
      ...fromStripeAmount(intent.amount_capturable, intent.currency),
    };
  }
  const outcome = unfinished(intent, intent.last_payment_error);
  return {
    ...outcome,
    paidWith: described,
    ...(outcome.kind === "pending" && { pendingMs: pendingMsOf(described?.type) }),
  };
}

export function methodOutcomeOf(intent: z.output<typeof setupIntent>): MethodOutcome {
  const { id: pspReference, status, payment_method: method } = intent;
  if (status !== "succeeded" || !method) return unfinished(intent, intent.last_setup_error);
  const attempt = intent.latest_attempt?.payment_method_details?.paidWith;
  const paidWith = attempt?.token ? attempt : { ...methodDetails.parse(method)?.paidWith, token: method.id };
  return { kind: "verified", pspReference, paidWith };
}

function unfinished(
  { id: pspReference, status, next_action: action, client_secret: clientSecret }: z.output<typeof intent>,
  error: z.output<typeof lastError>,
): ChargeOutcome & MethodOutcome {
  if (status === "requires_action") {
    const { hosted_voucher_url, hosted_instructions_url } = instructions.parse(action?.[action.type]);
    const page = PAID_LATER.test(action?.type ?? "") ? (hosted_voucher_url ?? hosted_instructions_url) : undefined;
    const url = page ?? action?.redirect_to_url?.url ?? null;
    const nextAction = { type: url ? "redirect" : "component", url, data: { clientSecret } } as const;
    return {
      kind: "action_required",
      pspReference,
      nextAction,
      pendingMs: page ? pendingMsOf(action?.type) : undefined,
    };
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
