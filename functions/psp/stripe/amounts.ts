import { exponentOf, type Money } from "../../contract/money.ts";

// Where Stripe's decimals differ from ISO 4217: https://docs.stripe.com/currencies
const STRIPE_EXPONENTS: Record<string, number> = { ISK: 2, UGX: 2, MGA: 0 };
const EIGHT_DIGITS = 99_999_999;
const MAY_EXCEED_EIGHT_DIGITS = new Set(["COP", "HUF", "IDR", "INR", "JPY", "LBP"]);

function extraDigits(currency: string): number {
  return (STRIPE_EXPONENTS[currency] ?? exponentOf(currency)) - exponentOf(currency);
}

function shift(amount: number, digits: number): number {
  return digits < 0 ? amount / 10 ** -digits : amount * 10 ** digits;
}

export function toStripeAmount({ amount, currency }: Money): number {
  return shift(amount, extraDigits(currency));
}

export function fromStripeAmount(stripeAmount: number, stripeCurrency: string): Money {
  const currency = stripeCurrency.toUpperCase();
  const amount = shift(stripeAmount, -extraDigits(currency));
  if (!Number.isSafeInteger(amount)) throw new RangeError(`Stripe's ${stripeAmount} is no whole amount of ${currency}`);
  return { amount, currency };
}

export function whyStripeCannotExpress(money: Money): string | undefined {
  const { currency } = money;
  const stripeAmount = toStripeAmount(money);
  if (!Number.isInteger(stripeAmount)) return `must be a multiple of 100: Stripe takes whole ${currency} only`;
  if (exponentOf(currency) === 3 && stripeAmount % 10 !== 0)
    return `must be a multiple of 10 for ${currency} at Stripe`;
  if (stripeAmount > EIGHT_DIGITS && !MAY_EXCEED_EIGHT_DIGITS.has(currency)) {
    return `must be at most ${Math.floor(shift(EIGHT_DIGITS, -extraDigits(currency)))} for ${currency} at Stripe`;
  }
  return undefined;
}
