import { useState } from "preact/hooks";
import type { Check } from "../../contract/resources.ts";
import { post } from "../api.ts";
import { useAnswer } from "../loading.ts";
import { Action } from "../parts/action.tsx";
import { Alert } from "../parts/states.tsx";

export function CheckBooks() {
  const [id, setId] = useState<string>();
  async function start(): Promise<string> {
    setId((await post<Check>("/checks", {})).id);
    return "The check is queued.";
  }
  return (
    <>
      {id && <CheckResult id={id} />}
      <Action title="Check the books" route="startCheck" act={start}>
        <p>
          This holds all of the ledger against the payments and the files in force. It changes nothing, and can take
          minutes.
        </p>
      </Action>
    </>
  );
}

function CheckResult({ id }: { id: string }) {
  const { value, failure } = useAnswer<Check>(`/checks/${id}`, ({ status }) => status === "RUNNING");
  if (value?.status !== "COMPLETED")
    return failure ? <Alert>{failure.message}</Alert> : <span role="status">Checking…</span>;
  const broken = value.invariants.filter(({ violations }) => violations.length > 0).map(({ invariant }) => invariant);
  return value.ok ? (
    <span class="badge good" role="status">
      The books hold
    </span>
  ) : (
    <Alert>
      This does not hold: {broken.join("; ")}. Call an engineer, who gets the details with the check command.
    </Alert>
  );
}
