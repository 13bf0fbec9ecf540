import type { BreakAction } from "../../contract/breaks.ts";
import { count } from "../format.ts";
import { useList, useRefreshAfter } from "../loading.ts";
import { Card } from "../parts/layout.tsx";
import { Below, Time } from "../parts/values.tsx";
import { linkTo } from "../place.ts";

export const DECISIONS: Record<BreakAction["action"], [verb: string, done: string]> = {
  assign: ["Assign", "assigned"],
  resolve: ["Resolve", "resolved"],
  "write-off": ["Write off", "written off"],
  reopen: ["Reopen", "reopened"],
};

const ANSWERS: Record<string, string> = {
  already_resolved: "resolved already",
  already_assigned: "assigned so already",
  still_unknown: "with an outcome that is still unknown",
  nothing_to_write_off: "with nothing to write off",
  not_due: "not overdue yet",
  amounts_changed: "with amounts that have changed",
  awaits_approval: "whose write-off waits for approval",
  not_shown: "that no statement covers yet",
  not_decided: "that no person has decided",
};

const RECENT_MS = 24 * 3_600_000;

export function tellAnswers(answers: Record<string, number>): string {
  return Object.entries(answers)
    .map(([answer, breaks]) => `${breaks.toLocaleString("en")} ${ANSWERS[answer] ?? "that Cuadre failed on"}`)
    .join(", ");
}

export function progressOf({ action, status, done, count: chosen, skipped }: BreakAction): string {
  const [, deed] = DECISIONS[action];
  if (status === "AWAITING_APPROVAL") return `The write-off of ${count(chosen, "break")} waits for a second operator.`;
  if (status === "CANCELLED") return `The write-off of ${count(chosen, "break")} was called off.`;
  if (status !== "COMPLETED")
    return `${done.toLocaleString("en")} of ${count(chosen, "break")} ${deed} so far. The rest follow by themselves.`;
  return `${count(done, "break")} ${deed}.${tellAnswers(skipped) && ` Skipped: ${tellAnswers(skipped)}.`}`;
}

const isUnderWay = ({ status }: BreakAction): boolean => status === "QUEUED" || status === "RUNNING";

export function RecentActions() {
  const { value = [] } = useList<BreakAction>("/break-actions?limit=3", isUnderWay);
  const recent = value.filter(({ completedAt }) => !completedAt || Date.now() - Date.parse(completedAt) < RECENT_MS);
  useRefreshAfter(value.some(isUnderWay));
  if (!recent.length) return null;
  return (
    <Card title="Recent bulk actions">
      <ul class="lines">
        {recent.map((action) => (
          <li key={action.id}>
            <div>
              {progressOf(action)}
              <Below>
                {action.operator} · <Time of={action.createdAt} />
                {action.reason && ` · ${action.reason}`}
              </Below>
            </div>
            <a class="number" href={linkTo("/breaks", { actionId: action.id })}>
              List them
            </a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
