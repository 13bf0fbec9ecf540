import type { Database } from "../../functions/platform/database.ts";
import type { Deed } from "./trade.ts";

/** Each table's column that names the payment, and its times. */
const OF_PAYMENTS: Record<string, [payment: string, ...times: string[]]> = {
  payments: ["id", "created_at", "first_attempt_at", "captured_at"],
  refunds: ["payment_id", "created_at", "first_attempt_at", "succeeded_at"],
  disputes: ["payment_id", "created_at"],
  psp_calls: ["payment_id", "first_at", "last_at"],
  webhook_inbox: ["payment_id", "received_at"],
  outbox: ["stream_id", "created_at"],
  ledger_transfers: ["payment_id", "posted_at"],
  awaited_records: ["(SELECT payment_id FROM release.our_records WHERE id = record_id)", "since"],
};

const OF_BACK_OFFICE: Record<string, string[]> = {
  settlement_files: ["received_at"],
  batches: ["created_at", "changed_at"],
  reconciliation_runs: ["created_at", "completed_at"],
  breaks: ["created_at", "resolved_at"],
  audit_log: ["occurred_at"],
  outbox: ["created_at"],
  ledger_transfers: ["posted_at"],
};

/** Moves times into the past, as the database's owner. A time after `began` has not been moved yet. */
export class BackDating {
  constructor(
    private readonly db: Database,
    private readonly began: Date,
  ) {}

  async deeds(deeds: Deed[]): Promise<void> {
    const values = [this.began, deeds.map(({ paymentId }) => paymentId), deeds.map(({ offsetMs }) => offsetMs)];
    await this.rewrite(
      Object.entries(OF_PAYMENTS).map(
        ([table, [payment, ...times]]) =>
          `UPDATE ${table} SET ${moved(times, "offset_ms")}
             FROM unnest($2::uuid[], $3::bigint[]) AS deed (payment, offset_ms) WHERE deed.payment = ${payment}`,
      ),
      values,
    );
  }

  async backOffice(offsetMs: number): Promise<void> {
    await this.rewrite(
      Object.entries(OF_BACK_OFFICE).map(
        ([table, times]) => `UPDATE ${table} SET ${moved(times, "$2::bigint")} WHERE greatest(${times}) >= $1`,
      ),
      [this.began, offsetMs],
    );
  }

  /** Checkpoints and roll-ups take the past to be final, so they start over. */
  private rewrite(statements: string[], values: unknown[]): Promise<void> {
    return this.db.transaction(async (db) => {
      await db.query("TRUNCATE ledger_checkpoints; UPDATE activity_cursor SET feed_position = 0; DELETE FROM activity");
      for (const statement of statements) await db.query(statement, values);
    });
  }
}

function moved(times: string[], offsetMs: string): string {
  return times
    .map((time) => `${time} = ${time} + CASE WHEN ${time} >= $1 THEN ${offsetMs} ELSE 0 END * interval '1 ms'`)
    .join(", ");
}
