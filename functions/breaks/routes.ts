import { invalidField, keyProblem, notFound, Problem, withoutCredentials } from "../contract/errors.ts";
import { limits } from "../contract/limits.ts";
import { breakRoutes } from "../contract/operator-api/breaks.ts";
import type { Operator } from "../contract/resources.ts";
import { requireRole } from "../contract/route.ts";
import { call } from "../platform/calls.ts";
import {
  found,
  type HttpResponse,
  idempotencyIfGiven,
  json,
  markIfReplayed,
  pathId,
  type Request,
  type RouteHandlers,
} from "../platform/http/index.ts";
import { newestFirst } from "../platform/paging.ts";
import type { ApprovalAnswer, BreakAnswer, Decision } from "../platform/signatures.generated.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";
import { approveBreakAction, findBreakAction, requestBreakAction } from "./bulk.ts";
import { findBreak, groupBreaks, listBreaks } from "./queries.ts";

const impossible = (why: string) => (): Problem => new Problem("action_not_possible", why);

const PROBLEMS: Record<Exclude<BreakAnswer, "done" | "already_assigned" | "awaits_approval">, () => Problem> = {
  no_such_operator: () => invalidField("assignee", "is not an operator"),
  already_resolved: impossible("It is resolved already."),
  nothing_to_replay: impossible("It has no payment with an event to replay."),
  charge_is_wanted: impossible("Only a cancelled order's charge, or an unexpected one, is refunded from its break."),
  disputed: impossible("The payment has an open dispute."),
  nothing_to_refund: impossible("Nothing is left to refund."),
  nothing_to_write_off: impossible("The ledger does not differ from what the PSP has settled. Resolve it instead."),
  not_due: impossible(
    "It is not overdue yet. Only a run with a later asOf found it, and the next ordinary run ends it.",
  ),
  not_shown: impossible("The statements do not cover its days, so it may have arrived. Load them first."),
  amounts_changed: impossible("The difference has changed since you looked. Look at the break again."),
  not_decided: impossible("Only a break that a person has resolved or written off can be reopened."),
  still_unknown: impossible("The money may have moved. Wait for the PSP, or declare that it did not."),
  not_unresolved: () => new Problem("break_not_in_doubt", "Only an OPEN break of UNRESOLVED_OUTCOME can be declared."),
  may_still_move: () =>
    new Problem("money_may_still_move", "The PSP has it pending, or a call of ours may yet reach the PSP."),
};

export function serveBreaks({ db, psps }: PspServices): RouteHandlers<typeof breakRoutes, Operator> {
  /** Answers with the break as the action leaves it. */
  function action<Input>(act: (by: { id: string; operator: string }, input: Input) => Promise<BreakAnswer>) {
    return async ({ caller, input, event }: Request<Operator, Input>): Promise<HttpResponse> => {
      const id = pathId(event, "break");
      const outcome = await act({ id, operator: caller.name }, input);
      const current = await findBreak(db, id);
      if (!current) throw notFound("break");
      if (outcome === "awaits_approval") return json(202, current);
      if (outcome !== "done" && outcome !== "already_assigned") throw PROBLEMS[outcome]();
      return json(200, current);
    };
  }

  const decide = (decision: Decision) =>
    action<{ reason?: string; assignee?: string | null; amounts?: object }>((by, { amounts, ...evidence }) =>
      call(db, "decide_break", {
        ...by,
        decision,
        evidence: JSON.stringify(evidence),
        amounts: JSON.stringify(amounts),
      }),
    );

  async function answerFor(id: string, outcome: ApprovalAnswer): Promise<HttpResponse> {
    const current = await findBreakAction(db, id);
    if (!current) throw notFound("action");
    if (outcome === "own_request")
      throw new Problem("second_operator_needed", "You asked for it, so you cannot approve it.");
    if (outcome === "not_waiting") throw impossible("It does not wait for approval.")();
    return json(200, current);
  }

  return {
    async approveBreakAction({ caller, event }) {
      const id = pathId(event, "action");
      return answerFor(id, await approveBreakAction(db, id, caller.name));
    },
    async cancelBreakAction({ caller, input, event }) {
      const id = pathId(event, "action");
      return answerFor(id, await call(db, "cancel_break_action", { id, operator: caller.name, ...input }));
    },

    groupBreaks: async ({ input }) => json(200, await groupBreaks(db, input)),
    listBreakActions: async ({ input }) =>
      json(200, await newestFirst(db, "break_actions", "release.break_action_json", input)),
    getBreakAction: async ({ event }) => found("action", await findBreakAction(db, pathId(event, "action"))),

    async createBreakAction({ caller, input, event }) {
      if (input.action !== "assign") requireRole(caller, breakRoutes.resolveBreak);
      const key = idempotencyIfGiven(event, input)?.key;
      const { outcome, actionId, preview } = await requestBreakAction(db, caller.name, input, key);
      switch (outcome) {
        case "previewed":
          return json(200, preview);
        case "accepted":
        case "replayed":
          return markIfReplayed(outcome === "replayed", json(202, await findBreakAction(db, actionId)));
        case "changed":
          throw new Problem("breaks_changed", "The breaks have changed since the preview. Nothing was done.", {
            preview,
          });
        case "too_many":
          throw invalidField(
            "filter",
            `matches more than ${limits.breaksInAction.toLocaleString("en")} breaks; narrow it`,
          );
        case "no_such_operator":
          throw PROBLEMS[outcome]();
        case "key_reused":
          throw keyProblem(outcome);
      }
    },

    listBreaks: async ({ input }) => json(200, await listBreaks(db, input)),
    getBreak: async ({ event }) => found("break", await findBreak(db, pathId(event, "break"))),

    assignBreak: decide("assign"),
    noteBreak: action((by, input) => call(db, "note_break", { ...by, ...input })),
    refundBreak: action(async (by) => {
      const account = (await findBreak(db, by.id))?.pspAccount;
      if (account && !(await connectedPsp(psps, account))) throw withoutCredentials();
      return call(db, "refund_break", by);
    }),
    replayBreak: action((by) => call(db, "replay_break", by)),
    resolveBreak: decide("resolve"),
    writeOffBreak: decide("write-off"),
    reopenBreak: decide("reopen"),
    declareNotMoved: action((by, input) => call(db, "declare_not_moved", { ...by, ...input })),
  };
}
