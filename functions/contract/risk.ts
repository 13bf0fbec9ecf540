// What the API shows of risk rules and reviews.
import * as z from "zod";
import { id, minorUnits, payment, time } from "./resources.ts";
import { cardTesting, type RiskRule } from "./rules.ts";
import { ruleActions } from "./vocabulary.ts";

const text = z.string();

const signals = z
  .record(text, z.union([text, z.number(), z.boolean()]))
  .describe(
    "As they were seen. A count's name ends in its minutes. An e-mail, an address and a device are keyed hashes.",
  );

export const ruleSet = z.object({
  version: z.int().describe("0 until the rules are first changed."),
  cardTesting,
  rules: z.array(
    z
      .looseObject({ name: text, when: z.object({}).loose() })
      .describe("As it was saved.") as z.ZodType as z.ZodType<RiskRule>,
  ),
});

export const ruleSetVersion = z.object({ version: z.int(), operator: text, createdAt: time, rules: z.int() });

export const ruleHits = z
  .object({
    rule: text,
    hits: z.int(),
    hasMore: z.boolean(),
    approved: z.int(),
    rejected: z.int(),
    lastAt: time.nullable(),
  })
  .describe("Of the last 30 days. With `hasMore`, only the latest were counted.");

export const rulePreview = z.object({
  examined: z.int(),
  backTo: time.nullable().describe("The time of the oldest payment that was examined."),
  nextCursor: id.nullable().describe("Set if older payments are left. Ask again with it, and add the answers up."),
  totals: z.array(
    z.object({ currency: text, count: z.int(), amount: minorUnits, captured: z.int(), disputed: z.int() }),
  ),
});

export const screeningEntry = z.object({
  isAboutCard: z.boolean(),
  version: z.int(),
  // biome-ignore lint/suspicious/noThenProperty: it is never a function.
  hits: z.array(z.object({ rule: text, then: z.enum(ruleActions), isShadow: z.boolean() })),
  signals,
});

export const review = z.object({
  payment,
  merchantId: text,
  endsAt: time.describe("When its hold is released, if nobody has decided."),
  rules: z.array(text),
  signals,
  otherPayments: z.array(payment).describe("The latest ten of the same customer, e-mail or card."),
});

export type Signals = z.output<typeof signals>;
export type RuleSet = z.output<typeof ruleSet>;
export type RuleSetVersion = z.output<typeof ruleSetVersion>;
export type RuleHits = z.output<typeof ruleHits>;
export type RulePreview = z.output<typeof rulePreview>;
export type ScreeningEntry = z.output<typeof screeningEntry>;
export type Review = z.output<typeof review>;
