import { withThousands } from "../functions/contract/money.ts";

export const EXIT = { well: 0, differences: 1, badInput: 2, couldNotRun: 3 } as const;
export type ExitStatus = (typeof EXIT)[keyof typeof EXIT];

/** The user can put this right. */
export class BadInput extends Error {}

/** A file's text must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/(?!\n)\p{Cc}/gu, "\uFFFD");
}

export function print(...lines: string[]): void {
  console.log(printable(lines.join("\n")));
}

export function printJson(value: object): void {
  console.log(JSON.stringify(value, null, 2));
}

export function money(amount: number | null, currency: string | null): string {
  if (amount === null || currency === null) return "-";
  return `${withThousands({ amount, currency })} ${currency}`;
}

export function sums(byCurrency: Record<string, number>): string {
  return (
    Object.entries(byCurrency)
      .map(([currency, amount]) => money(amount, currency))
      .join(", ") || "-"
  );
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** Columns named in `rightAligned`, by index, are for amounts. */
export function table(rows: (string | null)[][], rightAligned: number[] = []): string {
  const cells = rows.map((row) => row.map((cell) => (cell ?? "-").replaceAll("\n", " ")));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  const pad = (cell: string, column: number): string =>
    rightAligned.includes(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => `  ${row.map(pad).join("  ")}`.trimEnd()).join("\n");
}

/** One line on a terminal, rewritten as work goes on. An empty text clears it. */
export function progress(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${printable(text)}`);
  else if (text) console.error(printable(text));
}
