import type { ComponentChildren } from "preact";
import type { AuditEntry, BankEntry, Line, Transfer } from "../../contract/resources.ts";
import { count, day, money, monthName, sums, words } from "../format.ts";
import { linkTo } from "../place.ts";
import { accountName } from "../wording.ts";
import { Time } from "./values.tsx";

/** How a record reads in a timeline. */
export interface Told {
  source: string;
  title: ComponentChildren;
  detail?: ComponentChildren;
  amount?: string;
  tone?: "main" | "warn";
}

export function tellTransfer({ debit, credit, amount, currency, cause }: Transfer): Told {
  const [kind = ""] = cause.split(":");
  return {
    source: "Ledger",
    title: `${words(kind)} booked`,
    detail: `Debit “${accountName(debit)}”, credit “${accountName(credit)}”`,
    amount: money(amount, currency),
  };
}

export function tellLine(line: Line): Told {
  const { type, file, fileId, row, batch, amount, currency, fee, net, netCurrency, replacedBy, agreedFee } = line;
  const references = [line.pspReference, line.ownReference].filter(Boolean).join(", ");
  return {
    source: "Settlement",
    title: `Line “${type}”${replacedBy ? ", since restated" : ""}`,
    detail: (
      <>
        <Time of={line.occurredAt} /> · row {row} of <a href={linkTo(`/files/${fileId}`)}>{file}</a>
        {batch && (
          <>
            {" "}
            · batch <a href={linkTo("/payouts", { batch })}>{batch}</a>
          </>
        )}
        {references && ` · ${references}`} · fee {money(fee, netCurrency)}
        {agreedFee !== undefined && `, agreed ${money(agreedFee, netCurrency)}`} · net {money(net, netCurrency)}
      </>
    ),
    amount: money(amount, currency),
  };
}

const MATCHES = {
  reference: "Matched by its reference",
  amount: "Matched by amount and payer",
  hand: "Matched by hand",
};

export function tellEntry({
  bankAccount,
  fileId,
  place,
  bookedOn,
  amount,
  currency,
  narrative,
  matchedBy,
}: BankEntry): Told {
  return {
    source: "Bank",
    title: `${amount < 0 ? "Debit" : "Credit"} of ${day(bookedOn)}`,
    detail: (
      <>
        <a href={linkTo(`/files/${fileId}`)}>Statement of {bankAccount}</a>, entry {place}
        {narrative && ` · “${narrative}”`}
        {matchedBy && ` · ${MATCHES[matchedBy]}`}
      </>
    ),
    amount: money(amount, currency),
  };
}

/** Records with their amounts. */
export function Lines({
  of,
  ifEmpty,
}: {
  of: (Omit<Told, "source"> & { action?: ComponentChildren })[];
  ifEmpty: string;
}) {
  return (
    <ul class="lines">
      {of.length === 0 && <li class="quiet">{ifEmpty}</li>}
      {of.map(({ title, detail, amount, action }, place) => (
        <li key={place}>
          <div>
            {title}
            {detail && <small class="below">{detail}</small>}
          </div>
          <span class="number">
            {amount} {action}
          </span>
        </li>
      ))}
    </ul>
  );
}

/** What a run does when a file shows what no webhook did. */
const REPAIRS: Record<string, string> = {
  captured: "A settlement file showed that the charge went through",
  unexpected_charge: "A settlement file showed a charge that was not expected",
  refunded: "A settlement file showed that a refund was paid",
  disputed: "A settlement file showed a chargeback, or its reversal",
  dispute_named: "A settlement file gave the dispute its reference",
  booking_undone: "What a settlement line had booked was undone",
  replayed: "The payment's events were sent again, as its order had missed them",
  write_off_reversed: "The write-off was reversed",
  file_restated: "A file restated earlier lines",
  run_started: "The daily run started",
};

const DEEDS: Record<string, string> = {
  noted: "Note added",
  replayed: "Events sent again",
  redriven: "Dead letters sent back",
  imported: "Payments imported",
  breaks_chosen: "Bulk action started",
  refunded: "Refund asked for",
  write_off_approved: "Write-off approved",
  write_off_cancelled: "Write-off turned down",
  webhooks_resent: "Webhooks sent again",
  review_approved: "Approved",
  review_rejected: "Rejected",
  books_changed: "The books' settings changed",
};

type Evidence = Partial<
  Record<
    | "note"
    | "reason"
    | "assignee"
    | "currency"
    | "key"
    | "operator"
    | "role"
    | "name"
    | "merchantId"
    | "id"
    | "action"
    | "month",
    string
  >
> &
  Partial<{ amount: number; amounts: Record<string, number>; count: number }>;

export function tellAction({ actor, action, evidence }: AuditEntry): Told {
  const { note, reason, assignee, amount, currency, amounts, ...about } = evidence as Evidence;
  const deed = `${DEEDS[action] ?? words(action)}${action === "assigned" ? ` to ${assignee ?? "nobody"}` : ""}`;
  const bulk = about.count !== undefined && `${words(about.action ?? "")}: ${count(about.count, "break")}`;
  const subject =
    bulk ||
    (about.key ??
      about.operator ??
      about.name ??
      about.merchantId ??
      about.id ??
      (about.month && monthName(about.month)));
  const isRepair = actor === "reconciliation";
  return {
    source: isRepair ? "Reconciliation" : "Operator",
    title: isRepair ? (REPAIRS[action] ?? deed) : `${deed} ${actor === "bucket" ? "to the bucket" : `by ${actor}`}`,
    detail: [subject, about.role, note ?? reason].filter(Boolean).join(" · "),
    amount: sums(amounts ?? (amount && currency ? { [currency]: amount } : {})),
  };
}

export function Timeline({ of }: { of: (Told & { at: string })[] }) {
  return (
    <ol class="timeline">
      {of.map(({ at, source, title, detail, amount, tone }, place) => (
        <li key={place} class={tone}>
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
