import type { ComponentChildren } from "preact";
import type { Break } from "../../contract/resources.ts";
import { count, money } from "../format.ts";
import { type Column, Table } from "../parts/table.tsx";
import { Below, Status } from "../parts/values.tsx";
import { linkTo, type Query } from "../place.ts";
import { forScreen } from "../wording.ts";
import { KINDS, REASONS, RESOLUTIONS } from "./reasons.ts";

export function BreakStatus({ of: { status, resolution } }: { of: Break }) {
  if (!resolution) return <Status of={status} />;
  return <span class={`badge ${resolution === "EVIDENCE" ? "good" : "plain"}`}>{RESOLUTIONS[resolution]}</span>;
}

function About({ of: { orderId, pspReference, refundReference, pspAccount, detail } }: { of: Break }) {
  const [name, ...others] = [orderId, pspReference, refundReference].filter(Boolean);
  return (
    <>
      {name ?? pspAccount}
      <Below>{name ? others.join(" · ") : forScreen(detail ?? "")}</Below>
    </>
  );
}

/** A break's page gets the list's `query`, and so knows which is next. */
export function breakColumns(query?: Query, tick?: (found: Break) => ComponentChildren): Column<Break>[] {
  return [
    [
      "Break",
      (found) => (
        <div class="ticked">
          {tick?.(found)}
          <div>
            <a class="whole-row" href={linkTo(`/breaks/${found.id}`, query)}>
              {REASONS[found.reason][0]}
            </a>
            <Below>{found.kind && KINDS[found.kind]}</Below>
          </div>
        </div>
      ),
    ],
    ["Status", (found) => <BreakStatus of={found} />],
    ["About", (found) => <About of={found} />],
    ["Expected", ({ internalAmount, currency }) => money(internalAmount, currency), "number"],
    ["Found", ({ pspAmount, pspCurrency, currency }) => money(pspAmount, pspCurrency ?? currency), "number"],
    ["Age", ({ ageDays }) => (ageDays ? count(ageDays, "day") : "Under a day")],
    ["Assignee", ({ assignee }) => assignee ?? "—"],
  ];
}

export function BreakTable({ of }: { of: Break[] }) {
  return <Table of={of} columns={breakColumns()} />;
}
