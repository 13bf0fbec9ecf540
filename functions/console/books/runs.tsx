import type { Reconciliation } from "../../contract/resources.ts";
import { post } from "../api.ts";
import { count, duration } from "../format.ts";
import { useList, useRefreshAfter } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Status, Time } from "../parts/values.tsx";

const isUnfinished = ({ completedAt }: Reconciliation): boolean => !completedAt;

const COLUMNS: Column<Reconciliation>[] = [
  [
    "Started",
    ({ createdAt, asOf, isDaily }) => (
      <>
        <Time of={createdAt} />
        <Below>
          {isDaily ? "Daily" : "On request"}
          {Math.abs(Date.parse(asOf) - Date.parse(createdAt)) > 60_000 && (
            <>
              , as of <Time of={asOf} />
            </>
          )}
        </Below>
      </>
    ),
  ],
  ["Status", ({ status }) => <Status of={status} />],
  [
    "Took",
    ({ createdAt, completedAt }) => (completedAt ? duration(Date.parse(completedAt) - Date.parse(createdAt)) : "—"),
  ],
  ["New lines", ({ newLines }) => newLines.toLocaleString("en"), "number"],
  ["Repairs", ({ repairs }) => repairs.toLocaleString("en"), "number"],
  ["Unresolved after it", ({ unresolvedBreaks }) => unresolvedBreaks?.toLocaleString("en") ?? "—", "number"],
];

export function Runs() {
  return (
    <Listed from={useList("/reconciliations?limit=30", isUnfinished)} columns={COLUMNS}>
      <Empty title="No run yet" />
    </Listed>
  );
}

/** The button, and how the latest run stands, whoever started it. */
export function ReconcileNow() {
  const run = useList("/reconciliations?limit=1", isUnfinished).value?.[0];
  useRefreshAfter(run !== undefined && isUnfinished(run));
  return (
    <>
      {run && (
        <small>
          {run.completedAt ? (
            <>
              Last run <Time of={run.completedAt} />: {count(run.newLines, "new line")}, {count(run.repairs, "repair")}
            </>
          ) : (
            "Reconciling…"
          )}
        </small>
      )}
      <Action
        title="Reconcile now"
        route="startReconciliation"
        act={() => post("/reconciliations").then(() => "A run is queued.")}
      >
        <p>
          A run matches the new lines and looks at each difference again. A suspected break that it still sees becomes
          open.
        </p>
      </Action>
    </>
  );
}
