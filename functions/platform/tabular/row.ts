import type { Zone } from "luxon";
import { limits } from "../../contract/limits.ts";
import { exponentOf, isCurrency } from "../../contract/money.ts";
import { type DecimalMark, parseAmount } from "./amounts.ts";
import { BadFile, BadValue } from "./errors.ts";
import type { Header } from "./header.ts";
import { type DateOrder, parseTime, slackMsOf } from "./times.ts";

/** How one file spells what could be read in two ways. */
export interface Spelling {
  decimalMark: DecimalMark | undefined;
  dateOrder: DateOrder | undefined;
  hasSemicolons: boolean;
  zone: Zone;
}

const ROUNDED_BY_A_SPREADSHEET = /^\d([.,]\d+)?E\+\d+$/i;

/** One row's cells, by column name. Whatever is wrong with one is reported with its row, column and text. */
export class Row {
  constructor(
    readonly number: number,
    private readonly cells: string[],
    private readonly header: Header,
    private readonly spelling: Spelling,
  ) {}

  /** The first of these columns that the file has. */
  pick(...columns: [string, ...string[]]): string {
    return columns.find((column) => this.header.has(column)) ?? columns[0];
  }

  text(column: string): string | null {
    const text = this.cells[this.header.indexOf(column)]?.trim();
    if (!text) return null;
    if (text.length > limits.textLength) this.refuse(column, `is longer than ${limits.textLength} characters`);
    if (text.includes("\0")) this.refuse(column, "holds a NUL");
    return text;
  }

  required(column: string): string {
    return this.text(column) ?? this.refuse(column, "is empty");
  }

  reference(column: string): string | null {
    const text = this.text(column);
    if (text && ROUNDED_BY_A_SPREADSHEET.test(text)) {
      this.refuse(column, "was rounded by a spreadsheet; use the original file, or import the column as text");
    }
    return text;
  }

  currency(column: string): string {
    const code = this.required(column).toUpperCase();
    return isCurrency(code) ? code : this.refuse(column, "is not an ISO 4217 currency");
  }

  /** From major units to minor units. */
  amount(column: string, currency: string): number {
    const exponent = exponentOf(currency);
    const { decimalMark, hasSemicolons } = this.spelling;
    // With nothing else to go by, 1.250 is how a PSP writes a currency of three decimals.
    const isClean = exponent === 3 && !hasSemicolons && this.text(column)?.includes(".");
    return this.parse(column, (text) => parseAmount(text, exponent, decimalMark ?? (isClean ? "." : undefined)));
  }

  amountOrZero(column: string, currency: string): number {
    return this.text(column) ? this.amount(column, currency) : 0;
  }

  integer(column: string): number {
    return this.parse(column, (text) => parseAmount(text, 0, this.spelling.decimalMark));
  }

  /** In epoch milliseconds. */
  time(column: string, zone: Zone = this.spelling.zone): { occurredAt: number; slackMs: number } {
    return this.parse(column, (text) => ({
      occurredAt: parseTime(text, zone, this.spelling.dateOrder),
      slackMs: slackMsOf(text),
    }));
  }

  parse<Value>(column: string, parser: (text: string) => Value): Value {
    try {
      return parser(this.required(column));
    } catch (error) {
      if (error instanceof BadValue) this.refuse(column, error.message);
      throw error;
    }
  }

  refuse(column: string, reason: string): never {
    const text = this.cells[this.header.indexOf(column)]?.trim().slice(0, 60);
    throw new BadFile(`Row ${this.number}: ${column} ${text ? `${JSON.stringify(text)} ` : ""}${reason}.`);
  }
}
