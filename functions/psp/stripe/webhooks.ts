import Stripe from "stripe";
import * as z from "zod";
import { invalidField, Problem } from "../../contract/errors.ts";
import type { Notice } from "../port.ts";
import * as objects from "./objects.ts";

const event = z.object({ id: z.string().min(1).max(255), type: z.string(), data: z.object({ object: z.unknown() }) });
const ourId = z.guid().nullable().catch(null);

const INTENT_EVENTS = /^payment_intent\.(succeeded|payment_failed|canceled)$/;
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

function noticesOf({ id: eventId, type, data }: z.output<typeof event>): Notice[] {
  if (INTENT_EVENTS.test(type)) {
    const intent = objects.paymentIntent.parse(data.object);
    const id = ourId.parse(intent.metadata?.[objects.PAYMENT_ID_KEY]);
    const outcome = objects.chargeOutcomeOf(intent);
    return [{ eventId, kind: "CHARGE", ourId: id, paymentReference: intent.id, outcome }];
  }
  if (REFUND_EVENTS.test(type)) {
    const refund = objects.refund.parse(data.object);
    const id = ourId.parse(refund.metadata?.[objects.REFUND_ID_KEY]);
    const outcome = objects.refundOutcomeOf(refund);
    return [{ eventId, kind: "REFUND", ourId: id, paymentReference: refund.payment_intent ?? null, outcome }];
  }
  return [];
}
