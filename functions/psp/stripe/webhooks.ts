import Stripe from "stripe";
import * as z from "zod";
import { invalidField, Problem } from "../../contract/errors.ts";
import type { Notice } from "../port.ts";
import { fromStripeAmount } from "./amounts.ts";
import { dispute, disputeStateOf } from "./disputes.ts";
import * as objects from "./objects.ts";

const event = z.object({
  id: z.string().min(1).max(255),
  type: z.string(),
  created: z.int(),
  data: z.object({ object: z.unknown() }),
});
const ourId = z.guid().nullable().catch(null);

const failedCharge = z.object({
  id: objects.reference,
  amount: z.int().positive(),
  currency: z.string(),
  payment_intent: objects.reference.nullish(),
  failure_balance_transaction: objects.reference.nullish(),
  metadata: objects.metadata,
});

const INTENT_EVENTS = /^payment_intent\.(succeeded|amount_capturable_updated|payment_failed|canceled)$/;
const REFUND_EVENTS = /^refund\.(created|updated|failed)$/;

export function readStripeWebhook(body: Buffer, signature: string, secrets: string[]): Notice[] {
  if (!secrets.some((secret) => isSignedWith(secret, body, signature))) {
    throw new Problem("invalid_signature", "Stripe-Signature is missing, wrong or older than five minutes.");
  }
  try {
    return noticesOf(event.parse(JSON.parse(body.toString())));
  } catch {
    throw invalidField("body", "is not a Stripe event that can be read");
  }
}

function isSignedWith(secret: string, body: Buffer, signature: string): boolean {
  try {
    return Stripe.webhooks.signature?.verifyHeader(body, signature, secret, Stripe.webhooks.DEFAULT_TOLERANCE) === true;
  } catch {
    return false;
  }
}

function noticesOf({ id: eventId, type, created, data }: z.output<typeof event>): Notice[] {
  const about = (
    id: string | undefined,
    payment?: string | null,
    charge?: string | null,
  ): Omit<Notice, "kind" | "outcome"> => ({
    eventId,
    ourId: ourId.parse(id),
    paymentReference: payment ?? charge ?? null,
    chargeReference: charge ?? null,
  });

  if (INTENT_EVENTS.test(type)) {
    const intent = objects.paymentIntent.parse(data.object);
    const subject = about(intent.metadata?.[objects.PAYMENT_ID_KEY], intent.id);
    return [{ ...subject, kind: "CHARGE", outcome: objects.chargeOutcomeOf(intent) }];
  }
  if (REFUND_EVENTS.test(type)) {
    const refund = objects.refund.parse(data.object);
    // Stripe's record of a hold that ran out. No money moved.
    if (refund.reason === "expired_uncaptured_charge") return [];
    const subject = about(refund.metadata?.[objects.REFUND_ID_KEY], refund.payment_intent, refund.charge);
    return [{ ...subject, kind: "REFUND", outcome: objects.refundOutcomeOf(refund) }];
  }
  if (type.startsWith("charge.dispute.")) {
    const found = dispute.parse(data.object);
    const subject = about(undefined, found.payment_intent, found.charge);
    return [{ ...subject, kind: "DISPUTE", outcome: disputeStateOf(found, new Date(created * 1000)) }];
  }
  if (type === "charge.failed") {
    // Every decline fails a charge. Only one that had moved money has a balance transaction that undoes it.
    const charge = failedCharge.parse(data.object);
    if (!charge.failure_balance_transaction) return [];
    const subject = about(charge.metadata?.[objects.PAYMENT_ID_KEY], charge.payment_intent, charge.id);
    const references = { pspReference: charge.payment_intent ?? charge.id, chargeReference: charge.id };
    const money = fromStripeAmount(charge.amount, charge.currency);
    return [{ ...subject, kind: "CHARGE", outcome: { kind: "reversed", ...references, ...money } }];
  }
  return [];
}
