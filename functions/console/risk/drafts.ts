// A rule's conditions as the form has them: all text, one for each test.
import { exponentOf, isCurrency, toDecimal } from "../../contract/money.ts";
import type { RiskRule } from "../../contract/rules.ts";
import { Failure } from "../api.ts";
import { parseAmount } from "../format.ts";
import { conditionsOf, SIGNALS, type Test } from "./signals.ts";

export interface Draft {
  signal: string;
  test: Test;
  text: string;
  key: string;
  minutes: string;
}

export const isCount = (signal: string): boolean => signal.includes("By");
export const isList = (test: Test): boolean => test === "in" || test === "notIn";

export function newDraft(signal: string): Draft {
  return { signal, test: SIGNALS[signal]?.tests[0] ?? "in", text: "", key: "", minutes: "60" };
}

export function draftsOf(rule: RiskRule): Draft[] {
  const [currency] = rule.when.currency?.in ?? [];
  return conditionsOf(rule).map(({ signal, test, value, key = "", minutes = 60 }) => {
    const draft = { signal, test, key, minutes: String(minutes) };
    if (signal === "amount")
      return { ...draft, text: currency ? toDecimal({ amount: Number(value), currency }) : `${value} minor units` };
    if (test === "is") return { ...draft, text: value ? "yes" : "no" };
    return { ...draft, text: [value].flat().join("\n") };
  });
}

/** An id or a value of metadata may hold a comma. */
function valuesIn({ signal, text }: Draft): string[] {
  const separator = ["metadata", "customerId", "deviceId"].includes(signal) ? "\n" : /[\s,;]/;
  return text
    .split(separator)
    .map((value) => value.trim())
    .filter(Boolean);
}

function amountIn({ text }: Draft, drafts: Draft[]): number {
  if (/^\d+ minor units$/.test(text)) return Number.parseInt(text, 10);
  const currencies = drafts
    .filter(({ signal, test }) => signal === "currency" && test === "in")
    .flatMap(valuesIn)
    .map((code) => code.toUpperCase());
  if (!currencies.every(isCurrency) || new Set(currencies.map(exponentOf)).size !== 1)
    refuse("An amount needs a condition that names its currency, or several with the same decimals.");
  return parseAmount(text, String(currencies[0])) ?? refuse(`“${text}” is not an amount. Write it like 5000.00.`);
}

function valueOfDraft(draft: Draft, drafts: Draft[]): unknown {
  const { signal, test, text } = draft;
  if (isList(test)) return valuesIn(draft);
  if (signal === "amount") return amountIn(draft, drafts);
  if (test !== "is") return Number(text);
  return /^(yes|no)$/i.test(text.trim()) ? /yes/i.test(text) : refuse("Off-session is either yes or no.");
}

function refuse(message: string): never {
  throw new Failure(message, 400);
}

export function whenOf(drafts: Draft[]): RiskRule["when"] {
  const [when, metadata] = [new Map<string, object>(), new Map<string, object>()];
  for (const draft of drafts) {
    const { signal, test, key, minutes } = draft;
    const [tests, name] = signal === "metadata" ? [metadata, key] : [when, signal];
    const known: { minutes?: number } = tests.get(name) ?? {};
    if (test in known || (known.minutes ?? Number(minutes)) !== Number(minutes))
      refuse(`“${SIGNALS[signal]?.title}” stands twice. Join the two, or make two rules.`);
    tests.set(name, {
      ...known,
      [test]: valueOfDraft(draft, drafts),
      ...(isCount(signal) && { minutes: Number(minutes) }),
    });
  }
  return { ...Object.fromEntries(when), ...(metadata.size > 0 && { metadata: Object.fromEntries(metadata) }) };
}
