import { limits } from "../contract/limits.ts";
import { exponentOf, isCurrency, withThousands } from "../contract/money.ts";

/** By ISO 4217, from which the browser's own idea of a currency's decimals can differ. */
export function figure(amount: number, currency: string): string {
  return (isCurrency(currency) ? withThousands({ amount, currency }) : amount.toLocaleString("en")).replace("-", "−");
}

export function money(amount: number | null, currency: string | null): string {
  return amount === null || currency === null ? "—" : `${figure(amount, currency)} ${currency}`;
}

export function sums(byCurrency: Record<string, number>): string {
  return Object.entries(byCurrency)
    .map(([currency, amount]) => money(amount, currency))
    .join(", ");
}

/** Such as "a loss of 1.00 EUR and a gain of 2.00 USD". */
export function gainsAndLosses(byCurrency: Record<string, number>): string {
  return Object.entries(byCurrency)
    .map(([currency, amount]) => `a ${amount < 0 ? "loss" : "gain"} of ${money(Math.abs(amount), currency)}`)
    .join(" and ");
}

/** In minor units. A comma is refused, since it could mean thousands or decimals. */
export function parseAmount(text: string, currency: string): number | undefined {
  const [, whole, fraction = ""] = /^(\d+)(?:\.(\d+))?$/.exec(text.trim()) ?? [];
  const exponent = exponentOf(currency);
  if (!whole || fraction.length > exponent) return undefined;
  const amount = Number(whole + fraction.padEnd(exponent, "0"));
  return amount >= 1 && amount <= limits.amount ? amount : undefined;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  const units = [
    ["day", 86_400_000],
    ["hour", 3_600_000],
    ["minute", 60_000],
  ] as const;
  const [unit, size] = units.find(([, size]) => ms >= size) ?? ["second", 1_000];
  return count(Math.floor(ms / size), unit);
}

/** "REQUIRES_ACTION" and "PaymentCaptured" become "Requires action" and "Payment captured". */
export function words(code: string): string {
  const text = code
    .replace(/(?<=[a-z])(?=[A-Z])|_/g, " ")
    .toLowerCase()
    .replace(/\bpsp\b/, "PSP");
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const SHORT_TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/** A calendar day, which is the same in every zone. */
export function day(date: string | null): string {
  return date ? DAY.format(new Date(date)) : "—";
}

const MONTH = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });

export function monthName(month: string): string {
  return MONTH.format(new Date(month));
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
