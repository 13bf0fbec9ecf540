import { hash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { call } from "../platform/calls.ts";
import { type Columns, copyInto, copyRows, timeText } from "../platform/copy.ts";
import { column, type Database } from "../platform/database.ts";
import type { Budget } from "../platform/time.ts";
import type { Report, SettlementLine } from "../psp/report.ts";

export interface ReadingFile {
  id: string;
  pspAccount: string;
  lineBase: number;
  /** The rows up to here are stored. */
  afterRow: number;
}

const LINES_PER_CHUNK = 10_000;
const TIME_FOR_A_CHUNK_MS = 30_000;

interface Chunk {
  texts: Buffer[];
  count: number;
  afterRow: number;
  lastRow: number;
}

/** Each chunk commits with the number of its last row. Stops early if time is short, or another reader is ahead. */
export async function storeLines(db: Database, file: ReadingFile, report: Report, budget: Budget): Promise<void> {
  const columns = columnsFor(file);
  const chunkAfter = (afterRow: number): Chunk => ({ texts: [], count: 0, afterRow, lastRow: afterRow });

  function store({ texts, count, afterRow, lastRow }: Chunk, isEnd: boolean): Promise<boolean> {
    const progress = { fileId: file.id, afterRow, lastRow, count, format: report.layout.format, isEnd };
    return db.transaction(async (transaction) => {
      if (!(await call(transaction, "note_rows_if_next", progress))) return false;
      await copyInto(transaction, "settlement_lines", columns, texts);
      await call(transaction, "tally_rows", { fileId: file.id });
      return true;
    });
  }

  // The database stores one chunk while the next is read.
  let [chunk, storing] = [chunkAfter(file.afterRow), Promise.resolve(true)];
  try {
    for await (const lines of report.batches) {
      chunk.texts.push(copyRows(columns, lines));
      chunk.count += lines.length;
      chunk.lastRow = lines.at(-1)?.row ?? chunk.lastRow;
      // A quick socket gives megabytes in one turn of the event loop, while the database waits for its next statement.
      await nextTurn();
      if (chunk.count < LINES_PER_CHUNK) continue;

      if (!(await storing)) return;
      [chunk, storing] = [chunkAfter(chunk.lastRow), store(chunk, false)];
      storing.catch(() => {});
      if (budget.getRemainingTimeInMillis() < TIME_FOR_A_CHUNK_MS) return;
    }
    if (await storing) await store(chunk, true);
  } finally {
    await storing;
  }
}

/** Keeps, as spare rows, those of a loaded file that are not stored. False if time ran short. */
export async function storeDroppedRows(
  db: Database,
  file: ReadingFile,
  report: Report,
  budget: Budget,
): Promise<boolean> {
  const columns = columnsFor(file);
  const sql = `SELECT file_row FROM settlement_lines WHERE id BETWEEN $1 AND $2
               UNION ALL SELECT file_row FROM spare_rows WHERE id BETWEEN $1 AND $2`;
  for await (const lines of report.batches) {
    if (budget.getRemainingTimeInMillis() < TIME_FOR_A_CHUNK_MS) return false;
    const span = [lines.at(0), lines.at(-1)].map((line) => file.lineBase + (line?.row ?? 0));
    const stored = new Set(await column<number>(db, sql, span));
    const dropped = lines.filter(({ row }) => !stored.has(row));
    if (dropped.length === 0) continue;
    await db.transaction((transaction) => copyInto(transaction, "spare_rows", columns, [copyRows(columns, dropped)]));
  }
  return true;
}

function columnsFor({ id, pspAccount, lineBase }: ReadingFile): Columns<SettlementLine> {
  return {
    id: (line) => lineBase + line.row,
    likeness: (line) => likenessOf(pspAccount, line),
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
    payout_date: (line) => line.payoutDate,
    payout_reference: (line) => line.payoutReference,
    slack_ms: (line) => line.slackMs,
    occurred_at: (line) => timeText(line.occurredAt),
  };
}

/**
 * A hash of the line's id or, without one, of what every copy of it has, even one that a spreadsheet has saved. That
 * begins with its minute, so that a day's lines lie together in the index.
 */
function likenessOf(pspAccount: string, line: SettlementLine): string {
  if (line.key !== null) return hash("md5", JSON.stringify([pspAccount, line.key]));
  const { pspType, pspReference, ownReference, amount, currency, net, netCurrency, occurredAt } = line;
  const minute = (Math.floor(occurredAt / 60_000) >>> 0).toString(16).padStart(8, "0");
  const lasting = [pspAccount, pspType.toLowerCase(), pspReference, ownReference, amount, currency, net, netCurrency];
  return minute + hash("md5", JSON.stringify(lasting)).slice(8);
}
