import { randomBytes } from "node:crypto";
import type { Stripe } from "stripe";
import { HOLD_LASTS_MS } from "../acquirer.ts";
import { challengeUrl } from "../challenge.ts";
import { Units } from "../money.ts";
import type { Decline, Dispute, News, Payment, Refund } from "../records.ts";
import { lookOf, riskOf } from "../vault.ts";

export const units = new Units(["ISK", "UGX"], ["MGA"]);

// Each is held to the SDK's own type.
type Shown<Whole> = Partial<Whole> & { id: string };

const STATUSES: Record<Payment["state"], Stripe.PaymentIntent.Status> = {
  new: "requires_confirmation",
  challenged: "requires_action",
  pending: "processing",
  verified: "succeeded",
  declined: "requires_payment_method",
  held: "requires_capture",
  captured: "succeeded",
  retrying: "processing",
  cancelled: "canceled",
  abandoned: "canceled",
};

const ERRORS: Record<Decline, Stripe.PaymentIntent.LastPaymentError> = {
  generic: { type: "card_error", code: "card_declined", decline_code: "generic_decline" },
  unsupported: { type: "card_error", code: "card_declined", decline_code: "card_not_supported" },
  insufficient_funds: { type: "card_error", code: "card_declined", decline_code: "insufficient_funds" },
  authentication_required: {
    type: "card_error",
    code: "authentication_required",
    decline_code: "authentication_required",
  },
  authentication_failed: { type: "invalid_request_error", code: "payment_intent_authentication_failure" },
};

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

function actionOf(payment: Payment, simulatorUrl: string): Stripe.PaymentIntent.NextAction | null {
  const { state, returnUrl: return_url } = payment;
  if (state !== "challenged") return null;
  return return_url
    ? { type: "redirect_to_url", redirect_to_url: { url: challengeUrl(simulatorUrl, payment), return_url } }
    : { type: "use_stripe_sdk", use_stripe_sdk: {} };
}

/** As a PaymentMethod has them, and a charge. */
export function detailsOf(payment: Pick<Payment, "card"> & Partial<Payment>): object {
  const { kind, brand, last4, expMonth: exp_month, expYear: exp_year } = lookOf(payment);
  const type = { card: "card", wallet: "paypal", debit: "sepa_debit" }[kind];
  const capture_before = payment.isHold ? Number(payment.created) + HOLD_LASTS_MS / 1000 : undefined;
  const { country, funding, fingerprint } = riskOf(payment);
  const three_d_secure = payment.authenticates ? { result: payment.decline ? "failed" : "authenticated" } : null;
  const card = kind === "card" && { country, funding, fingerprint, three_d_secure };
  return { type, [type]: { brand, last4, exp_month, exp_year, capture_before, ...card } };
}

function methodIdOf({ id, token }: Payment): string {
  return token ?? id.replace(/^\w+?_/, "pm_");
}

function chargeOf(payment: Payment): Shown<Stripe.Charge> {
  const { charge, ...shared } = onCharge(payment, { id: payment.chargeId, amount: payment.amount });
  return {
    ...shared,
    object: "charge",
    captured: payment.captured > 0,
    outcome: { risk_level: riskOf(payment).isRisky ? "elevated" : "normal" } as Stripe.Charge.Outcome,
    payment_method: payment.token ?? null,
    payment_method_details: detailsOf(payment) as Stripe.Charge.PaymentMethodDetails,
    metadata: metadata({ cuadre_payment_id: payment.ourId }),
  };
}

export function setupOf(payment: Payment, simulatorUrl: string, isExpanded = false): Shown<Stripe.SetupIntent> {
  const { id, state, decline } = payment;
  const method = { id: methodIdOf(payment), object: "payment_method", ...detailsOf(payment) } as Stripe.PaymentMethod;
  const error =
    decline === "authentication_failed"
      ? { type: "invalid_request_error", code: "setup_intent_authentication_failure" }
      : decline && ERRORS[decline];
  return {
    id,
    object: "setup_intent",
    status: STATUSES[state] as Stripe.SetupIntent.Status,
    client_secret: `${id}_secret_${payment.created}`,
    created: payment.created,
    customer: payment.customer ?? null,
    last_setup_error: error as Stripe.SetupIntent.LastSetupError | null,
    metadata: metadata({ cuadre_method_id: payment.ourId }),
    next_action: actionOf(payment, simulatorUrl) as Stripe.SetupIntent.NextAction | null,
    payment_method: decline ? null : isExpanded ? method : method.id,
    usage: "off_session",
  };
}

