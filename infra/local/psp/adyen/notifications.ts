import { createHmac, randomBytes } from "node:crypto";
import * as z from "zod";
import { withheld } from "../books.ts";
import { Units } from "../money.ts";
import { type Decline, type Dispute, type News, nowInSeconds, type Payment } from "../records.ts";
import { lookOf, riskOf } from "../vault.ts";

export interface AdyenKeys {
  apiKey: string;
  reportsApiKey: string;
  hmacKey: string;
  merchantAccount: string;
}

/** What a merchant can turn on in the Customer Area, and what changes its webhooks. */
export const webhookSettings = z.strictObject({
  /** "Include the originalReference for CHARGEBACK_REVERSED events". */
  disputeReferences: z.boolean().default(false),
  offerClosed: z.boolean().default(false),
  /** The additional data about a card's risk, in answers and in webhooks. */
  riskData: z.boolean().default(false),
});

export type WebhookSettings = z.output<typeof webhookSettings>;

export interface Item {
  eventCode: string;
  pspReference: string;
  originalReference?: string;
  merchantReference: string;
  amount: { value: number; currency: string };
  success: boolean;
  reason?: string;
  paymentMethod?: string;
  additionalData?: Record<string, string>;
  at: number;
}

export const units = new Units(["CLP", "ISK"], ["CVE", "IDR"]);

export const REFUSALS: Record<Decline, { refusalReason: string; refusalReasonCode: string }> = {
  generic: { refusalReason: "Refused", refusalReasonCode: "2" },
  unsupported: { refusalReason: "Not supported", refusalReasonCode: "10" },
  insufficient_funds: { refusalReason: "Not enough balance", refusalReasonCode: "12" },
  authentication_required: { refusalReason: "Authentication required", refusalReasonCode: "38" },
  authentication_failed: { refusalReason: "3D Not Authenticated", refusalReasonCode: "11" },
};

const REFUND_EVENTS = { succeeded: "REFUND", stalled: "REFUND_FAILED", returned: "REFUNDED_REVERSED" };

type DisputeEvent = [eventCode: string, disputeStatus: string];

const DISPUTE_EVENTS: Record<Dispute["status"], DisputeEvent> = {
  warning_needs_response: ["REQUEST_FOR_INFORMATION", "Unresponded"],
  warning_closed: ["REQUEST_FOR_INFORMATION", "Expired"],
  needs_response: ["CHARGEBACK", "Undefended"],
  under_review: ["INFORMATION_SUPPLIED", "Pending"],
  lost: ["DISPUTE_DEFENSE_PERIOD_ENDED", "Lost"],
  won: ["CHARGEBACK_REVERSED", "Pending"],
};

export function newReference(): string {
  return `P${randomBytes(8).toString("hex").slice(1).toUpperCase()}`;
}

export function amountOf({ currency }: Payment, amount: number): Item["amount"] {
  return { value: units.write(amount, currency), currency };
}

/** An event about something done to the payment, which has a reference of its own. */
export function modification(eventCode: string, payment: Payment, amount: number, pspReference = newReference()): Item {
  const { id: originalReference, ourId: merchantReference = "", changed } = payment;
  return {
    eventCode,
    pspReference,
    originalReference,
    merchantReference,
    amount: amountOf(payment, amount),
    success: true,
    at: Math.max(changed, nowInSeconds()),
  };
}

/** Adyen's name for the card's brand, or for the method. */
export function methodOf(payment: Payment): string {
  const { kind, brand } = lookOf(payment);
  return { card: brand === "mastercard" ? "mc" : "visa", wallet: "paypal", debit: "sepadirectdebit" }[kind];
}

export function riskDataOf(payment: Payment, { riskData }: WebhookSettings): Record<string, string> | undefined {
  if (!riskData || lookOf(payment).kind !== "card") return undefined;
  const { country, funding, fingerprint, isRisky } = riskOf(payment);
  return {
    issuerCountry: country,
    fundingSource: funding.toUpperCase(),
    alias: fingerprint,
    threeDAuthenticated: String(Boolean(payment.authenticates && !payment.decline)),
    fraudRiskLevel: isRisky ? "high" : "low",
  };
}

/** Its news of a token that it has just stored is a webhook of another type, which is signed as a whole. */
export function tokenEventsOf({ type, payment }: News, merchantAccount: string): object[] {
  const isFirstApproval = type === "verified" || type === (payment.isHold ? "held" : "captured");
  if (!payment.saves || !payment.token || !isFirstApproval) return [];
  const data = {
    merchantAccount,
    storedPaymentMethodId: payment.token,
    type: methodOf(payment),
    operation: "created",
    shopperReference: payment.customer,
  };
  return [
    {
      createdAt: new Date(payment.changed * 1000),
      environment: "test",
      type: "recurring.token.created",
      eventId: payment.id,
      data,
    },
  ];
}

