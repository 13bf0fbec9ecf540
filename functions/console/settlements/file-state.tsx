import type { SettlementFile } from "../../contract/resources.ts";
import { count } from "../format.ts";
import { Status } from "../parts/values.tsx";
import { forScreen } from "../wording.ts";

export function isBusy({ status, withdrawal }: SettlementFile): boolean {
  return withdrawal ? status !== "WITHDRAWN" : status === "LOADING";
}

export function FileStatus({ of }: { of: SettlementFile }) {
  return <Status of={of.withdrawal && isBusy(of) ? "WITHDRAWING" : of.status} />;
}

/** What the file did to the books. */
export function effectOf(file: SettlementFile): string {
  const { status, rows, newRows, replacedRows, replaces, continuedPayouts, rejection, withdrawal } = file;
  if (rejection) return `Rejected, with nothing loaded. ${forScreen(rejection)}`;
  if (withdrawal) return `Withdrawn by ${withdrawal.by}: ${withdrawal.reason}`;
  if (status === "LOADING") return `Loading: ${count(rows, "row")} read.`;
  if (file.bankAccount)
    return `Loaded a statement with ${rows.toLocaleString("en")} ${rows === 1 ? "entry" : "entries"}.`;
  if (!rows) return "It has no rows, so it changes nothing.";
  if (!newRows && !replacedRows && !replaces)
    return "It only repeats rows that are loaded already, so it changes nothing.";

  const repeats = rows - (newRows ?? 0);
  return [
    `Loaded ${count(rows, "row")}${repeats ? `, ${repeats.toLocaleString("en")} of them known already` : ""}.`,
    replaces
      ? "The file that it replaces is withdrawn."
      : replacedRows && `It replaces ${count(replacedRows, "line")} of earlier files.`,
    continuedPayouts.length && `It adds lines to ${continuedPayouts.join(", ")}, which an earlier file has too.`,
  ]
    .filter(Boolean)
    .join(" ");
}
