import { createHmac, hash, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import { invalidField, Problem } from "../../contract/errors.ts";
import type { DisputeStatus } from "../../contract/resources.ts";
import type { ChargeOutcome, Notice } from "../port.ts";
import { adyenAmount, fromAdyenAmount } from "./amounts.ts";
import { declined, reference } from "./results.ts";

const item = z.object({
  eventCode: z.string(),
  eventDate: z.iso.datetime({ offset: true }),
  success: z.enum(["true", "false"]),
  pspReference: reference,
  originalReference: z.string().nullish(),
  merchantAccountCode: z.string(),
  merchantReference: z.string().nullish(),
  amount: adyenAmount,
  reason: z.string().nullish(),
  additionalData: z
    .object({ hmacSignature: z.string().optional(), "modification.action": z.string().optional() })
    .nullish(),
});
const notification = z.object({
  notificationItems: z
    .array(z.object({ NotificationRequestItem: item }))
    .min(1)
    .max(100),
});

const ourId = z.guid();

type Item = z.output<typeof item>;

const DISPUTE_STATUSES = new Map<string, DisputeStatus>([
  ["REQUEST_FOR_INFORMATION", "INQUIRY"],
  ["NOTIFICATION_OF_CHARGEBACK", "INQUIRY"],
  ["CHARGEBACK", "OPEN"],
  ["CHARGEBACK_REVERSED", "WON"],
  ["ISSUER_RESPONSE_TIMEFRAME_EXPIRED", "WON"],
  ["PREARBITRATION_WON", "WON"],
  ["SCHEME_ARBITRATION_WON", "WON"],
  ["DISPUTE_DEFENSE_PERIOD_ENDED", "LOST"],
  ["SECOND_CHARGEBACK", "LOST"],
  ["PREARBITRATION_LOST", "LOST"],
  ["SCHEME_ARBITRATION_LOST", "LOST"],
]);

export function readAdyenWebhook(body: Buffer, account: { merchantAccount: string; hmacKeys: string[] }): Notice[] {
  const items = orUnreadable(() => notification.parse(JSON.parse(body.toString()))).notificationItems.map(
    (entry) => entry.NotificationRequestItem,
  );
  if (!items.every((signed) => account.hmacKeys.some((key) => isSignedWith(key, signed)))) {
    throw new Problem("invalid_signature", "An item's hmacSignature is missing or wrong.");
  }
  // A company's endpoint also gets the events of its other merchant accounts.
  return orUnreadable(() =>
    items
      .filter(({ merchantAccountCode }) => merchantAccountCode === account.merchantAccount)
      .map(withPlainCode)
      .flatMap(noticesOf),
  );
}

function orUnreadable<Value>(read: () => Value): Value {
  try {
    return read();
  } catch {
    throw invalidField("body", "is not an Adyen notification that can be read");
  }
}

function signedText({ amount, ...item }: Item): string {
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

function isSignedWith(key: string, item: Item): boolean {
  const expected = createHmac("sha256", Buffer.from(key, "hex")).update(signedText(item)).digest();
  const given = Buffer.from(item.additionalData?.hmacSignature ?? "", "base64");
  return given.length === expected.length && timingSafeEqual(given, expected);
}

function withPlainCode(item: Item): Item {
  if (item.eventCode !== "CANCEL_OR_REFUND") return item;
  const plainCodes: Record<string, string> = { refund: "REFUND", cancel: "CANCELLATION" };
  // With neither, it ends a hold and undoes nothing. The settlement file then shows any money that moved.
  return { ...item, eventCode: plainCodes[item.additionalData?.["modification.action"] ?? ""] ?? "EXPIRE" };
}

/** `success` says whether the event took place, so a failure that took place has "true". */
function noticesOf(item: Item): Notice[] {
  const { eventCode, pspReference, originalReference, eventDate: asOf } = item;
  const [isSuccess, reason] = [item.success === "true", item.reason || null];
  const subject = {
    // Adyen has no event id. An event can come again with news in its unsigned part, but a refusal has none.
    eventId: hash("sha256", [signedText(item), ...(isSuccess ? [asOf, reason] : [])].join("\n")),
    ourId: ourId.safeParse(item.merchantReference).data ?? null,
    paymentReference: originalReference || null,
    chargeReference: null,
  };

  const paymentReference = originalReference || pspReference;
  const charge = chargeOutcomeOf(item, paymentReference);
  if (charge) return [{ ...subject, paymentReference, kind: "CHARGE", outcome: charge }];

  const refundEnd = {
    REFUND: isSuccess ? "succeeded" : "failed",
    REFUND_FAILED: "set_back",
    REFUNDED_REVERSED: "failed",
  } as const;
  if (Object.hasOwn(refundEnd, eventCode) && (isSuccess || eventCode === "REFUND")) {
    const kind = refundEnd[eventCode as keyof typeof refundEnd];
    const outcome = {
      kind,
      pspReference,
      asOf,
      pspCode: kind === "succeeded" ? null : (reason ?? eventCode),
      ...fromAdyenAmount(item.amount),
    };
    return [{ ...subject, kind: "REFUND", outcome: { ...outcome, mayLackOurId: true } }];
  }
  if (!isSuccess) return [];

  const status = DISPUTE_STATUSES.get(eventCode);
  if (status)
    return [
      { ...subject, kind: "DISPUTE", outcome: { pspReference, status, reason, asOf, ...fromAdyenAmount(item.amount) } },
    ];

  const fileName = /\/(settlement_detail[\w.-]*)$/.exec(reason ?? "")?.[1];
  return eventCode === "REPORT_AVAILABLE" && reason && fileName
    ? [{ ...subject, kind: "REPORT", outcome: { locator: reason, fileName } }]
    : [];
}

function chargeOutcomeOf(
  { eventCode, success, amount, reason, eventDate: asOf }: Item,
  pspReference: string,
): ChargeOutcome | undefined {
  // A card check authorises nothing.
  if (amount.value === 0) return undefined;

  switch (`${eventCode} ${success}`) {
    case "AUTHORISATION true":
      return { kind: "authorized", pspReference, isCapturedUnlessHeld: true, ...fromAdyenAmount(amount) };
    case "AUTHORISATION false":
      return declined(pspReference, reason ?? undefined);
    case "CAPTURE true":
      return { kind: "succeeded", pspReference, chargeReference: pspReference, asOf, ...fromAdyenAmount(amount) };
    case "CAPTURE false":
      return { kind: "capture_refused", pspReference, pspCode: reason || null };
    case "CAPTURE_FAILED true":
      return { kind: "reversed", pspReference, chargeReference: pspReference, asOf, ...fromAdyenAmount(amount) };
    case "CANCELLATION true":
    case "TECHNICAL_CANCEL true":
      return { kind: "released", pspReference, beatsAutomaticCapture: true, ...fromAdyenAmount(amount) };
    case "EXPIRE true":
      return { kind: "released", pspReference, ...fromAdyenAmount(amount) };
    case "OFFER_CLOSED true":
      return { kind: "cancelled", pspReference };
    default:
      return undefined;
  }
}
