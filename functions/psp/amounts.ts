import { exponentOf, type Money } from "../contract/money.ts";

export interface PspAmounts {
  /** Not an integer if the PSP cannot express it. */
  toPsp(money: Money): number;
  fromPsp(amount: number, currency: string): Money;
}

/** `exponents` names the currencies whose decimals at the PSP differ from ISO 4217. */
export function pspAmounts(exponents: Record<string, number>): PspAmounts {
  const extraDigits = (currency: string): number =>
    (exponents[currency] ?? exponentOf(currency)) - exponentOf(currency);
  return {
    toPsp: ({ amount, currency }) => shift(amount, extraDigits(currency)),
    fromPsp(pspAmount, pspCurrency) {
      const currency = pspCurrency.toUpperCase();
      const amount = shift(pspAmount, -extraDigits(currency));
      if (!Number.isSafeInteger(amount))
        throw new RangeError(`The PSP's ${pspAmount} is no whole amount of ${currency}`);
      return { amount, currency };
    },
  };
}

function shift(amount: number, digits: number): number {
  return digits < 0 ? amount / 10 ** -digits : amount * 10 ** digits;
}
