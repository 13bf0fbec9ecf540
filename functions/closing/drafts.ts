// The files of a pack, in the order in which they are written. Each follows from the ledger and from those before it.
import { DateTime } from "luxon";
import { limits } from "../contract/limits.ts";
import { call } from "../platform/calls.ts";
import { csvOf, type Row } from "../platform/csv.ts";
import type { Queryable } from "../platform/database.ts";
import { CHECKSUMS, type ListedFile, MANIFEST, manifest, PAGE, type PackFacts } from "./manifest.ts";
import { pageOf } from "./page.ts";
import { BALANCES, DAILY_TOTALS, isJournal, JOURNAL, journalName, NOTED_TABLES, type Table } from "./tables.ts";
import { balancesOf, ControlTotals, type DailyTotal, DailyTotals, endsAt, withCodes } from "./totals.ts";

/** A journal also has its totals, and the days that it left for the next. */
export type WrittenFile = ListedFile & { days?: DailyTotal[]; daysLeft?: string[] };

export interface Pack {
  id: string;
  facts: PackFacts;
  files: WrittenFile[];
}

export interface Draft {
  name: string;
  texts: AsyncIterable<string> | string[];
  /** Known once the texts have been read. */
  notes?(): Partial<WrittenFile>;
}

const ROWS_AT_ONCE = 2_000;

/** Undefined once the pack is whole. `db` is a transaction, as rows come through cursors. */
export function nextDraft(db: Queryable, { id, facts, files }: Pack): Draft | undefined {
  const journals = files.filter(isJournal);
  const daysLeft = journals.at(-1)?.daysLeft ?? daysOf(facts.month);
  if (daysLeft.length) return journal(db, id, journalName(journals.length + 1), daysLeft);

  const days = journals.flatMap((file) => file.days ?? []);
  const balances = balancesOf(facts.opening, days);
  if (!endsAt(balances, facts.closing))
    throw new Error(`The journal of ${facts.month} does not lead to its closing balances`);

  const drafts: Draft[] = [
    table("balances.csv", BALANCES, [withCodes(balances, facts.accountCodes)]),
    table("daily-totals.csv", DAILY_TOTALS, [withCodes(days, facts.accountCodes)]),
    ...Object.entries(NOTED_TABLES).map(([name, columns]) => table(name, columns, notedRows(db, id, name))),
    { name: PAGE, texts: [pageOf(facts, balances, files)] },
    { name: MANIFEST, texts: [`${JSON.stringify(manifest.parse({ format: 1, ...facts, files }), null, 2)}\n`] },
    { name: CHECKSUMS, texts: files.map(({ name, sha256 }) => `${sha256}  ${name}\n`) },
  ];
  return drafts.find(({ name }) => !files.some((file) => file.name === name));
}

function daysOf(month: string): string[] {
  const length = DateTime.fromISO(month).daysInMonth ?? 0;
  return Array.from({ length }, (_, index) => `${month}-${String(index + 1).padStart(2, "0")}`);
}

function table(name: string, { columns, amounts }: Table, batches: AsyncIterable<Row[]> | Row[][]): Required<Draft> {
  const totals = new ControlTotals(amounts);
  async function* texts(): AsyncGenerator<string> {
    yield `${columns.join()}\n`;
    for await (const rows of batches) {
      for (const row of rows) totals.add(row);
      yield csvOf(rows, columns, amounts);
    }
  }
  return { name, texts: texts(), notes: () => totals.listed() };
}

function journal(db: Queryable, closeId: string, name: string, days: string[]): Draft {
  const [totals, daysLeft] = [new DailyTotals(), [...days]];
  async function* transfers(): AsyncGenerator<Row[]> {
    for (let count = 0; daysLeft.length && count < limits.journalRows; ) {
      await call(db, "open_journal_of_day", { closeId, day: daysLeft.shift() as string });
      for await (const rows of fetched(db, "journal")) {
        for (const row of rows) totals.add(row);
        count += rows.length;
        yield rows;
      }
    }
  }
  const draft = table(name, JOURNAL, transfers());
  return { ...draft, notes: () => ({ ...draft.notes(), days: totals.rows(), daysLeft }) };
}

async function* notedRows(db: Queryable, closeId: string, name: string): AsyncGenerator<Row[]> {
  await db.query(
    "DECLARE noted NO SCROLL CURSOR FOR SELECT cells FROM close_rows WHERE (close_id, file) = ($1, $2) ORDER BY place",
    [closeId, name],
  );
  for await (const rows of fetched<{ cells: Row }>(db, "noted")) yield rows.map(({ cells }) => cells);
}

async function* fetched<Item = Row>(db: Queryable, cursor: string): AsyncGenerator<Item[]> {
  const next = (): Promise<Item[]> => db.query(`FETCH ${ROWS_AT_ONCE} FROM ${cursor}`);
  for (let rows = await next(); rows.length; rows = await next()) yield rows;
  await db.query(`CLOSE ${cursor}`);
}
