import * as z from "zod";
import { accountFilter, date, explanation, id, numberedPage, page, slug, text } from "../fields.ts";
import { ANYONE, FINANCE, ops, pageOf } from "../route.ts";

const fileName = text.regex(/^(?!\.\.?$)[^/]+$/, "must be a name with no folder");
const upload = z
  .strictObject({ pspAccount: slug.optional(), bankAccount: slug.optional(), fileName, replaces: id.optional() })
  .refine(({ pspAccount, bankAccount }) => !pspAccount !== !bankAccount, {
    path: ["pspAccount"],
    error: "is required for a report, and bankAccount for a statement, but not both",
  });
const fileFilter = z.strictObject({ ...page, version: text.optional() });
const batchFilter = z.strictObject({ ...page, pspAccount: slug.optional(), name: text.optional() });
const payoutFilter = accountFilter.extend({
  q: text.optional().describe("A part of its reference or of its batch's name."),
  batch: text.optional(),
  fileId: id.optional(),
  from: date.optional(),
  to: date.optional(),
});

export type PayoutFilter = z.output<typeof payoutFilter>;
export type FileFilter = z.output<typeof fileFilter>;
export type BatchFilter = z.output<typeof batchFilter>;

export const settlementRoutes = {
  createUpload: ops("POST /uploads", FINANCE, {
    summary: "Get an address that takes a PUT of a settlement file or a bank statement",
    input: upload,
    answers: () => ({ 201: z.object({ key: z.string(), uploadUrl: z.string() }) }),
  }),
  listFiles: ops("GET /settlement-files", ANYONE, {
    summary: "List settlement files, newest first",
    input: fileFilter,
    answers: ({ settlementFile }) => pageOf(settlementFile),
  }),
  getFile: ops("GET /settlement-files/{id}", ANYONE, {
    summary: "Read a settlement file's state",
    answers: ({ settlementFile }) => ({ 200: settlementFile }),
  }),
  downloadFile: ops("GET /settlement-files/{id}/download", FINANCE, {
    summary: "Get an address that gives the file as it came",
    answers: () => ({ 200: z.object({ downloadUrl: z.string() }) }),
  }),
  withdrawFile: ops("POST /settlement-files/{id}/withdraw", FINANCE, {
    summary: "Take a file out of the books. Poll it until it is WITHDRAWN.",
    input: explanation,
    answers: ({ settlementFile }) => ({ 202: settlementFile }),
  }),
  listReportFetches: ops("GET /report-fetches", ANYONE, {
    summary: "List the reports that are fetched from PSPs",
    input: numberedPage,
    answers: ({ reportFetch }) => pageOf(reportFetch),
  }),
  listBatches: ops("GET /batches", ANYONE, {
    summary: "List batches with their bridges, newest first",
    input: batchFilter,
    answers: ({ batch }) => pageOf(batch),
  }),
  listPayouts: ops("GET /payouts", ANYONE, {
    summary: "List payouts with their status, newest first",
    input: payoutFilter,
    answers: ({ listedPayout }) => pageOf(listedPayout),
  }),
};
