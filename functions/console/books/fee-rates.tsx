import type { FeeRate } from "../../contract/closing.ts";
import { money, monthName } from "../format.ts";
import { useList } from "../loading.ts";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";

const COLUMNS: Column<FeeRate>[] = [
  ["Month", ({ month }) => monthName(month)],
  ["Account", ({ pspAccount }) => pspAccount],
  ["Charges", ({ charges, currency }) => money(charges, currency), "number"],
  ["Fees", ({ fees, currency }) => money(fees, currency), "number"],
  ["Rate", ({ percent }) => (percent === null ? "—" : `${percent.toFixed(2)}%`), "number"],
];

export function FeeRates() {
  return (
    <Listed from={useList<FeeRate>("/fee-rates")} columns={COLUMNS}>
      <Empty title="Nothing has settled yet" />
    </Listed>
  );
}
