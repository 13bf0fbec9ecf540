import type { BreakGroup } from "../../contract/breaks.ts";
import { post, send } from "../api.ts";
import { count } from "../format.ts";
import { useMay } from "../operator.ts";
import { Action } from "../parts/action.tsx";
import { Field } from "../parts/fields.tsx";
import { Withdraw } from "../settlements/file-actions.tsx";

// A few are more likely strays.
const MANY_LINES = 5;

/** Many lines that match nothing have one cause, and writing them off would only hide it. */
export function Cures({ files }: { files: BreakGroup[] }) {
  const mayChangeAccount = useMay("putPspAccount");
  return files
    .filter(({ unmatchedLines }) => unmatchedLines >= MANY_LINES)
    .slice(0, 3)
    .map(({ key: id, name, pspAccount, unmatchedLines }) => (
      <section key={id} class="alert busy" aria-label={`Likely causes in ${name}`}>
        <span>
          {count(unmatchedLines, "line")} of {name} match no payment of ours. If the file belongs to another account,
          withdraw it. If an older system took those payments, {mayChangeAccount ? "say" : "have an admin set"} when
          Cuadre took over {pspAccount}. Either ends these breaks, with nothing written off.
        </span>
        <span class="row">
          <Withdraw title="Withdraw the file" file={{ id, key: name }} />
          <Action
            title="Set the first day"
            route="putPspAccount"
            act={({ startsOn }) => setFirstDay(`${pspAccount}`, startsOn)}
          >
            <p>
              Lines from before this day that match nothing are booked as an older system's, and are no breaks. You can
              change it under Access.
            </p>
            <Field title={`Cuadre's first day on ${pspAccount}`} name="startsOn" type="date" />
          </Action>
        </span>
      </section>
    ));
}

async function setFirstDay(pspAccount: string, startsOn: string | undefined): Promise<string> {
  await send("PUT", `/psp-accounts/${pspAccount}`, { startsOn });
  await post("/reconciliations");
  return "The day is set, and a run is queued to apply it.";
}
