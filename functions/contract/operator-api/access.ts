import * as z from "zod";
import { currency, date, flag, numberedPage, oneOf, operatorName, slug, text, timeZone } from "../fields.ts";
import { reportLayout } from "../layouts.ts";
import { limits } from "../limits.ts";
import { priceList } from "../prices.ts";
import { ADMIN, ANYONE, ops, pageOf } from "../route.ts";
import { operatorRoles } from "../vocabulary.ts";

const accountInUse = z.union(
  [slug, z.strictObject({ name: slug, currencies: z.array(currency).min(1).max(200) })],
  "must be an account's name, or an object with its name and currencies",
);

const merchantChanges = z
  .strictObject({
    requestsPerSecond: z.int("must be an integer from 1 to 1000000").min(1).max(1_000_000),
    pspAccount: slug.describe("Its only account."),
    pspAccounts: z
      .array(accountInUse, `must be a list of 1 to ${limits.accountsOfMerchant} accounts`)
      .min(1)
      .max(limits.accountsOfMerchant)
      .describe("The preferred one first."),
  })
  .partial()
  .refine(({ pspAccount, pspAccounts }) => !pspAccount || !pspAccounts, {
    path: ["pspAccount"],
    error: "must be left out beside pspAccounts",
  });

const pspAccountSettings = z
  .strictObject({
    timeZone,
    lagBusinessDays: z.int("must be an integer from 0 to 30").min(0).max(30),
    startsOn: date.nullable(),
    isShared: flag,
    isPaused: flag,
    layout: reportLayout.nullable(),
    prices: priceList.nullable(),
    reportingMerchant: slug.nullable(),
  })
  .partial();

const auditFilter = numberedPage.extend({
  sort: oneOf(["oldest", "newest"]).default("oldest"),
  actor: text.optional(),
  action: text.optional(),
});

export type AuditFilter = z.output<typeof auditFilter>;
export type MerchantChanges = z.output<typeof merchantChanges>;
export type PspAccountSettings = z.output<typeof pspAccountSettings>;

export const accessRoutes = {
  getSelf: ops("GET /me", ANYONE, {
    summary: "Read whose key this is, and what it may do",
    answers: ({ self }) => ({ 200: self }),
  }),
  createOperator: ops("POST /operators", ADMIN, {
    summary: "Add an operator",
    input: z.strictObject({ name: operatorName, role: oneOf(operatorRoles) }),
    answers: ({ apiKey, operator }) => ({ 201: operator.extend({ apiKey }) }),
  }),
  listOperators: ops("GET /operators", ANYONE, {
    summary: "List the operators",
    answers: ({ operator }) => pageOf(operator),
  }),
  removeOperator: ops("DELETE /operators/{name}", ADMIN, {
    summary: "Remove an operator and their key",
    answers: ({ operator }) => ({ 200: operator }),
  }),
  listPspAccounts: ops("GET /psp-accounts", ANYONE, {
    summary: "List the PSP accounts",
    answers: ({ pspAccount }) => pageOf(pspAccount),
  }),
  putPspAccount: ops("PUT /psp-accounts/{name}", ADMIN, {
    summary: "Create a PSP account, or change the settings that are given",
    input: pspAccountSettings,
    answers: ({ pspAccount }) => ({ 200: pspAccount }),
  }),
  createMerchant: ops("POST /merchants", ADMIN, {
    summary: "Add a merchant",
    input: z.strictObject({ id: slug, pspAccount: slug }),
    answers: ({ apiKey }) => ({ 201: z.object({ id: z.string(), pspAccount: z.string(), apiKey }) }),
  }),
  updateMerchant: ops("PATCH /merchants/{id}", ADMIN, {
    summary: "Change a merchant's rate or PSP accounts",
    input: merchantChanges,
    answers: ({ merchant }) => ({ 200: merchant }),
  }),
  listMerchants: ops("GET /merchants", ANYONE, {
    summary: "List the merchants",
    answers: ({ merchant }) => pageOf(merchant),
  }),
  listMerchantKeys: ops("GET /merchants/{id}/keys", ANYONE, {
    summary: "List a merchant's keys",
    answers: ({ merchantKey }) => pageOf(merchantKey),
  }),
  createMerchantKey: ops("POST /merchants/{id}/keys", ADMIN, {
    summary: "Add a key, and perhaps retire the others",
    input: z.strictObject({
      retireOthersInSeconds: z.int("must be an integer from 0 to 2592000").min(0).max(2_592_000).optional(),
    }),
    answers: ({ apiKey, merchantKey }) => ({ 201: merchantKey.extend({ apiKey }) }),
  }),
  revokeMerchantKey: ops("DELETE /merchants/{id}/keys/{keyId}", ADMIN, {
    summary: "Revoke a key",
    answers: ({ merchantKey }) => ({ 200: merchantKey }),
  }),
  listAuditEntries: ops("GET /audit", ANYONE, {
    summary: "Read the audit trail, by default the oldest first",
    input: auditFilter,
    answers: ({ auditEntry }) => pageOf(auditEntry),
  }),
};
