import * as z from "zod";
import { date, explanation, id, slug, textOf } from "../fields.ts";
import { statementLayout } from "../layouts.ts";
import { ADMIN, ANYONE, FINANCE, ops, pageOf } from "../route.ts";

const bankAccountSettings = z
  .strictObject({
    number: textOf(64).describe("The IBAN, or the number that its statements give."),
    pspAccounts: z.array(slug, "must be a list of PSP accounts' names").max(100),
    followedFrom: date,
    layout: statementLayout.nullable(),
  })
  .partial();

const ofEntry = explanation.extend({ entryId: id });

export type BankAccountSettings = z.output<typeof bankAccountSettings>;

export const bankRoutes = {
  listBankAccounts: ops("GET /bank-accounts", ANYONE, {
    summary: "List the bank accounts",
    answers: ({ bankAccount }) => pageOf(bankAccount),
  }),
  putBankAccount: ops("PUT /bank-accounts/{name}", ADMIN, {
    summary: "Create a bank account, or change the settings that are given",
    input: bankAccountSettings,
    answers: ({ bankAccount }) => ({ 200: bankAccount }),
  }),
  getPayout: ops("GET /payouts/{id}", FINANCE, {
    summary: "Read a payout with its bank entries, and those that could be its own",
    answers: ({ payoutAtBank }) => ({ 200: payoutAtBank }),
  }),
  matchPayout: ops("POST /payouts/{id}/match", FINANCE, {
    summary: "Match a bank entry to a payout by hand",
    input: ofEntry,
    answers: ({ payoutAtBank }) => ({ 200: payoutAtBank }),
  }),
  unmatchPayout: ops("POST /payouts/{id}/unmatch", FINANCE, {
    summary: "Undo a match, whoever made it",
    input: ofEntry,
    answers: ({ payoutAtBank }) => ({ 200: payoutAtBank }),
  }),
};
