import type { Break } from "../../contract/resources.ts";
import { count, money } from "../format.ts";
import { type Column, Table } from "../parts/table.tsx";
import { Status } from "../parts/values.tsx";
import { linkTo } from "../place.ts";
import { REASONS } from "./reasons.ts";

const COLUMNS: Column<Break>[] = [
  [
    "Break",
    ({ id, reason }) => (
      <a class="whole-row" href={linkTo(`/breaks/${id}`)}>
        {REASONS[reason][0]}
      </a>
    ),
  ],
  ["Status", ({ status }) => <Status of={status} />],
  ["About", ({ orderId, pspReference, pspAccount }) => orderId ?? pspReference ?? pspAccount],
  ["Expected", ({ internalAmount, currency }) => money(internalAmount, currency), "number"],
  ["Found", ({ pspAmount, pspCurrency, currency }) => money(pspAmount, pspCurrency ?? currency), "number"],
  ["Age", ({ ageDays }) => (ageDays ? count(ageDays, "day") : "Under a day")],
  ["Assignee", ({ assignee }) => assignee ?? "—"],
];

export function BreakTable({ of }: { of: Break[] }) {
  return <Table of={of} columns={COLUMNS} />;
}
