import type { StatementLayout } from "../../contract/layouts.ts";
import { rememberingLast } from "../../platform/cache.ts";
import type { Header } from "../tabular/header.ts";
import type { Layout } from "../tabular/layout.ts";
import { amountIn, columnsIn, signedAmountIn, tableOf } from "../tabular/user-layout.ts";
import type { Page, Read } from "./pages.ts";
import type { StatementEntry } from "./statement.ts";
import { entryOf, refuse } from "./values.ts";

export interface BankRow {
  number: number;
  entry: StatementEntry;
  account: string | null;
  currency: string;
  /** After the entry. */
  balance: number | null;
}

/** Consecutive rows of one account and currency. */
interface Run {
  first: BankRow;
  last: BankRow;
  sum: number;
  /** What the first and the last balance in the file imply for the balance at the top of the run. */
  topBalances?: [byFirst: number, byLast: number];
}

export function bankTable(layout: StatementLayout): Layout<BankRow> {
  const { narrative, ...roles } = layout.columns;
  const columnsFor = rememberingLast((header: Header) => columnsIn(header, roles));
  return {
    ...tableOf(layout, [roles.balance]),
    isChosen: true,

    read(row): BankRow {
      const columns = columnsFor(row.header);
      const { account, balance } = columns;
      const currency = layout.currency ?? row.currency(columns.currency ?? "");
      const amount = signedAmountIn(row, layout, columns, currency);
      return {
        number: row.number,
        entry: entryOf(
          row.date(columns.date),
          amount,
          narrative.map((column) => row.prose(column)),
        ),
        account: account && row.has(account) ? (row.reference(account) ?? row.required(account)) : null,
        currency,
        balance: balance && row.text(balance) ? amountIn(row, layout, balance, currency) : null,
      };
    },
  };
}

/** Each account and currency is a statement. Equal rows are separate entries. */
export async function* readBankRows(
  batches: AsyncIterable<BankRow[]>,
  { order }: StatementLayout,
): AsyncGenerator<Read[]> {
  const isNewestFirst = order === "newest-first";
  const ended = new Set<string>();
  const keyOf = ({ account, currency }: BankRow): string => [account, currency].filter(Boolean).join(" in ");
  let run: Run | undefined;

  for await (const rows of batches) {
    const items: Read[] = [];
    for (const row of rows) {
      if (run && (row.account !== run.first.account || row.currency !== run.first.currency)) {
        items.push(pageOf(run, isNewestFirst));
        ended.add(keyOf(run.first));
        if (ended.has(keyOf(row))) {
          refuse(
            `Row ${row.number}`,
            `the rows of ${keyOf(row)} do not stand together; export one account and currency at a time`,
          );
        }
        run = undefined;
      }
      run ??= { first: row, last: row, sum: 0 };
      const { entry, balance } = row;
      if (balance !== null) {
        const top = isNewestFirst ? balance + run.sum : balance - run.sum - entry.amount;
        run.topBalances = [run.topBalances?.[0] ?? top, top];
      }
      run.sum += entry.amount;
      run.last = row;
      items.push(entry);
    }
    yield items;
  }
  if (run) yield [pageOf(run, isNewestFirst)];
}

function pageOf({ first, last, sum, topBalances }: Run, isNewestFirst: boolean): Page {
  const place = `Row ${first.number}`;
  const [oldest, newest] = isNewestFirst ? [last, first] : [first, last];
  const [firstDay, lastDay] = [oldest.entry.bookedOn, newest.entry.bookedOn];
  if (topBalances && firstDay > lastDay) {
    refuse(place, `the dates run from ${first.entry.bookedOn} to ${last.entry.bookedOn}, against the layout's order`);
  }

  const top = topBalances ? topBalances[0] : null;
  const bottom = topBalances ? topBalances[1] + (isNewestFirst ? -sum : sum) : null;
  const [opening, closing] = isNewestFirst ? [bottom, top] : [top, bottom];
  const { account, currency } = first;
  return { kind: "page", place, account, currency, firstDay, lastDay, opening, closing, isFirst: true, isLast: true };
}
