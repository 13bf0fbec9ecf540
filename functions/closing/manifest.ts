// A pack's hash is that of its manifest, which has the hash of every other file.
import * as z from "zod";

export const MANIFEST = "manifest.json";
/** For `sha256sum -c`. It covers the manifest too. */
export const CHECKSUMS = "SHA256SUMS";
export const PAGE = "report.html";

const text = z.string();
const digits = text.regex(/^-?\d+$/).describe("Minor units, as text so that no digit is lost.");
const balances = z.array(z.object({ account: text, currency: text, balance: digits }));

const packFacts = z.object({
  month: text,
  timeZone: text,
  closedBy: text,
  closedAt: text,
  carriedOver: z.object({ breaks: z.int(), reason: text }).nullable(),
  previousPack: z.object({ month: text, hash: text }).nullable(),
  replacedPacks: z.array(z.object({ hash: text, by: text, reason: text, at: text })),
  accountCodes: z.record(text, text),
  sourceFiles: z.array(z.object({ key: text, sha256: text.nullable(), rows: z.int() })),
  opening: balances,
  closing: balances,
});

const listedFile = z.object({
  name: text.regex(/^\w[\w.-]*$/),
  bytes: z.int(),
  sha256: text,
  rows: z.int().optional(),
  totals: z.record(text, z.record(text, digits)).optional().describe("Of each column of amounts, by currency."),
});

export const manifest = z.object({ format: z.literal(1), ...packFacts.shape, files: z.array(listedFile) });

export type PackFacts = z.output<typeof packFacts>;
export type ListedFile = z.output<typeof listedFile>;
export type Manifest = z.output<typeof manifest>;
