// What the routes about bank accounts show.
import * as z from "zod";
import { statementLayout } from "./layouts.ts";
import { bankEntry, id, payout } from "./resources.ts";

const text = z.string();

export const bankAccount = z
  .object({
    name: text,
    number: text,
    pspAccounts: z.array(text).describe("Those that pay into it."),
    followedFrom: z.iso.date().nullable().describe("Earlier payouts are not waited for."),
    lastDay: z.iso.date().nullable().describe("The last day that its statements cover."),
    layout: statementLayout.nullable(),
  })
  .meta({ id: "BankAccount" });

export const payoutAtBank = payout
  .extend({
    fileId: id,
    entries: z.array(bankEntry).describe("Those that are matched to it."),
    candidates: z
      .array(bankEntry)
      .describe("Up to 50 around its date that no payout has, the closest in amount first."),
  })
  .meta({ id: "PayoutAtBank" });

export type BankAccount = z.output<typeof bankAccount>;
export type PayoutAtBank = z.output<typeof payoutAtBank>;
