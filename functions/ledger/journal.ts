import type { JournalFilter } from "../contract/operator-api/ledger.ts";
import { csvOf, type Row } from "../platform/csv.ts";
import { oneRow, type Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";

export interface JournalPage {
  /** Only the first page has the header, so that the pages together are one file. */
  csv: string;
  nextCursor: string | null;
  timeZone: string;
  /** The last day has ended, and can get no more transfers. */
  isFinal: boolean;
}

const ROWS_PER_PAGE = 2_000;
export const JOURNAL_COLUMNS = [
  "posting_date",
  "posted_at",
  "debit_account",
  "credit_account",
  "amount",
  "currency",
  "cause",
  "payment_id",
  "order_id",
];

/** `from` and `to` are days in the books' time zone, both included. */
export async function readJournal(db: Queryable, { from, to, cursor }: JournalFilter): Promise<JournalPage> {
  type Period = Pick<JournalPage, "timeZone" | "isFinal"> & { starts: Date; ends: Date };
  const { starts, ends, timeZone, isFinal } = await oneRow<Period>(
    db,
    `SELECT $1::date::timestamp AT TIME ZONE time_zone AS starts, ends, time_zone AS "timeZone",
            ends <= release.final_before() AS "isFinal"
       FROM books, timezone(time_zone, ($2::date + 1)::timestamp) AS ends`,
    [from, to],
  );

  const [afterMicroseconds = 0, afterId = 0] = cursor?.split("-") ?? [];
  const { data, nextCursor } = await queryPage<Row>(
    db,
    `SELECT concat((extract(epoch FROM posted_at) * 1000000)::bigint, '-', id) AS cursor,
            to_jsonb(t) || jsonb_build_object(
              'posting_date', (posted_at AT TIME ZONE $3)::date, 'posted_at', release.iso_time(posted_at),
              'order_id', (SELECT order_id FROM payments WHERE id = t.payment_id)) AS item
       FROM ledger_transfers t
      WHERE (posted_at, id) > (greatest($1, timestamptz 'epoch' + ($4::text || ' microseconds')::interval), $5)
        AND posted_at < $2
      ORDER BY posted_at, id`,
    [starts, ends, timeZone, afterMicroseconds, afterId],
    ROWS_PER_PAGE,
  );

  const header = cursor ? "" : `${JOURNAL_COLUMNS.join()}\n`;
  return { csv: header + csvOf(data, JOURNAL_COLUMNS, ["amount"]), nextCursor, timeZone, isFinal };
}
