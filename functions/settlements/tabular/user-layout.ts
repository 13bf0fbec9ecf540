// What the layouts of reports and of bank statements have in common.
import { type Column, columnsOf, type SignColumn, type TableLayout, type Unit } from "../../contract/layouts.ts";
import { exponentOf } from "../../contract/money.ts";
import type { Header } from "./header.ts";
import type { Layout } from "./layout.ts";
import type { Row } from "./row.ts";

/** By role, the name under which this file has each column. */
export type Found<Columns> = { [Role in keyof Columns]: string };

type AmountColumns = Found<Pick<TableLayout["columns"], "amount" | "debit" | "credit">>;

export function tableOf(layout: TableLayout, amounts: (Column | undefined)[]): Omit<Layout<unknown>, "read"> {
  const { name, columns, optional = [], marker, decimalMark, dateOrder } = layout;
  return {
    title: name,
    requires: columnsOf(layout).filter((names) => !names.some((column) => optional.includes(column))),
    amountColumns: [columns.amount, columns.debit, columns.credit, ...amounts]
      .flatMap((names) => names ?? [])
      .filter((column) => unitOf(layout, column) === "major"),
    timeColumns: [columns.date].flat(),
    spelling: { decimalMark, dateOrder },
    marker,
    skips: layout.skip && skipping(layout.skip),
  };
}

/** A column that the file lacks keeps its first name, for the message of a row that needs it. */
export function columnsIn<Columns extends Partial<Record<string, Column>>>(
  header: Header,
  columns: Columns,
): Found<Columns> {
  const found = Object.entries(columns).map(([role, given]) => {
    const names = [given ?? []].flat();
    return [role, names.find((name) => header.has(name)) ?? names[0]];
  });
  return Object.fromEntries(found);
}

function skipping(rules: Record<string, string | string[]>[]): (row: Row) => boolean {
  const tests = rules.map((rule) =>
    Object.entries(rule).map(([column, texts]) => ({ column, texts: new Set([texts].flat().map(folded)) })),
  );
  return (row) =>
    tests.some((test) =>
      test.every(({ column, texts }) => row.has(column) && texts.has(folded(row.text(column) ?? ""))),
    );
}

function folded(text: string): string {
  return text.trim().toLowerCase();
}

export function unitOf({ units = "major" }: TableLayout, column: string): Unit {
  if (typeof units === "string") return units;
  return (Object.hasOwn(units, column) && units[column]) || "major";
}

/** In minor units, with the sign that it is written with. */
export function amountIn(row: Row, layout: TableLayout, column: string, currency: string): number {
  const unit = unitOf(layout, column);
  if (unit === "major") return row.amount(column, currency);
  const written = row.integer(column);
  if (unit === "minor") return written;

  const exponent = exponentOf(currency);
  if (exponent >= 2) return written * 10 ** (exponent - 2);
  return written % 100 === 0
    ? written / 100
    : row.refuse(column, `is in hundredths, and no whole amount of ${currency}`);
}

/** Positive for money in. */
export function signedAmountIn(row: Row, layout: TableLayout, columns: AmountColumns, currency: string): number {
  const { amount, debit = "", credit = "" } = columns;
  if (amount) {
    const written = amountIn(row, layout, amount, currency);
    return typeof layout.signs === "object" ? signedBy(layout.signs, row, amount, written) : written;
  }

  if (!row.text(debit) && !row.text(credit)) row.refuse(credit, `is empty, and so is ${debit}`);
  const side = (column: string): number => (row.text(column) ? amountIn(row, layout, column, currency) : 0);
  const [moneyIn, moneyOut] = [side(credit), layout.signs ? 0 - side(debit) : side(debit)];
  if (moneyIn && moneyOut) row.refuse(credit, `stands beside a ${debit}; a row cannot have both`);
  if (moneyIn < 0) row.refuse(credit, "is negative");
  if (moneyOut < 0 && layout.signs) row.refuse(debit, "is positive, but the layout says that debits are signed");
  if (moneyOut < 0) row.refuse(debit, 'is negative; if all debits are, give the layout "signs": "signed"');
  return moneyIn - moneyOut;
}

/** Positive for a credit. */
export function signedBy(
  { column, credit, debit }: SignColumn,
  row: Row,
  amountColumn: string,
  written: number,
): number {
  if (written === 0) return 0;
  const sign = folded(row.required(column));
  if (sign === folded(debit)) return 0 - Math.abs(written);
  if (sign !== folded(credit)) row.refuse(column, `is neither "${credit}" nor "${debit}"`);
  return written > 0 ? written : row.refuse(amountColumn, `is negative, but its ${column} is "${credit}"`);
}
