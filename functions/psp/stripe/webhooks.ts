import { hash } from "node:crypto";
import Stripe from "stripe";
import * as z from "zod";
import { Problem } from "../../contract/errors.ts";
import type { EventSubject, WebhookEvent } from "../port.ts";
import { anyText, ourIdIn, unreadable, unsupported } from "../unapplied.ts";
import { fromStripeAmount } from "./amounts.ts";
import { dispute, disputeStateOf } from "./disputes.ts";
import { chargeDetails, paidWithOf } from "./methods.ts";
import * as objects from "./objects.ts";

const event = z.object({
  id: z.string().min(1).max(255),
  type: z.string(),
  // An event of Stripe's v2 API has its time as text, and no object.
  created: z.unknown(),
  data: z.object({ object: z.unknown() }).partial().optional(),
});

// What can be told of an object of any shape.
const names = z
  .object({ id: anyText, payment_intent: anyText, charge: anyText, metadata: objects.metadata.catch(null) })
  .catch({ id: null, payment_intent: null, charge: null, metadata: null });

const charge = chargeDetails.extend({
  id: objects.reference,
  amount: z.int().positive(),
  currency: z.string(),
  captured: z.boolean().optional(),
  payment_intent: objects.reference.nullish(),
  failure_balance_transaction: objects.reference.nullish(),
  payment_method: z.string().optional().catch(undefined),
  metadata: objects.metadata,
});

const INTENT_EVENTS = /^payment_intent\.(succeeded|amount_capturable_updated|payment_failed|canceled)$/;
const SETUP_EVENTS = /^setup_intent\.(succeeded|setup_failed|canceled)$/;
const REFUND_EVENTS = /^refund\.(created|updated|failed)$/;

export function readStripeWebhook(body: Buffer, signature: string, secrets: string[]): WebhookEvent[] {
  if (!secrets.some((secret) => isSignedWith(secret, body, signature))) {
    throw new Problem("invalid_signature", "Stripe-Signature is missing, wrong or older than five minutes.");
  }
  let parsed: z.output<typeof event> | undefined;
  try {
    parsed = event.parse(JSON.parse(body.toString()));
    return eventsOf(parsed);
  } catch (error) {
    return [
      unreadable(
        subjectOf(parsed?.id ?? hash("sha256", body), parsed?.data?.object),
        parsed ? `${parsed.type} ${parsed.id}` : null,
        error,
      ),
    ];
  }
}

function subjectOf(eventId: string, object: unknown): EventSubject {
  const { id, payment_intent, charge, metadata } = names.parse(object);
  return {
    eventId,
    ourId: ourIdIn.parse(
      metadata?.[objects.REFUND_ID_KEY] ?? metadata?.[objects.PAYMENT_ID_KEY] ?? metadata?.[objects.METHOD_ID_KEY],
    ),
    paymentReference: payment_intent ?? charge ?? id,
    chargeReference: charge,
  };
}

function isSignedWith(secret: string, body: Buffer, signature: string): boolean {
  try {
    return Stripe.webhooks.signature?.verifyHeader(body, signature, secret, Stripe.webhooks.DEFAULT_TOLERANCE) === true;
  } catch {
    return false;
  }
}

function eventsOf({ id, type, created, data: { object } = {} }: z.output<typeof event>): WebhookEvent[] {
  const subject = subjectOf(id, object);

  if (INTENT_EVENTS.test(type))
    return [{ ...subject, kind: "CHARGE", outcome: objects.chargeOutcomeOf(objects.paymentIntent.parse(object)) }];
  if (SETUP_EVENTS.test(type)) {
    return subject.ourId
      ? [{ ...subject, kind: "METHOD", outcome: objects.methodOutcomeOf(objects.setupIntent.parse(object)) }]
      : [];
  }
  if (type === "payment_method.detached") {
    return [{ ...subject, kind: "METHOD", outcome: { kind: "forgotten", token: subject.paymentReference ?? "" } }];
  }
  if (REFUND_EVENTS.test(type)) {
    const refund = objects.refund.parse(object);
    // Stripe's record of a hold that ran out. No money moved.
    if (refund.reason === "expired_uncaptured_charge") return [];
    return [{ ...subject, kind: "REFUND", outcome: objects.refundOutcomeOf(refund) }];
  }
  if (type.startsWith("charge.dispute."))
    return [
      {
        ...subject,
        kind: "DISPUTE",
        outcome: disputeStateOf(dispute.parse(object), new Date(z.int().parse(created) * 1000)),
      },
    ];
  if (type === "charge.failed") {
    // Every decline fails a charge. Only one that had moved money has a balance transaction that undoes it.
    const failed = charge.parse(object);
    if (!failed.failure_balance_transaction) return [];
    const references = { pspReference: failed.payment_intent ?? failed.id, chargeReference: failed.id };
    const outcome = { kind: "reversed", ...references, ...fromStripeAmount(failed.amount, failed.currency) } as const;
    return [{ ...subject, chargeReference: failed.id, kind: "CHARGE", outcome }];
  }
  if (type === "charge.succeeded" || type === "charge.captured") {
    const {
      captured,
      payment_intent: pspReference,
      payment_method: token,
      amount,
      currency,
      ...details
    } = charge.parse(object);
    const paidWith = paidWithOf(details);
    if (!pspReference)
      return captured ? [unsupported(subject, `${type} ${id}`, fromStripeAmount(amount, currency))] : [];
    // Its intent's events tell of the money, but not of how it was paid.
    return paidWith && subject.ourId
      ? [
          {
            ...subject,
            kind: "METHOD",
            outcome: { kind: "verified", pspReference, paidWith: { token, ...paidWith } },
          },
        ]
      : [];
  }
  return [];
}