export function intentOf(payment: Payment, simulatorUrl: string, isExpanded = false): Shown<Stripe.PaymentIntent> {
  const { id, state, currency, decline } = payment;
  return {
    id,
    object: "payment_intent",
    status: STATUSES[state],
    amount: units.write(payment.amount, currency),
    amount_capturable: state === "held" ? units.write(payment.amount, currency) : 0,
    amount_received: units.write(payment.captured, currency),
    capture_method: payment.isHold ? "manual" : "automatic_async",
    client_secret: `${id}_secret_${payment.created}`,
    created: payment.created,
    currency: currency.toLowerCase(),
    customer: payment.customer ?? null,
    last_payment_error: decline && state === "declined" ? ERRORS[decline] : null,
    // A payment that waits for its customer has no charge yet.
    latest_charge: state === "challenged" ? null : isExpanded ? (chargeOf(payment) as Stripe.Charge) : payment.chargeId,
    payment_method: state === "declined" ? null : methodIdOf(payment),
    setup_future_usage: payment.saves ? "off_session" : null,
    metadata: metadata({ cuadre_payment_id: payment.ourId, order_id: payment.orderId }),
    next_action: actionOf(payment, simulatorUrl),
  };
}

export function refundOf(payment: Payment, refund: Refund): Shown<Stripe.Refund> {
  const end =
    refund.status === "succeeded"
      ? { status: "succeeded" }
      : { status: "failed", failure_reason: "expired_or_canceled_card" };
  return {
    ...onCharge(payment, refund),
    object: "refund",
    created: refund.created ?? payment.changed,
    ...end,
    metadata: metadata({ cuadre_refund_id: refund.ourId }),
  };
}

function disputeOf(payment: Payment, dispute: Dispute): Shown<Stripe.Dispute> {
  return {
    ...onCharge(payment, dispute),
    object: "dispute",
    status: dispute.status,
    reason: "fraudulent",
    livemode: false,
    evidence_details: { due_by: dispute.dueBy ?? null } as Stripe.Dispute.EvidenceDetails,
  };
}

function failedChargeOf(payment: Payment, amount: number): Shown<Stripe.Charge> {
  const { charge, ...shared } = onCharge(payment, { id: payment.chargeId, amount: payment.amount });
  return {
    ...shared,
    amount_captured: units.write(amount, payment.currency),
    object: "charge",
    status: "failed",
    failure_balance_transaction: newId("txn"),
    metadata: metadata({ cuadre_payment_id: payment.ourId }),
  };
}

type OnCharge = Pick<Stripe.Dispute, "id" | "amount" | "currency" | "created" | "charge" | "payment_intent">;

function onCharge(
  { id: payment_intent, chargeId: charge, currency, changed }: Payment,
  { id, amount }: { id: string; amount: number },
): OnCharge {
  return {
    id,
    amount: units.write(amount, currency),
    currency: currency.toLowerCase(),
    created: changed,
    charge,
    payment_intent,
  };
}

function metadata(values: Record<string, string | undefined>): Stripe.Metadata {
  return JSON.parse(JSON.stringify(values));
}

const INTENT_EVENTS = {
  pending: "payment_intent.processing",
  declined: "payment_intent.payment_failed",
  held: "payment_intent.amount_capturable_updated",
  captured: "payment_intent.succeeded",
  cancelled: "payment_intent.canceled",
  expired: "payment_intent.canceled",
  abandoned: "payment_intent.canceled",
} as const;

export function eventsOf(news: News, simulatorUrl: string): object[] {
  const { payment } = news;
  const event = (type: Stripe.Event.Type, object: object): object[] => [
    { id: newId("evt"), object: "event", type, created: payment.changed, livemode: false, data: { object } },
  ];

  if (news.type === "verified" || !payment.amount) {
    return event(
      news.type === "verified" ? "setup_intent.succeeded" : "setup_intent.setup_failed",
      setupOf(payment, simulatorUrl),
    );
  }
  switch (news.type) {
    case "taken_back":
      return event("charge.failed", failedChargeOf(payment, news.amount));
    case "refund":
      return event(
        news.refund.status === "succeeded" ? "refund.created" : "refund.failed",
        refundOf(payment, news.refund),
      );
    case "dispute": {
      const change = /won|lost|closed/.test(news.dispute.status) ? "closed" : "updated";
      return event(`charge.dispute.${news.before ? change : "created"}`, disputeOf(payment, news.dispute));
    }
    default: {
      const isCharged = news.type === (payment.isHold ? "held" : "captured");
      return [
        ...event(INTENT_EVENTS[news.type], intentOf(payment, simulatorUrl)),
        ...(isCharged ? event("charge.succeeded", chargeOf(payment)) : []),
      ];
    }
  }
}