export function itemsOf(news: News, settings: WebhookSettings): Item[] {
  if (news.type === "dispute") return disputeItems(news, settings);
  if (news.type === "pending" || (news.type === "abandoned" && !settings.offerClosed)) return [];
  const item = itemOf(news);
  return [item.eventCode === "AUTHORISATION" ? { ...item, additionalData: riskDataOf(news.payment, settings) } : item];
}

function disputeItems({ payment, dispute, before }: News & { type: "dispute" }, settings: WebhookSettings): Item[] {
  const itemWith = ([eventCode, disputeStatus]: DisputeEvent): Item => {
    const item = {
      ...modification(eventCode, payment, dispute.amount, dispute.id),
      additionalData: {
        disputeStatus,
        ...(dispute.dueBy &&
          /^(NOTIFICATION|REQUEST)/.test(eventCode) && {
            defensePeriodEndsAt: new Date(dispute.dueBy * 1000).toISOString(),
          }),
      },
      reason: "Fraudulent use of the card",
    };
    const namesDispute =
      settings.disputeReferences || !["CHARGEBACK_REVERSED", "SECOND_CHARGEBACK"].includes(eventCode);
    return namesDispute ? item : { ...item, pspReference: payment.id, originalReference: undefined };
  };
  const isLost = dispute.status === "lost";
  if (isLost && before?.status === "won") return [itemWith(["SECOND_CHARGEBACK", "Lost"])];
  if (withheld(before) || !withheld(dispute)) return [itemWith(DISPUTE_EVENTS[dispute.status])];

  // The notice of a chargeback is not always the first of the two.
  const [chargeback, notice] = ["CHARGEBACK", "NOTIFICATION_OF_CHARGEBACK"].map((eventCode) =>
    itemWith([eventCode, isLost ? "Lost" : "Undefended"]),
  ) as [Item, Item];
  return [chargeback, { ...notice, at: notice.at + 2 }];
}

function itemOf(news: Exclude<News, { type: "dispute" }>): Item {
  const { payment } = news;
  const own = (eventCode: string): Item => ({
    ...modification(eventCode, payment, payment.amount, payment.id),
    originalReference: undefined,
    paymentMethod: methodOf(payment),
  });
  const { kind, last4, expMonth, expYear } = lookOf(payment);
  const authorisation = {
    ...own("AUTHORISATION"),
    reason: kind === "card" ? `012345:${last4}:${expMonth}/${expYear}` : "",
  };

  switch (news.type) {
    case "declined":
      return { ...own("AUTHORISATION"), success: false, reason: REFUSALS[payment.decline ?? "generic"].refusalReason };
    case "pending":
      return own("PENDING");
    case "held":
    case "verified":
      return authorisation;
    case "captured":
      // An automatic capture has no event of its own, unless it is a second try.
      return payment.isHold || payment.captures > 1
        ? modification("CAPTURE", payment, payment.captured, payment.chargeId)
        : { ...authorisation, amount: amountOf(payment, payment.captured) };
    case "taken_back":
      return { ...modification("CAPTURE_FAILED", payment, news.amount, payment.chargeId), reason: "Capture Failed" };
    case "cancelled":
      return modification(
        payment.card === "threeDSecure2Required" ? "TECHNICAL_CANCEL" : "CANCELLATION",
        payment,
        payment.amount,
      );
    case "expired":
      return own("EXPIRE");
    case "abandoned":
      return own("OFFER_CLOSED");
    case "refund": {
      const { id, amount, status, ourId } = news.refund;
      const item = modification(REFUND_EVENTS[status], payment, amount, id);
      return { ...item, merchantReference: status === "stalled" ? "" : (ourId ?? item.merchantReference) };
    }
  }
}

export function notificationOf(
  { at, success, reason = "", ...item }: Item,
  { hmacKey, merchantAccount }: AdyenKeys,
): object {
  const { pspReference, originalReference = "", merchantReference, amount, eventCode } = item;
  const signed = `${pspReference}:${originalReference}:${merchantAccount}:${merchantReference}:${amount.value}:${amount.currency}:${eventCode}:${success}`;
  const hmacSignature = createHmac("sha256", Buffer.from(hmacKey, "hex")).update(signed).digest("base64");
  const eventDate = new Date((at + 3_600) * 1000).toISOString().replace(".000Z", "+01:00");

  const NotificationRequestItem = {
    ...item,
    additionalData: { ...item.additionalData, hmacSignature },
    eventDate,
    merchantAccountCode: merchantAccount,
    reason,
    success: String(success),
  };
  return { live: "false", notificationItems: [{ NotificationRequestItem }] };
}
