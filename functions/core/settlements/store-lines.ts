import { hash } from "node:crypto";
import { type Columns, copyInto } from "../../platform/copy.ts";
import { type Database, scalar } from "../../platform/database.ts";
import type { Budget } from "../../platform/time.ts";
import type { Report, SettlementLine } from "../../psp/report.ts";

export interface ReadingFile {
  id: string;
  pspAccount: string;
  lineBase: number;
  /** The rows up to here are stored. */
  afterRow: number;
}

const LINES_PER_CHUNK = 10_000;
const TIME_FOR_A_CHUNK_MS = 30_000;

/** Each chunk commits with the number of its last row. Stops early if time is short, or another reader is ahead. */
export async function storeLines(db: Database, file: ReadingFile, report: Report, budget: Budget): Promise<void> {
  let { afterRow } = file;
  let chunk: SettlementLine[] = [];

  async function store(isEnd: boolean): Promise<boolean> {
    const lastRow = chunk.at(-1)?.row ?? afterRow;
    const progress = [file.id, afterRow, lastRow, chunk.length, report.layout.format, isEnd];
    const isStored = await db.transaction(async (transaction) => {
      const isNext = await scalar<boolean>(transaction, "SELECT note_rows_if_next($1, $2, $3, $4, $5, $6)", progress);
      if (isNext) await copyInto(transaction, "settlement_lines", columnsFor(file), chunk);
      return isNext;
    });
    [afterRow, chunk] = [lastRow, []];
    return isStored;
  }

  for await (const line of report.items) {
    if (chunk.push(line) < LINES_PER_CHUNK) continue;
    if (!(await store(false)) || budget.getRemainingTimeInMillis() < TIME_FOR_A_CHUNK_MS) return;
  }
  await store(true);
}

function columnsFor({ id, pspAccount, lineBase }: ReadingFile): Columns<SettlementLine> {
  return {
    id: (line) => lineBase + line.row,
    likeness: (line) => hash("md5", JSON.stringify([pspAccount, line.key ?? lastingFieldsOf(line)])),
    file_id: () => id,
    psp_account: () => pspAccount,
    file_row: (line) => line.row,
    has_psp_id: (line) => line.key !== null,
    kind: (line) => line.kind,
    is_reversal: (line) => line.isReversal,
    psp_type: (line) => line.pspType,
    our_id: (line) => line.ourId,
    psp_reference: (line) => line.pspReference,
    charge_reference: (line) => line.chargeReference,
    own_reference: (line) => line.ownReference,
    amount: (line) => line.amount,
    currency: (line) => line.currency,
    gross: (line) => line.gross,
    fee: (line) => line.fee,
    net: (line) => line.net,
    net_currency: (line) => line.netCurrency,
    batch: (line) => line.batch,
    closes_batch: (line) => line.closesBatch,
    is_paid_out: (line) => line.isPaidOut,
    slack_ms: (line) => line.slackMs,
    occurred_at: (line) => new Date(line.occurredAt),
  };
}

/** What every copy of a row has, even one that a spreadsheet has saved. Stored lines are known by its hash. */
function lastingFieldsOf(line: SettlementLine): unknown[] {
  const { pspType, pspReference, ownReference, amount, currency, net, netCurrency, occurredAt } = line;
  const minute = Math.floor(occurredAt / 60_000);
  return [pspType.toLowerCase(), pspReference, ownReference, amount, currency, net, netCurrency, minute];
}
