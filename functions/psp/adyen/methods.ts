import { cardFundings } from "../../contract/vocabulary.ts";
import type { CardSignals, PaidWith } from "../port.ts";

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
  const signals = signalsIn(data);
  if (!method && !token && !signals) return undefined;

  const brand = method === "scheme" ? undefined : (method?.replace(/_(apple|google)pay$/, "") ?? undefined);
  return {
    brand: brand && (BRANDS.get(brand) ?? brand),
    last4: data.cardSummary ?? toldLast4,
    ...(month && { expMonth: Number(month), expYear: Number(year) }),
    token,
    signals,
    type: method
      ? STORED_AS_CARD.test(method)
        ? "scheme"
        : STORED_AS_DEBIT.test(method)
          ? "sepadirectdebit"
          : method
      : undefined,
  };
}

const RISK_LEVELS: [CardSignals["riskLevel"], RegExp][] = [
  ["normal", /^(veryLow|low|medium|GREEN)$/],
  ["elevated", /^(high|AMBER)$/],
  ["highest", /^(veryHigh|RED)$/],
];

/** Adyen sends each of these only to an account that has turned it on. */
function signalsIn(data: AdditionalData): CardSignals | undefined {
  const { threeDAuthenticated, threeDAuthenticatedResponse, fundingSource } = data;
  const told = threeDAuthenticated === "true" ? "authenticated" : threeDAuthenticated ? "none" : undefined;
  const country = data.cardIssuingCountry ?? data.issuerCountry ?? "";
  const signals: CardSignals = {
    cardCountry: /^[A-Z]{2}$/.test(country) ? country : undefined,
    cardFunding:
      fundingSource === "CHARGE" ? "credit" : cardFundings.find((kind) => fundingSource?.toLowerCase().includes(kind)),
    cardFingerprint: data.alias ?? undefined,
    authentication: threeDAuthenticatedResponse === "A" ? "attempted" : told,
    riskLevel: RISK_LEVELS.find(([, words]) => words.test(data.fraudRiskLevel ?? data.fraudResultType ?? ""))?.[0],
  };
  return Object.values(signals).some(Boolean) ? signals : undefined;
}
