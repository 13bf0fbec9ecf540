import * as z from "zod";
import { currency, explanation, id, longText, nothing, oneOf, page, slug, text } from "../fields.ts";
import type { OperatorRole } from "../resources.ts";
import { ANYONE, FINANCE, ops, pageOf, STAFF, SUPPORT } from "../route.ts";
import { breakKinds, breakReasons, breakStatuses } from "../vocabulary.ts";

const breakFilter = z.strictObject({
  ...page,
  status: oneOf([...breakStatuses, "UNRESOLVED"]).optional(),
  reason: oneOf(breakReasons).optional(),
  kind: oneOf(breakKinds).optional(),
  pspAccount: slug.optional(),
  merchantId: slug.optional(),
  orderId: text.optional(),
  paymentId: id.optional(),
  assignee: text.optional(),
  minAgeDays: z.coerce.number("must be an integer from 0 to 9999").int().min(0).max(9_999).optional(),
});

const note = z.strictObject({ note: longText });

const writeOff = explanation.extend({
  amounts: z.record(currency, z.int("must be an integer"), "must be the break's evidence.writeOff").optional(),
});

export type BreakFilter = z.output<typeof breakFilter>;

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
    summary: "List breaks, oldest first",
    input: breakFilter,
    answers: ({ difference }) => pageOf(difference),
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
  writeOffBreak: action("write-off", FINANCE, "Write a difference off", writeOff),
  reopenBreak: action("reopen", FINANCE, "Undo a person's resolve or write-off", explanation),
  declareNotMoved: action(
    "declare-not-moved",
    FINANCE,
    "Declare that an unresolved outcome moved no money",
    explanation,
  ),
};
