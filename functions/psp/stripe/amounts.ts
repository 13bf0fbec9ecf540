import { exponentOf, type Money } from "../../contract/money.ts";
import { pspAmounts } from "../amounts.ts";

// Where Stripe's decimals differ from ISO 4217: https://docs.stripe.com/currencies
const STRIPE_EXPONENTS: Record<string, number> = { ISK: 2, UGX: 2, MGA: 0 };
const EIGHT_DIGITS = 99_999_999;
const MAY_EXCEED_EIGHT_DIGITS = new Set(["COP", "HUF", "IDR", "INR", "JPY", "LBP"]);

export const { toPsp: toStripeAmount, fromPsp: fromStripeAmount } = pspAmounts(STRIPE_EXPONENTS);

export function whyStripeCannotExpress(money: Money): string | undefined {
  const { currency } = money;
  const stripeAmount = toStripeAmount(money);
  if (!Number.isInteger(stripeAmount)) return `must be a multiple of 100: Stripe takes whole ${currency} only`;
  if (exponentOf(currency) === 3 && stripeAmount % 10 !== 0)
    return `must be a multiple of 10 for ${currency} at Stripe`;
  if (stripeAmount > EIGHT_DIGITS && !MAY_EXCEED_EIGHT_DIGITS.has(currency)) {
    return `must be at most ${Math.floor((EIGHT_DIGITS * money.amount) / stripeAmount)} for ${currency} at Stripe`;
  }
  return undefined;
}
