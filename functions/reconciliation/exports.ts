import type { Money } from "../contract/money.ts";
import type { Break, RecordKind } from "../contract/resources.ts";
import { add, type Sums } from "../ledger/sums.ts";
import { type Columns, copyInto, copyRows, timeText } from "../platform/copy.ts";
import { type Database, oneRow, type Queryable, scalar } from "../platform/database.ts";
import { NO_DEADLINE } from "../platform/time.ts";
import type { ExportedRecord } from "../psp/report.ts";
import { dropAgreeingCharges } from "./agreeing-charges.ts";
import { advanceRuns, queueRun } from "./runs.ts";

/** Both ends are included. */
export interface Period {
  from: Date | null;
  to: Date | null;
}

export interface UnsettledRecord extends Money {
  kind: RecordKind;
  orderId: string | null;
  pspReference: string | null;
  refundReference: string | null;
  createdAt: Date;
}

export type Difference = Pick<
  Break,
  | "reason"
  | "kind"
  | "orderId"
  | "pspReference"
  | "refundReference"
  | "internalAmount"
  | "pspAmount"
  | "currency"
  | "pspCurrency"
  | "detail"
>;

export interface Comparison {
  period: Period;
  matched: number;
  breaks: Difference[];
  outsidePeriod: number;
  outsidePeriodTotals: { charges: Sums; refunds: Sums };
  outsidePeriodRecords: UnsettledRecord[];
  /** Lines that have no side of ours, by kind. */
  notCompared: Record<string, number>;
}

export function loadExport(db: Database, pspAccount: string, batches: AsyncIterable<ExportedRecord[]>): Promise<void> {
  const columns: Columns<ExportedRecord> = {
    id: (record) => record.row.toString(16).padStart(32, "0"),
    psp_account: () => pspAccount,
    kind: (record) => record.kind,
    order_id: (record) => record.orderId,
    psp_reference: (record) => record.pspReference,
    own_reference: (record) => record.refundReference,
    amount: (record) => record.amount,
    currency: (record) => record.currency,
    status: (record) => record.status,
    occurred_at: (record) => timeText(record.occurredAt),
  };
  async function* texts(): AsyncGenerator<Buffer> {
    for await (const records of batches) yield copyRows(columns, records);
  }
  return db.transaction((transaction) => copyInto(transaction, "exported_records", columns, texts()));
}

/** An ordinary run over a loaded export and its reports. A period, not the account's lag, says what is missing. */
export async function compareExport(db: Database, asked: Period): Promise<Comparison> {
  const period = await oneRow<Period>(
    db,
    `SELECT coalesce($1, min(occurred_at) FILTER (WHERE kind = 'CHARGE' AND NOT is_reversal), min(occurred_at)) AS "from",
            coalesce($2, max(latest) FILTER (WHERE kind = 'CHARGE' AND NOT is_reversal), max(latest)) AS "to"
       FROM (SELECT *, occurred_at + slack_ms * interval '1 ms' AS latest FROM settlement_lines WHERE replaced_by IS NULL) lines`,
    [asked.from, asked.to],
  );
  const dropped = await dropAgreeingCharges(db);
  const nothingIsOverdue = new Date(0);
  await queueRun(db, "reconciliation", nothingIsOverdue);
  await advanceRuns(db, NO_DEADLINE);

  const unsettled = await unsettledRecords(db);
  const outside = unsettled.filter((record) => !includes(period, record));
  const missing = unsettled.filter((record) => includes(period, record));

  const outsidePeriodTotals = { charges: {}, refunds: {} };
  for (const { kind, currency, amount } of outside) {
    add(outsidePeriodTotals[kind === "CHARGE" ? "charges" : "refunds"], currency, amount);
  }

  return {
    period,
    matched: dropped + (await agreeingPairs(db)),
    breaks: [...(await lineDifferences(db)), ...missing.map(asMissingAtPsp)],
    outsidePeriod: outside.length,
    outsidePeriodTotals,
    outsidePeriodRecords: outside,
    notCompared: await scalar(
      db,
      `SELECT coalesce(json_object_agg(kind, lines), '{}') FROM (
         SELECT kind, count(*) AS lines FROM settlement_lines
          WHERE kind NOT IN ('CHARGE', 'REFUND', 'UNRECOGNISED') AND replaced_by IS NULL GROUP BY kind ORDER BY kind) counts`,
    ),
  };
}

function includes({ from, to }: Period, { createdAt }: UnsettledRecord): boolean {
  return (!from || createdAt >= from) && (!to || createdAt <= to);
}

function agreeingPairs(db: Queryable): Promise<number> {
  return scalar(
    db,
    `SELECT count(DISTINCT subject_id) FROM line_matches m
      WHERE matched_by IS NOT NULL
        AND NOT EXISTS (SELECT FROM breaks WHERE subject = m.subject_id::text AND status <> 'RESOLVED')`,
  );
}

/** An export has no chargebacks to compare the reports' with. */
function lineDifferences(db: Queryable): Promise<Difference[]> {
  return db.query(
    `SELECT reason, kind, order_id AS "orderId", psp_reference AS "pspReference", own_reference AS "refundReference",
            internal_amount AS "internalAmount", psp_amount AS "pspAmount", currency, psp_currency AS "pspCurrency", detail
       FROM breaks WHERE status <> 'RESOLVED' AND kind IS DISTINCT FROM 'CHARGEBACK' ORDER BY line_id, detail`,
  );
}

function unsettledRecords(db: Queryable): Promise<UnsettledRecord[]> {
  return db.query(
    `SELECT kind, e.order_id AS "orderId", e.psp_reference AS "pspReference", e.own_reference AS "refundReference",
            e.amount, e.currency, occurred_at AS "createdAt"
       FROM exported_records e JOIN release.our_records USING (id, kind)
      WHERE succeeded AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = id)
      ORDER BY occurred_at, e.order_id, e.psp_reference`,
  );
}

function asMissingAtPsp({ amount, createdAt, ...record }: UnsettledRecord): Difference {
  const detail = `Ours is of ${createdAt.toISOString()}.`;
  return { reason: "MISSING_AT_PSP", ...record, internalAmount: amount, pspAmount: null, pspCurrency: null, detail };
}
