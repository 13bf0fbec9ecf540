import type { AuditEntry } from "../../contract/resources.ts";
import { withQuery } from "../api.ts";
import { useList } from "../loading.ts";
import { type Options, useNames } from "../parts/choice.tsx";
import { Filter, filtersOf } from "../parts/filters.tsx";
import { Heading } from "../parts/layout.tsx";
import { tellAction } from "../parts/records.tsx";
import { Empty } from "../parts/states.tsx";
import { type Column, Listed } from "../parts/table.tsx";
import { Below, Time } from "../parts/values.tsx";
import { linkTo, type Place } from "../place.ts";

const ACTIONS: Options = Object.entries({
  refunded: "Refunds",
  written_off: "Write-offs",
  resolved: "Accepted differences",
  reopened: "Reopened breaks",
  breaks_chosen: "Bulk actions",
  file_uploaded: "Uploads",
  file_withdrawn: "Withdrawals",
  file_downloaded: "Downloads",
  payout_matched: "Matches by hand",
  month_closed: "Closed months",
  month_reopened: "Reopened months",
  customer_erased: "Erasures",
  run_started: "Runs",
  operator_added: "New operators",
  key_added: "New keys",
});

function subjectOf({ breakId, paymentId, evidence: { fileId, actionId, payoutId, month } }: AuditEntry) {
  if (breakId) return <a href={linkTo(`/breaks/${breakId}`)}>Break</a>;
  if (paymentId) return <a href={linkTo(`/payments/${paymentId}`)}>Payment</a>;
  if (actionId) return <a href={linkTo("/breaks", { actionId: `${actionId}` })}>Breaks</a>;
  if (payoutId) return <a href={linkTo(`/payouts/${payoutId}`)}>Payout</a>;
  if (month) return <a href={linkTo("/close", { month: `${month}` })}>Month</a>;
  return fileId ? <a href={linkTo(`/files/${fileId}`)}>File</a> : "—";
}

const COLUMNS: Column<AuditEntry>[] = [
  [
    "What",
    (entry) => (
      <div class="effect">
        {tellAction(entry).title}
        <Below>{tellAction(entry).detail}</Below>
      </div>
    ),
  ],
  ["When", ({ occurredAt }) => <Time of={occurredAt} isExact />],
  ["Amount", (entry) => tellAction(entry).amount || "—"],
  ["About", subjectOf],
];

export function AuditPage({ query }: Pick<Place, "query">) {
  const entries = useList<AuditEntry>(
    withQuery("/audit", { actor: query.actor, action: query.action, sort: "newest", limit: "50" }),
  );
  const setting = filtersOf("/audit", query);
  return (
    <>
      <Heading
        title="Audit trail"
        lead="What people and runs have done, newest first. No entry can be changed or deleted."
      />
      <div class="row filters">
        <Filter
          name="Who"
          any="Anyone"
          options={[...useNames("/operators"), ["reconciliation", "Runs"]]}
          {...setting("actor")}
        />
        <Filter name="What" any="Anything" options={ACTIONS} {...setting("action")} />
      </div>
      <Listed from={entries} columns={COLUMNS}>
        <Empty title="No entry matches" />
      </Listed>
    </>
  );
}
