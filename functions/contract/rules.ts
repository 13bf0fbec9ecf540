// A merchant's risk rules, as an operator writes them; see docs/risk.md.
import * as z from "zod";
import { currency, flag, oneOf, string, text, textOf } from "./fields.ts";
import { limits } from "./limits.ts";
import { authentications, cardFundings, countedKeys, riskLevels, ruleActions } from "./vocabulary.ts";

const isGiven = (object: object): boolean => Object.keys(object).length > 0;

function whole(least: number, most: number): z.ZodInt {
  return z.int(`must be an integer from ${least} to ${most}`).min(least).max(most);
}

function listed<Value extends z.ZodType<string>>(value: Value) {
  const list = z.array(value, `must be a list of 1 to ${limits.valuesInList} values`).min(1).max(limits.valuesInList);
  return z
    .strictObject({ in: list, notIn: list }, "must be an object with `in` or `notIn`")
    .partial()
    .refine(isGiven, "needs `in` or `notIn`");
}

function ranged(most: number) {
  const bound = whole(0, most).optional();
  return z
    .strictObject({ atLeast: bound, atMost: bound }, "must be an object with `atLeast` or `atMost`")
    .refine(({ atLeast, atMost }) => (atLeast ?? atMost) !== undefined, "needs `atLeast` or `atMost`")
    .refine(({ atLeast = 0, atMost = most }) => atLeast <= atMost, "can never hold, as `atLeast` is above `atMost`");
}

const count = ranged(limits.countedTries).safeExtend({ minutes: whole(1, limits.windowMinutes) });
const counts = Object.fromEntries(
  countedKeys.flatMap((key) => [`paymentsBy${key}`, `declinesBy${key}`]).map((name) => [name, count]),
) as Record<`${"payments" | "declines"}By${(typeof countedKeys)[number]}`, typeof count>;

/** "UK" has a name too, but only as another spelling of GB. */
function isCountry(code: string): boolean {
  const names = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
  return /^[A-Z]{2}$/.test(code) && new Intl.Locale(`und-${code}`).region === code && names.of(code) !== undefined;
}

const aboutCard = {
  cardCountry: listed(string.toUpperCase().refine(isCountry, "must be a country's two letters, such as BR or GB")),
  cardFunding: listed(oneOf(cardFundings)),
  cardFingerprint: listed(text),
  authentication: listed(oneOf(authentications)),
  riskLevel: listed(oneOf(riskLevels)),
};

const conditions = z
  .strictObject(
    {
      amount: ranged(limits.amount),
      currency: listed(currency),
      offSession: z.strictObject({ is: flag }, "must be an object with `is`"),
      metadata: z.record(text, listed(text), "must be an object of keys").refine(isGiven, "needs a key"),
      customerId: listed(text),
      customerEmail: listed(text.regex(/^\s*[^@\s*]+@[^@\s]+\s*$/, "must be a whole e-mail address")),
      customerIp: listed(z.union([z.ipv4(), z.ipv6(), z.cidrv6().endsWith("/64")], "must be one IP address")),
      deviceId: listed(text),
      ...aboutCard,
      ...counts,
    },
    "must be an object of conditions",
  )
  .partial()
  .refine(isGiven, "needs a condition");

export const riskRule = z
  .strictObject(
    {
      name: textOf(80).refine((name) => !/^(cardTesting|cuadre)\./.test(name), "is reserved"),
      when: conditions.describe("All must hold. One whose signal is missing does not."),
      // biome-ignore lint/suspicious/noThenProperty: it is never a function, so nothing takes a rule for a promise.
      then: oneOf(ruleActions),
      isShadow: flag.optional().describe("It is recorded, and not applied."),
      ifCannotHold: oneOf(["block", "allow"])
        .optional()
        .describe("For a review of a method with no holds. By default, block."),
    },
    "must be a rule",
  )
  .refine(
    ({ when, then }) =>
      then !== "authenticate" || !Object.keys(when).some((name) => name in aboutCard || name.endsWith("Card")),
    {
      path: ["then"],
      error: "cannot be authenticate, since the card is known only afterwards",
    },
  )
  .refine(({ then, ifCannotHold }) => !ifCannotHold || then === "review", {
    path: ["ifCannotHold"],
    error: "is only for a review",
  });

const declines = whole(1, 100).nullable().describe("How many declines block it. Null turns that off.");

export const cardTesting = z.strictObject({
  minutes: whole(1, 24 * 60),
  order: declines,
  customer: declines,
  email: declines,
  ip: declines,
});

export const ruleSetRequest = z.strictObject({
  rules: z
    .array(riskRule, `must be a list of at most ${limits.rulesOfMerchant} rules`)
    .max(limits.rulesOfMerchant)
    .superRefine((rules, context) => {
      const place = rules.findIndex(({ name }, index) => rules.findIndex((other) => other.name === name) < index);
      if (place >= 0)
        context.addIssue({ code: "custom", path: [place, "name"], message: "is that of an earlier rule" });
    })
    .optional()
    .describe("The whole list. If it is left out, the rules stay as they are."),
  cardTesting: cardTesting.partial().optional().describe("A setting that is left out stays as it is."),
  version: whole(0, 2 ** 31 - 1)
    .optional()
    .describe("The one that you read. If another is in force by now, nothing changes."),
});

export type RiskRule = z.output<typeof riskRule>;
export type CardTesting = z.output<typeof cardTesting>;
export type RuleSetRequest = z.output<typeof ruleSetRequest>;
