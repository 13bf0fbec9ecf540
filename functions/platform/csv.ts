import { stringify } from "csv-stringify/sync";
import { toDecimal } from "../contract/money.ts";

export type Row = Record<string, string | number | bigint | null>;

/** `amounts` names the columns that are in minor units of each row's `currency`. No text can run as a formula. */
export function csvOf(rows: Row[], columns: string[], amounts: string[]): string {
  const cells = rows.map((row) =>
    columns.map((name) => {
      const cell = row[name] ?? null;
      return cell !== null && amounts.includes(name) ? { amount: cell, currency: row.currency } : cell;
    }),
  );
  return stringify(cells, { escape_formulas: true, cast: { string: defuse, object: asDecimal } });
}

/** A spreadsheet that splits on semicolons or tabs begins a cell in the middle of ours. */
function defuse(text: string): string {
  return text.replace(/[;\t\r\n](?=[" ]*[=+@-])/g, "$&'");
}

/** A minus is no formula. */
function asDecimal(money: object): string | { value: string; escape_formulas: false } {
  const value = toDecimal(money as Parameters<typeof toDecimal>[0]);
  return value.startsWith("-") ? { value, escape_formulas: false } : value;
}
