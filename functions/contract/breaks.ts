// What the routes about many breaks show.
import * as z from "zod";
import { id, minorUnits, time } from "./resources.ts";
import { breakDecisions } from "./vocabulary.ts";

const text = z.string();
const sums = z.record(text, minorUnits);
const stakes = sums.describe("The money in question, by currency and without signs.");

const breakGroup = z.object({
  key: text.describe("The value for the list's filter."),
  name: text,
  pspAccount: text.nullable(),
  count: z.int(),
  totals: stakes,
  unmatchedLines: z.int().describe("Unresolved lines that name no payment of ours."),
});

export const breakGroups = z.object({
  count: z.int(),
  totals: stakes,
  reasons: z.array(breakGroup),
  files: z.array(breakGroup),
  batches: z.array(breakGroup),
});

export const breakPreview = z.object({
  count: z.int().describe("The breaks that the action applies to."),
  digest: text.describe("Of the ids of all that match the filter."),
  totals: sums.describe("What the PSP settled less what we booked, by currency: the gains less the losses."),
  gains: sums,
  losses: sums,
  leftOut: z.record(text, z.int()).describe("The other breaks that match the filter, by why."),
  needsApproval: z.boolean().describe("It is a write-off that must wait for a second operator."),
});

export const breakAction = breakPreview
  .extend({
    id,
    action: z.enum(breakDecisions),
    status: z.enum(["AWAITING_APPROVAL", "QUEUED", "RUNNING", "COMPLETED", "CANCELLED"]),
    operator: text,
    approvedBy: text.nullable(),
    cancelledBy: text.nullable(),
    reason: text.nullable(),
    assignee: text.nullable(),
    done: z.int(),
    skipped: z.record(text, z.int()).describe("Those that had changed when their turn came, by how."),
    createdAt: time,
    completedAt: time.nullable(),
  })
  .meta({ id: "BreakAction" });

export type BreakGroup = z.output<typeof breakGroup>;
export type BreakGroups = z.output<typeof breakGroups>;
export type BreakPreview = z.output<typeof breakPreview>;
export type BreakAction = z.output<typeof breakAction>;
