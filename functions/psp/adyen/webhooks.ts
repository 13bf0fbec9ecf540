import { createHmac, hash, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import { Problem } from "../../contract/errors.ts";
import { pendingMsOf } from "../pending.ts";
import type { ChargeOutcome, DisputeState, EventSubject, PaidWith, WebhookEvent } from "../port.ts";
import { anyText, ourIdIn, unreadable, unsupported } from "../unapplied.ts";
import { adyenAmount, fromAdyenAmount } from "./amounts.ts";
import { disputeStatusOf, INFORMATIONAL_EVENTS } from "./event-codes.ts";
import { paidWithOf } from "./methods.ts";
import { asMethodOutcome, declined, reference } from "./results.ts";

// Just enough to check the signature, so that whatever Adyen has signed gets past it.
const signedField = z.union([z.string(), z.number(), z.boolean()]).transform(String).catch("");
const signedItem = z.looseObject({
  pspReference: signedField,
  originalReference: signedField,
  merchantAccountCode: signedField,
  merchantReference: signedField,
  amount: z.object({ value: signedField, currency: signedField }).catch({ value: "", currency: "" }),
  eventCode: signedField,
  success: signedField,
  reason: anyText,
  paymentMethod: anyText,
  additionalData: z.record(z.string(), anyText).catch({}),
});
const standardWebhook = z.object({
  notificationItems: z.array(z.object({ NotificationRequestItem: signedItem })),
});
// Those about tokens, bank details or the account. Each is signed as a whole, if it has a key at all.
const otherWebhook = z.object({ type: z.string(), environment: z.string() });

const tokenWebhook = z.object({
  type: z.string().regex(/^recurring\.token\.(created|alreadyExisting|updated|disabled)$/),
  eventId: reference,
  data: z.object({
    merchantAccount: z.string(),
    storedPaymentMethodId: reference,
    shopperReference: reference,
    type: anyText,
  }),
});

const item = signedItem.extend({
  pspReference: reference,
  eventDate: z.iso.datetime({ offset: true }),
  success: z.enum(["true", "false"]),
  amount: adyenAmount.extend({ value: z.coerce.number().int() }),
});

type SignedItem = z.output<typeof signedItem>;
type Item = z.output<typeof item>;

// How far back a cancel by our reference finds a payment.
const TECHNICAL_CANCEL_REACH_MS = 24 * 3_600_000;
const NOTHING_FOUND = /\b(no (payment|transaction)|not) found\b/i;
const EVENTS_OF_A_CARD_CHECK = /^(AUTHORISATION \w+|(CANCELLATION|TECHNICAL_CANCEL|EXPIRE) true)$/;

export function readAdyenWebhook(
  body: Buffer,
  { merchantAccount, hmacKeys, reportsUrl }: { merchantAccount: string; hmacKeys: string[]; reportsUrl?: string },
  bodySignature?: string,
): WebhookEvent[] {
  const content = parseJson(body);
  if (otherWebhook.safeParse(content).success && (!bodySignature || isSigned(body, bodySignature, hmacKeys))) {
    const { data: token } = tokenWebhook.safeParse(content);
    return bodySignature && token?.data.merchantAccount === merchantAccount
      ? [eventOfToken(token, hash("sha256", body))]
      : [];
  }

  const entries = standardWebhook.safeParse(content).data?.notificationItems ?? [];
  const items = entries.map((entry) => entry.NotificationRequestItem);
  if (
    !items.length ||
    !items.every((signed) => isSigned(signedText(signed), signed.additionalData.hmacSignature, hmacKeys))
  ) {
    throw new Problem("invalid_signature", "It must be JSON, with the right hmacSignature in each item.");
  }
  // A company's endpoint also gets the events of its other merchant accounts.
  return items
    .filter((signed) => signed.merchantAccountCode === merchantAccount && !INFORMATIONAL_EVENTS.has(signed.eventCode))
    .flatMap((signed) => {
      const subject = subjectOf(signed);
      try {
        return eventsOf(item.parse(signed), subject).map((event) => withLink(event, reportsUrl));
      } catch (error) {
        return unreadable(subject, nameOf(signed), error);
      }
    });
}

/** Its `eventId` is the reference of the payment that stored it. */
function eventOfToken(
  { type, eventId: pspReference, data }: z.output<typeof tokenWebhook>,
  eventId: string,
): WebhookEvent {
  const { storedPaymentMethodId: token, shopperReference: customer } = data;
  const subject = {
    kind: "METHOD",
    eventId,
    ourId: null,
    paymentReference: pspReference,
    chargeReference: null,
  } as const;
  if (type.endsWith("disabled")) return { ...subject, outcome: { kind: "forgotten", token } };
  return {
    ...subject,
    outcome: { kind: "verified", pspReference, customer, paidWith: { ...paidWithOf(data.type), token } },
  };
}

/** A dispute is answered from its payment's page in the Customer Area, which also serves the reports. */
function withLink(event: WebhookEvent, customerArea: string | undefined): WebhookEvent {
  if (event.kind !== "DISPUTE" || !customerArea) return event;
  const query = new URLSearchParams({ pspReference: event.chargeReference ?? "", txType: "Payment" });
  return {
    ...event,
    outcome: { ...event.outcome, url: new URL(`/ca/ca/accounts/showTx.shtml?${query}`, customerArea).href },
  };
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

function signedText({ amount, ...item }: SignedItem): string {
  const { pspReference, originalReference, merchantAccountCode, merchantReference, eventCode, success } = item;
  return [
    pspReference,
    originalReference,
    merchantAccountCode,
    merchantReference,
    amount.value,
    amount.currency,
    eventCode,
    success,
  ].join(":");
}

function isSigned(content: string | Buffer, signature: string | null | undefined, keys: string[]): boolean {
  const given = Buffer.from(signature ?? "", "base64");
  return keys.some((key) => {
    const expected = createHmac("sha256", Buffer.from(key, "hex")).update(content).digest();
    return given.length === expected.length && timingSafeEqual(given, expected);
  });
}

function nameOf({ eventCode, pspReference }: Pick<Item, "eventCode" | "pspReference">): string {
  return `${eventCode} ${pspReference}`;
}

function subjectOf(signed: SignedItem): EventSubject {
  return {
    eventId: hash("sha256", [signedText(signed), ...unsignedFields(signed)].join("\n")),
    ourId: ourIdIn.parse(signed.merchantReference),
    paymentReference: signed.originalReference || signed.pspReference || null,
    chargeReference: null,
  };
}

/** Adyen has no event id. An event that comes again is a new one if these differ. A repeated refusal is never new. */
function unsignedFields({ success, eventDate, reason, additionalData }: SignedItem): unknown[] {
  return success === "true" ? [eventDate, reason, additionalData.disputeStatus ?? []].flat() : [];
}

/** `success` says whether the event took place, so a failure that took place has "true". */
function eventsOf(item: Item, subject: EventSubject): WebhookEvent[] {
  const { eventCode, pspReference, originalReference, reason, additionalData, eventDate: asOf } = item;
  const isSuccess = item.success === "true";
  if (eventCode === "CANCEL_OR_REFUND") return eventsOfReversal(item, subject);

  if (eventCode === "AUTHORISATION" && item.amount.value === 0 && subject.ourId) {
    const outcome = isSuccess
      ? ({ kind: "verified", pspReference, paidWith: paidWithIn(item) ?? {} } as const)
      : asMethodOutcome(declined(pspReference, reason ?? undefined));
    return [{ ...subject, kind: "METHOD", outcome }];
  }

  const charge = chargeOutcomeOf(item);
  if (charge?.kind === "nothing_to_cancel")
    return [{ ...subject, paymentReference: null, kind: "CHARGE", outcome: charge }];
  if (charge) return [{ ...subject, kind: "CHARGE", outcome: charge }];

  const refundEnd = {
    REFUND: isSuccess ? "succeeded" : "failed",
    REFUND_FAILED: "set_back",
    REFUNDED_REVERSED: "failed",
  } as const;
  if (Object.hasOwn(refundEnd, eventCode) && (isSuccess || eventCode === "REFUND")) {
    const kind = refundEnd[eventCode as keyof typeof refundEnd];
    const pspCode = kind === "succeeded" ? null : (reason ?? eventCode);
    const outcome = { kind, pspReference, asOf, pspCode, mayLackOurId: true, ...fromAdyenAmount(item.amount) } as const;
    return [{ ...subject, paymentReference: originalReference || null, kind: "REFUND", outcome }];
  }
  if (!isSuccess) return [];

  const status = disputeStatusOf(eventCode, additionalData.disputeStatus ?? null);
  if (status) {
    // By default, a dispute's later events bear only the payment's reference, in the place of the dispute's.
    const references = { paymentReference: originalReference || null, chargeReference: subject.paymentReference };
    const state = {
      pspReference,
      status,
      reason,
      asOf,
      opensOnce: status === "OPEN" || undefined,
      ...responseIn(item),
    };
    return [{ ...subject, ...references, kind: "DISPUTE", outcome: { ...state, ...fromAdyenAmount(item.amount) } }];
  }
  if (eventCode === "REPORT_AVAILABLE") {
    const fileName = /\/(settlement_detail[\w.-]*)$/.exec(reason ?? "")?.[1];
    return reason && fileName ? [{ ...subject, kind: "REPORT", outcome: { locator: reason, fileName } }] : [];
  }
  return item.amount.value === 0 ? [] : [unsupported(subject, nameOf(item), fromAdyenAmount(item.amount))];
}

function paidWithIn({ paymentMethod, additionalData, reason }: Item): PaidWith | undefined {
  return paidWithOf(paymentMethod, additionalData, reason);
}

function responseIn({ eventCode, additionalData }: Item): Pick<DisputeState, "respondBy" | "isAnswered"> {
  const respondBy = z.iso.datetime({ offset: true }).safeParse(additionalData.defensePeriodEndsAt).data;
  if (eventCode === "INFORMATION_SUPPLIED" || additionalData.defendable === "false")
    return { respondBy, isAnswered: true };
  return {
    respondBy,
    isAnswered:
      respondBy && ["Undefended", "Unresponded"].includes(additionalData.disputeStatus ?? "Undefended")
        ? false
        : undefined,
  };
}

/** If it does not say which it did, it has ended any hold, and a person must see whether it was a refund. */
function eventsOfReversal(item: Item, subject: EventSubject): WebhookEvent[] {
  const action = item.additionalData["modification.action"];
  const as = (eventCode: string): WebhookEvent[] => eventsOf({ ...item, eventCode }, subject);
  if (action === "refund") return as("REFUND");
  if (action === "cancel" || item.success === "false") return as("CANCELLATION");
  const unclear = { ...subject, eventId: `${subject.eventId}:action` };
  return [...as("EXPIRE"), unsupported(unclear, nameOf(item), fromAdyenAmount(item.amount))];
}

function chargeOutcomeOf(item: Item): ChargeOutcome | undefined {
  const { eventCode, success, originalReference, amount, reason, eventDate: asOf } = item;
  const [event, pspReference] = [`${eventCode} ${success}`, originalReference || item.pspReference];
  // A card check authorises nothing, and its end releases nothing.
  if (amount.value === 0 && EVENTS_OF_A_CARD_CHECK.test(event)) return undefined;

  switch (event) {
    case "AUTHORISATION true":
      return {
        kind: "authorized",
        pspReference,
        isCapturedUnlessHeld: true,
        paidWith: paidWithIn(item),
        ...fromAdyenAmount(amount),
      };
    case "PENDING true":
      return { kind: "pending", pspReference, paidWith: paidWithIn(item), pendingMs: pendingMsOf(item.paymentMethod) };
    case "AUTHORISATION false":
      return { ...declined(pspReference, reason ?? undefined), paidWith: paidWithIn(item) };
    case "CAPTURE true":
      return { kind: "succeeded", pspReference, chargeReference: pspReference, asOf, ...fromAdyenAmount(amount) };
    case "CAPTURE false":
      return { kind: "capture_refused", pspReference, pspCode: reason };
    case "CAPTURE_FAILED true":
      return { kind: "reversed", pspReference, chargeReference: pspReference, asOf, ...fromAdyenAmount(amount) };
    case "CANCELLATION true":
    case "TECHNICAL_CANCEL true":
      return { kind: "released", pspReference, beatsAutomaticCapture: true, ...fromAdyenAmount(amount) };
    case "TECHNICAL_CANCEL false": {
      const since = new Date(Date.parse(asOf) - TECHNICAL_CANCEL_REACH_MS).toISOString();
      const foundNothing = !originalReference && NOTHING_FOUND.test(reason ?? "");
      return foundNothing ? { kind: "nothing_to_cancel", since, asOf } : undefined;
    }
    case "EXPIRE true":
      return { kind: "released", pspReference, ...fromAdyenAmount(amount) };
    case "OFFER_CLOSED true":
      return { kind: "cancelled", pspReference };
    default:
      return undefined;
  }
}
