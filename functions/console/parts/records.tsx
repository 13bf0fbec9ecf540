import type { ComponentChildren } from "preact";
import type { AuditEntry, Line, Transfer } from "../../contract/resources.ts";
import { money, words } from "../format.ts";
import { Time } from "./values.tsx";

/** How a record reads in a timeline. */
export interface Told {
  source: string;
  title: ComponentChildren;
  detail?: ComponentChildren;
  amount?: string;
}

export function tellTransfer({ debit, credit, amount, currency, cause }: Transfer): Told {
  const [kind = ""] = cause.split(":");
  return {
    source: "Ledger",
    title: `${words(kind)} booked`,
    detail: `Debit ${debit}, credit ${credit}`,
    amount: money(amount, currency),
  };
}

export function tellLine({ type, file, row, amount, currency, fee, net, netCurrency, replacedBy }: Line): Told {
  return {
    source: "Settlement",
    title: `Line “${type}”${replacedBy ? ", since restated" : ""}`,
    detail: `Row ${row} of ${file} · fee ${money(fee, netCurrency)} · net ${money(net, netCurrency)}`,
    amount: money(amount, currency),
  };
}

export function tellAction({ actor, action, evidence }: AuditEntry): Told {
  const { note, reason, assignee, amount, currency, amounts } = evidence as Partial<{
    note: string;
    reason: string;
    assignee: string | null;
    amount: number;
    currency: string;
    amounts: Record<string, number>;
  }>;
  const sums = amounts ?? (amount && currency ? { [currency]: amount } : {});
  return {
    source: actor === "reconciliation" ? "Repair" : "Operator",
    title: `${words(action)}${action === "assigned" ? ` to ${assignee ?? "nobody"}` : ""} by ${actor}`,
    detail: note ?? reason,
    amount: Object.entries(sums)
      .map(([code, sum]) => money(sum, code))
      .join(", "),
  };
}

export function Timeline({ of }: { of: (Told & { at: string })[] }) {
  return (
    <ol class="timeline">
      {of.map(({ at, source, title, detail, amount }, place) => (
        <li key={place} data-source={source}>
          <b>{title}</b>
          <span class="number">{amount}</span>
          {detail && <p class="quiet">{detail}</p>}
          <small>
            {source} · <Time of={at} isExact />
          </small>
        </li>
      ))}
    </ol>
  );
}
