import type { Dispute } from "../../contract/resources.ts";
import { duration, money, words } from "../format.ts";
import type { Column } from "../parts/table.tsx";
import { Below, Reference, Time } from "../parts/values.tsx";
import { Badges, DISPUTES } from "../payments/standing.tsx";

function moneyOf({ status }: Dispute): string {
  return status === "WON" ? "Returned" : ["OPEN", "LOST"].includes(status) ? "Withheld" : "Not withheld";
}

function deadlineOf({ awaitsResponse, respondBy }: Dispute) {
  if (!awaitsResponse) return "Nothing is awaited";
  if (!respondBy) return "The PSP has named no date";
  const leftMs = Date.parse(respondBy) - Date.now();
  return (
    <>
      <Time of={respondBy} />
      <Below>{leftMs > 0 ? `${duration(leftMs)} left` : "It has passed"}</Below>
    </>
  );
}

export const DISPUTE_COLUMNS: Column<Dispute>[] = [
  [
    "Amount",
    (dispute) => (
      <>
        <b>{money(dispute.amount, dispute.currency)}</b>
        <Below>{moneyOf(dispute)}</Below>
      </>
    ),
    "number",
  ],
  ["State", ({ status }) => <Badges of={[DISPUTES[status]]} />],
  ["Reason", ({ explanation, reason }) => <div class="effect">{explanation ?? (reason ? words(reason) : "—")}</div>],
  ["Respond by", deadlineOf],
  [
    "At the PSP",
    ({ pspReference, pspUrl }) =>
      pspUrl ? (
        <a href={pspUrl} target="_blank" rel="noreferrer">
          <Reference of={pspReference} />
        </a>
      ) : (
        <Reference of={pspReference} />
      ),
  ],
  ["Opened", ({ createdAt }) => <Time of={createdAt} />],
];
