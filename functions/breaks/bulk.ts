import type { BreakAction } from "../contract/breaks.ts";
import { limits } from "../contract/limits.ts";
import type { BreakActionRequest } from "../contract/operator-api/breaks.ts";
import { call, type Gives } from "../platform/calls.ts";
import { type Database, maybeScalar, type Queryable } from "../platform/database.ts";
import type { ApprovalAnswer } from "../platform/signatures.generated.ts";
import { repeatSteps } from "../platform/steps.ts";
import type { Budget } from "../platform/time.ts";

// A step holds the locks of its breaks' payments.
const BREAKS_PER_STEP = 500;

export async function requestBreakAction(
  db: Database,
  operator: string,
  asked: BreakActionRequest,
  key: string | undefined,
): Promise<Gives<"request_break_action">> {
  const request = JSON.stringify({ ...(asked.action === "assign" && { assignee: operator }), ...asked });
  const answer = await db.transaction((transaction) =>
    call(transaction, "request_break_action", { operator, request, key, most: limits.breaksInAction }),
  );
  if (answer.outcome === "accepted") await takeFirstStep(db, answer.actionId);
  return answer;
}

export async function approveBreakAction(db: Queryable, id: string, operator: string): Promise<ApprovalAnswer> {
  const answer = await call(db, "approve_break_action", { id, operator });
  if (answer === "done") await takeFirstStep(db, id);
  return answer;
}

/** It is all that most actions need. A schedule takes the rest, and this one too if it fails. */
async function takeFirstStep(db: Queryable, id: string): Promise<void> {
  await call(db, "advance_break_action", { id, chunk: BREAKS_PER_STEP }).catch(() => {});
}

export function advanceBreakActions(db: Database, budget: Budget): Promise<void> {
  return repeatSteps(db, budget, (transaction) =>
    call(transaction, "advance_break_action", { chunk: BREAKS_PER_STEP }),
  );
}

export function findBreakAction(db: Queryable, id: string): Promise<BreakAction | undefined> {
  return maybeScalar(db, "SELECT release.break_action_json(a) FROM break_actions a WHERE id = $1", [id]);
}
