import * as z from "zod";
import { accountFilter, currency, date, instant, string, textOf, timeZone } from "../fields.ts";
import { minorAmount } from "../prices.ts";
import { ANYONE, FINANCE, ops, pageOf } from "../route.ts";

const journalFilter = z
  .strictObject({
    from: date,
    to: date,
    cursor: string.regex(/^\d{1,17}-\d{1,15}$/, "must come from the Link header of an earlier answer").optional(),
  })
  .refine(({ from, to }) => from <= to, { path: ["to"], error: "must not lie before from" });

const accountOrKind = string.regex(
  /^(bank|write_offs|(psp|merchant|fees|conversion|reserve|adjustments|carried|other_system|in_transit|bank)(:[\w-]+)?)$/,
  "must be an account of the ledger, such as fees:stripe, or its kind, such as fees",
);

const bookSettings = z
  .strictObject({
    timeZone,
    writeOffThresholds: z.record(currency, minorAmount, "must have an amount for each currency"),
    accountCodes: z.record(accountOrKind, textOf(64), "must have a code for each account"),
  })
  .partial();

export type JournalFilter = z.output<typeof journalFilter>;

export const ledgerRoutes = {
  getBooks: ops("GET /books", ANYONE, {
    summary: "Read the books' settings",
    answers: ({ books }) => ({ 200: books }),
  }),
  putBooks: ops("PUT /books", FINANCE, {
    summary: "Change the settings that are given. Only an admin may change the thresholds.",
    input: bookSettings,
    answers: ({ books }) => ({ 200: books }),
  }),
  listFeeRates: ops("GET /fee-rates", ANYONE, {
    summary: "List the effective fee rate by account, month and currency, for the last 24 months that have one",
    answers: ({ feeRate }) => pageOf(feeRate),
  }),
  getBalances: ops("GET /balances", ANYONE, {
    summary: "Read the ledger's balances",
    input: z.strictObject({ asOf: instant.optional() }),
    answers: ({ balance, time }) => ({ 200: z.object({ asOf: time, isFinal: z.boolean(), data: z.array(balance) }) }),
  }),
  getJournal: ops("GET /journal", ANYONE, {
    summary: "Export the journal. Follow the Link header.",
    input: journalFilter,
    answers: () => ({ 200: "text/csv" }),
  }),
  listUnsettled: ops("GET /unsettled", ANYONE, {
    summary: "List what has moved and is not settled",
    input: accountFilter,
    answers: ({ unsettledRecord }) => pageOf(unsettledRecord),
  }),
};
