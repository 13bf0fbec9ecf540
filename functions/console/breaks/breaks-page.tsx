import { useEffect, useState } from "preact/hooks";
import type { Break, Reconciliation } from "../../contract/resources.ts";
import { post, withQuery } from "../api.ts";
import { count } from "../format.ts";
import { useAnswer, useList } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { byName, Choice, Segments } from "../parts/choice.tsx";
import { Heading } from "../parts/layout.tsx";
import { Empty, Loaded, More } from "../parts/states.tsx";
import { goTo, type Place } from "../place.ts";
import { BreakTable } from "./break-table.tsx";
import { REASONS } from "./reasons.ts";

const AGES = [1, 3, 7, 30];

export function BreaksPage({ query }: Pick<Place, "query">) {
  const { status = "UNRESOLVED", reason, pspAccount, assignee, minAgeDays } = query;
  const filter = { status, reason, pspAccount, assignee, minAgeDays };
  const breaks = useList<Break>(withQuery("/breaks", { ...filter, limit: "50" }));
  const accounts = useList<{ name: string }>("/psp-accounts");
  const operators = useList<{ name: string }>("/operators");
  const [runId, setRunId] = useState<string>();
  const setting = (name: keyof typeof filter) => ({
    value: filter[name],
    onChange: (value: string) => goTo("/breaks", { ...filter, [name]: value }),
  });

  async function reconcile(): Promise<string> {
    setRunId((await post<Reconciliation>("/reconciliations")).id);
    return "A run is queued.";
  }

  return (
    <>
      <Heading title="Breaks" lead="Where the orders, the books and the PSP's files differ, oldest first.">
        {runId && <Run id={runId} onCompleted={breaks.reload} />}
        <Action title="Reconcile now" route="startReconciliation" act={reconcile} onDone={breaks.reload}>
          <p>
            A run matches the new lines and looks at each difference again. A suspected break that it still sees becomes
            open.
          </p>
        </Action>
      </Heading>
      <div class="row filters">
        <Segments
          name="Status"
          options={[
            ["UNRESOLVED", "Unresolved"],
            ["RESOLVED", "Resolved"],
          ]}
          {...setting("status")}
        />
        <Choice
          name="Reason"
          options={[
            ["", "Any reason"],
            ...Object.entries(REASONS).map(([code, [title]]): [string, string] => [code, title]),
          ]}
          {...setting("reason")}
        />
        <Choice
          name="PSP account"
          options={[["", "Any account"], ...byName(accounts.value)]}
          {...setting("pspAccount")}
        />
        <Choice name="Assignee" options={[["", "Any assignee"], ...byName(operators.value)]} {...setting("assignee")} />
        <Choice
          name="Age"
          options={[
            ["", "Any age"],
            ...AGES.map((days): [string, string] => [String(days), `${count(days, "day")} or more`]),
          ]}
          {...setting("minAgeDays")}
        />
      </div>
      <div class="card">
        <Loaded from={breaks}>
          {(found) =>
            found.length ? (
              <BreakTable of={found} />
            ) : (
              <Empty title="No breaks here">Nothing matches these filters.</Empty>
            )
          }
        </Loaded>
        <More of={breaks} />
      </div>
    </>
  );
}

function Run({ id, onCompleted }: { id: string; onCompleted(): void }) {
  const { value: run } = useAnswer<Reconciliation>(`/reconciliations/${id}`, ({ completedAt }) => !completedAt);
  useEffect(() => {
    if (run?.completedAt) onCompleted();
  }, [run?.completedAt]);
  return (
    <span class="quiet" role="status">
      {run?.completedAt
        ? `Finished: ${count(run.newLines, "new line")}, ${count(run.repairs, "repair")}`
        : "Reconciling…"}
    </span>
  );
}
