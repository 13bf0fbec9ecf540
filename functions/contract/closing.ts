// What the routes about the books' settings and months show.
import * as z from "zod";
import { id, minorUnits, time } from "./resources.ts";

const text = z.string();
const month = text.describe("YYYY-MM, in the books' time zone.");

export const books = z.object({
  timeZone: text,
  writeOffThresholds: z.record(text, minorUnits).describe("By currency. A larger write-off needs a second operator."),
  accountCodes: z.record(text, text).describe("By account, such as `fees:stripe`, or by its kind, such as `fees`."),
});

export const feeRate = z.object({
  pspAccount: text,
  month,
  currency: text,
  charges: minorUnits,
  fees: minorUnits,
  percent: z.number().nullable().describe("The fees as a share of the charges."),
});

export const close = z
  .object({
    id,
    month,
    status: z.enum(["QUEUED", "REFUSED", "WRITING", "CLOSED", "REOPENED"]),
    operator: text,
    carryOver: text.nullable().describe("Why unresolved breaks do not stop it."),
    refusal: text.nullable(),
    packHash: text.nullable().describe("The SHA-256 of the pack's manifest.json."),
    reopening: z.object({ by: text, reason: text, at: time }).nullable(),
    createdAt: time,
  })
  .meta({ id: "Close" });

export const checklist = z.object({
  month,
  close: close.nullable().describe("Its latest."),
  hasEnded: z.boolean(),
  nextToClose: month.nullable().describe("Null until a month is closed."),
  unresolvedBreaks: z.int().describe("Of this month and earlier ones."),
  awaitedWriteOffs: z.int(),
  unfinishedFiles: z.int().describe("Still loading, or not yet seen by a run."),
  unsettledRecords: z.int().describe("Counting stops at 10,000 for each PSP account."),
  payoutsInTransit: z.int(),
  banksBehind: z.array(text).describe("Bank accounts whose statements do not reach the month's end."),
  accountsWithNoBank: z.array(text),
});

export const packFile = z.object({ name: text, bytes: z.int(), sha256: text, downloadUrl: text });

export type Books = z.output<typeof books>;
export type FeeRate = z.output<typeof feeRate>;
export type Close = z.output<typeof close>;
export type Checklist = z.output<typeof checklist>;
export type PackFile = z.output<typeof packFile>;
