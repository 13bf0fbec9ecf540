// Signals, conditions and rules, as a person reads them.
import type { Signals } from "../../contract/risk.ts";
import type { RiskRule } from "../../contract/rules.ts";
import { authentications, cardFundings, countedKeys, riskLevels } from "../../contract/vocabulary.ts";
import { money, words } from "../format.ts";

export type Test = "in" | "notIn" | "atLeast" | "atMost" | "is";

/** One test of one signal. `key` is that of metadata, and `minutes` the window of a count. */
export interface Condition {
  signal: string;
  test: Test;
  value: unknown;
  key?: string;
  minutes?: number;
}

interface Signal {
  title: string;
  tests: Test[];
  hint?: string;
}

const LIST: Test[] = ["in", "notIn"];
const RANGE: Test[] = ["atLeast", "atMost"];
const KEYS: Record<string, string> = { Email: "e-mail", Ip: "IP address" };

function countTitle(signal: string): string {
  const [what = "", key = ""] = signal.split("By");
  return `${words(what)} by this ${KEYS[key] ?? key.toLowerCase()}`;
}

export const SIGNALS: Record<string, Signal> = {
  amount: { title: "Amount", tests: RANGE, hint: "5000.00" },
  currency: { title: "Currency", tests: LIST, hint: "EUR" },
  offSession: { title: "Off-session", tests: ["is"], hint: "yes or no" },
  metadata: { title: "Metadata", tests: LIST },
  customerId: { title: "Customer", tests: LIST },
  customerEmail: { title: "E-mail", tests: LIST },
  customerIp: { title: "IP address", tests: LIST },
  deviceId: { title: "Device", tests: LIST },
  cardCountry: { title: "Card's country", tests: LIST, hint: "BR" },
  cardFunding: { title: "Card's funding", tests: LIST, hint: cardFundings.join("\n") },
  cardFingerprint: { title: "Card's fingerprint", tests: LIST },
  authentication: { title: "3-D Secure", tests: LIST, hint: authentications.join("\n") },
  riskLevel: { title: "PSP's risk level", tests: LIST, hint: riskLevels.join("\n") },
  ...Object.fromEntries(
    countedKeys
      .flatMap((key) => [`paymentsBy${key}`, `declinesBy${key}`])
      .map((name) => [name, { title: countTitle(name), tests: RANGE }]),
  ),
};

export const TESTS: Record<Test, string> = {
  in: "is one of",
  notIn: "is none of",
  atLeast: "is at least",
  atMost: "is at most",
  is: "is",
};

const OWN_RULES: Record<string, string> = {
  "cardTesting.order": "Card testing on one order",
  "cardTesting.customer": "Card testing by one customer",
  "cardTesting.email": "Card testing under one e-mail",
  "cardTesting.ip": "Card testing from one IP address",
  "cuadre.cardUnknown": "The PSP told nothing of the card, so no rule about it could fire",
  "cuadre.cannotHold": "Its method cannot be held for a review",
};

export const isOwnRule = (name: string): boolean => Object.hasOwn(OWN_RULES, name);

export const ruleTitle = (name: string): string => (isOwnRule(name) ? String(OWN_RULES[name]) : name);

export function conditionsOf({ when: { metadata = {}, ...others } }: RiskRule): Condition[] {
  const testsIn = ({ minutes, ...tests }: Record<string, unknown>, signal: string, key?: string): Condition[] =>
    Object.entries(tests).map(([test, value]) => ({
      signal,
      test: test as Test,
      value,
      key,
      minutes: minutes as number,
    }));
  return [
    ...Object.entries(others).flatMap(([signal, tests]) => testsIn(tests, signal)),
    ...Object.entries(metadata).flatMap(([key, tests]) => testsIn(tests, "metadata", key)),
  ];
}

function titleOf({ signal, key, minutes }: Pick<Condition, "signal" | "key" | "minutes">): string {
  const title = SIGNALS[signal]?.title ?? countTitle(signal);
  return key ? `${title} “${key}”` : minutes ? `${title} in ${minutes.toLocaleString("en")} min` : title;
}

function shown(value: unknown): string {
  if (!Array.isArray(value)) return typeof value === "boolean" ? (value ? "yes" : "no") : String(value);
  return value.length > 5 ? `${value.slice(0, 3).join(", ")} and ${value.length - 3} more` : value.join(", ");
}

export function sentencesOf(rule: RiskRule): string[] {
  const [currency] = rule.when.currency?.in ?? [];
  const amount = (value: number): string => (currency ? money(value, currency) : `${value} minor units`);
  return conditionsOf(rule).map(
    ({ test, value, ...of }) =>
      `${titleOf(of)} ${TESTS[test]} ${of.signal === "amount" ? amount(Number(value)) : shown(value)}`,
  );
}

/** Without those that the page shows anyway, and the hashes, which tell a person nothing. */
export function factsOf({
  amount,
  currency,
  offSession,
  customerEmail,
  customerIp,
  deviceId,
  ...others
}: Signals): [string, string][] {
  return Object.entries({ ...others, ...(offSession && { offSession }) }).map(([name, value]) => {
    const [signal = "", minutes] = name.split(":");
    const of = name.startsWith("metadata.")
      ? { signal: "metadata", key: name.slice("metadata.".length) }
      : { signal, minutes: Number(minutes) };
    return [titleOf(of), shown(value)];
  });
}

export function inOneLine(signals: Signals): string {
  return factsOf(signals)
    .map(([title, value]) => `${title}: ${value}`)
    .join(" · ");
}
