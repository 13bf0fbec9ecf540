import * as z from "zod";
import { bulk, currency, explanation, flag, id, longText, nothing, oneOf, page, slug, text } from "../fields.ts";
import type { OperatorRole } from "../resources.ts";
import { ANYONE, FINANCE, ops, pageOf, STAFF, SUPPORT } from "../route.ts";
import { breakDecisions, breakKinds, breakReasons, breakResolutions, breakStatuses } from "../vocabulary.ts";

const filters = z
  .strictObject({
    status: oneOf([...breakStatuses, "UNRESOLVED"]),
    resolution: oneOf(breakResolutions),
    reason: oneOf(breakReasons),
    kind: oneOf(breakKinds),
    pspAccount: slug,
    merchantId: slug,
    orderId: text,
    paymentId: id,
    assignee: text,
    currency,
    fileId: id,
    batch: text,
    actionId: id.describe("Those that this bulk action decided, or is to decide."),
    minAgeDays: z.coerce.number("must be an integer from 0 to 9999").int().min(0).max(9_999),
    q: text.describe("A whole PSP reference, order id, payment id or break id."),
  })
  .partial();

const breakList = filters.extend({ ...page, sort: oneOf(["oldest", "newest", "largest"]).default("oldest") });
const sums = z.record(currency, z.int("must be an integer"), "must have an integer for each currency");

const bulkRequest = z
  .strictObject({
    action: oneOf(breakDecisions),
    filter: z.strictObject({ ...filters.shape, ids: bulk(id).optional() }, "must be an object of the list's filters"),
    reason: longText.optional(),
    assignee: text.nullish().describe("For `assign`. Null is nobody, and the default is you."),
    preview: flag.default(false),
    expected: z
      .strictObject({
        digest: text,
        count: z.int("must be an integer"),
        totals: sums,
        gains: sums,
        losses: sums,
        needsApproval: flag,
      })
      .partial()
      .optional()
      .describe("From the preview. The action is refused if they no longer hold."),
  })
  .refine(({ action, reason, preview }) => reason || preview || action === "assign", {
    path: ["reason"],
    error: "is required",
  })
  .refine(({ action, assignee }) => assignee === undefined || action === "assign", {
    path: ["assignee"],
    error: "is only for assign",
  });

const note = z.strictObject({ note: longText });

const writeOff = explanation.extend({ amounts: sums.optional().describe("The break's evidence.writeOff.") });

export type BreakFilter = z.output<typeof filters>;
export type BreakList = z.output<typeof breakList>;
export type BreakActionRequest = z.output<typeof bulkRequest>;

/** It answers with the break as the action leaves it. */
function action<Input extends z.ZodType>(name: string, roles: readonly OperatorRole[], summary: string, input: Input) {
  return ops(`POST /breaks/{id}/${name}`, roles, {
    summary,
    input,
    answers: (shown) => ({ 200: shown.breakWithEvidence }),
  });
}

export const breakRoutes = {
  listBreaks: ops("GET /breaks", ANYONE, {
    summary: "List breaks, by default the oldest first",
    input: breakList,
    answers: ({ difference }) => pageOf(difference),
  }),
  groupBreaks: ops("GET /break-groups", ANYONE, {
    summary: "Count and total breaks by reason, file and batch",
    input: filters,
    answers: ({ breakGroups }) => ({ 200: breakGroups }),
  }),
  createBreakAction: ops("POST /break-actions", STAFF, {
    summary: "Preview or start a decision about many breaks. All but `assign` need the role finance.",
    input: bulkRequest,
    needsKey: "optional",
    answers: ({ breakAction, breakPreview }) => ({ 200: breakPreview, 202: breakAction }),
  }),
  listBreakActions: ops("GET /break-actions", ANYONE, {
    summary: "List bulk actions, newest first",
    input: z.strictObject(page),
    answers: ({ breakAction }) => pageOf(breakAction),
  }),
  getBreakAction: ops("GET /break-actions/{id}", ANYONE, {
    summary: "Read a bulk action's progress",
    answers: ({ breakAction }) => ({ 200: breakAction }),
  }),
  approveBreakAction: ops("POST /break-actions/{id}/approve", FINANCE, {
    summary: "Approve another operator's large write-off",
    answers: ({ breakAction }) => ({ 200: breakAction }),
  }),
  cancelBreakAction: ops("POST /break-actions/{id}/cancel", FINANCE, {
    summary: "Turn down, or take back, a write-off that waits for approval",
    input: explanation,
    answers: ({ breakAction }) => ({ 200: breakAction }),
  }),
  getBreak: ops("GET /breaks/{id}", ANYONE, {
    summary: "Read a break, with each side's evidence",
    answers: ({ breakWithEvidence }) => ({ 200: breakWithEvidence }),
  }),
  assignBreak: action("assign", STAFF, "Assign a break", z.strictObject({ assignee: text.nullable() })),
  noteBreak: action("notes", STAFF, "Add a note to a break", note),
  refundBreak: action("refund", SUPPORT, "Refund a cancelled order's charge, or an unexpected one", nothing),
  replayBreak: action("replay", SUPPORT, "Send the events of a break's payment again", nothing),
  resolveBreak: action("resolve", FINANCE, "Accept a difference", explanation),
  writeOffBreak: ops("POST /breaks/{id}/write-off", FINANCE, {
    summary: "Write a difference off. With 202, it waits for a second operator.",
    input: writeOff,
    answers: ({ breakWithEvidence }) => ({ 200: breakWithEvidence, 202: breakWithEvidence }),
  }),
  reopenBreak: action("reopen", FINANCE, "Undo a person's resolve or write-off", explanation),
  declareNotMoved: action(
    "declare-not-moved",
    FINANCE,
    "Declare that an unresolved outcome moved no money",
    explanation,
  ),
};
