import { copyInto } from "../../platform/copy.ts";
import { type Database, scalar } from "../../platform/database.ts";
import { BadFile } from "../../platform/tabular/errors.ts";
import type { Report, SettlementLine } from "../../psp/report.ts";

const ROWS_PER_PROGRESS_NOTE = 50_000;

const STAGED_COLUMNS = {
  file_row: (line) => line.row,
  line_key: (line) => line.key,
  kind: (line) => line.kind,
  is_reversal: (line) => line.isReversal,
  psp_type: (line) => line.pspType,
  our_id: (line) => line.ourId,
  psp_reference: (line) => line.pspReference,
  charge_reference: (line) => line.chargeReference,
  refund_reference: (line) => line.refundReference,
  amount: (line) => line.amount,
  currency: (line) => line.currency,
  fee: (line) => line.fee,
  net: (line) => line.net,
  net_currency: (line) => line.netCurrency,
  batch: (line) => line.batch,
  slack_ms: (line) => line.slackMs,
  occurred_at: (line) => new Date(line.occurredAt),
} satisfies Record<string, (line: SettlementLine) => unknown>;

/** One transaction, so the file takes effect whole or not at all. */
export async function loadReport(
  db: Database,
  file: { id: string; pspAccount: string },
  report: Report,
): Promise<void> {
  const { layout, header } = report;
  if (!layout.matchColumns.some((column) => header.has(column))) {
    throw new BadFile(`The report has no column to match on. Ask the PSP to add: ${layout.matchColumns.join(", ")}.`);
  }

  async function* linesWithProgress(): AsyncGenerator<SettlementLine> {
    let count = 0;
    for await (const line of report.items) {
      yield line;
      if (++count % ROWS_PER_PROGRESS_NOTE === 0) {
        await db.query("UPDATE settlement_files SET row_count = $2 WHERE id = $1 AND status = 'LOADING'", [
          file.id,
          count,
        ]);
      }
    }
  }

  await db.transaction(async (transaction) => {
    await transaction.query("SELECT create_staging_table()");
    await copyInto(transaction, "staged_lines", STAGED_COLUMNS, linesWithProgress());
    await transaction.query("SELECT load_staged_lines($1, $2)", [file.id, layout.format]);

    const row = await scalar<number | null>(transaction, "SELECT first_contradicting_row($1)", [file.pspAccount]);
    if (row) throw new BadFile(`Row ${row}: its transaction id was seen before, with another type or amount.`);
  });
}
