import type { PaidWith } from "../port.ts";

type AdditionalData = Record<string, string | null | undefined>;

const BRANDS = new Map([
  ["mc", "mastercard"],
  ["cup", "unionpay"],
]);
// A card that comes through a wallet is stored, and charged again, as a card.
const STORED_AS_CARD = /^(scheme|visa|mc|maestro|amex|diners|discover|jcb|cup|cartebancaire)/;
const STORED_AS_DEBIT = /^(ideal|directEbanking|sepadirectdebit)$/;

/**
 * `method` is Adyen's name for a card's brand, or for another method. The card's digits are in the additional data only if the
 * account has that turned on, but the `reason` of an authorisation's webhook has them too: "code:last4:expiry".
 */
export function paidWithOf(
  method: string | null | undefined,
  data: AdditionalData = {},
  reason?: string | null,
): PaidWith | undefined {
  const [, toldLast4, toldExpiry] = /^\w*:(\d{4}):(\S+)$/.exec(reason ?? "") ?? [];
  const [, month, year] = /^(\d\d?)\/(\d{4})$/.exec(data.expiryDate ?? toldExpiry ?? "") ?? [];
  const token = data["tokenization.storedPaymentMethodId"] ?? data["recurring.recurringDetailReference"] ?? undefined;
  if (!method && !token) return undefined;

  const brand = method === "scheme" ? undefined : (method?.replace(/_(apple|google)pay$/, "") ?? undefined);
  return {
    brand: brand && (BRANDS.get(brand) ?? brand),
    last4: data.cardSummary ?? toldLast4,
    ...(month && { expMonth: Number(month), expYear: Number(year) }),
    token,
    type: method
      ? STORED_AS_CARD.test(method)
        ? "scheme"
        : STORED_AS_DEBIT.test(method)
          ? "sepadirectdebit"
          : method
      : undefined,
  };
}
