import type { Zone } from "luxon";
import { limits } from "../../contract/limits.ts";
import { exponentOf, isCurrency } from "../../contract/money.ts";
import { decimalMarkShownBy, hasForeignSymbol, parseAmount } from "./amounts.ts";
import { BadFile, BadValue } from "./errors.ts";
import { type Cell, textOf } from "./grid.ts";
import type { Header } from "./header.ts";
import type { Spelling } from "./spelling.ts";
import { readDate, readTime, type Time } from "./times.ts";
import { parseZone } from "./zones.ts";

// A spreadsheet keeps 15 digits: 1.8291E+15, 1,829,100,000,000,000 and 1829100000000000.0 have lost the rest.
const ROUNDED_BY_A_SPREADSHEET = /^(\d([.,]\d+)?E\+\d+|\d{1,3}([.,'’\s]\d{3}){5,}([.,]0+)?|\d{16,}[.,]0+)$/i;
const SPREADSHEET_ERROR = /^#(N\/A|NAME\?|DIV\/0!|(NULL|NUM|REF|VALUE|SPILL|CALC|FORMULA)!|#+)$/;

/** One row's cells, by column name. Whatever is wrong with one is reported with its row, column and text. */
export class Row {
  constructor(
    readonly number: number,
    private readonly cells: Cell[],
    readonly header: Header,
    private readonly spelling: Spelling,
  ) {}

  has(column: string): boolean {
    return this.header.has(column);
  }

  /** The first of these columns that the file has. */
  pick(...columns: [string, ...string[]]): string {
    return columns.find((column) => this.has(column)) ?? columns[0];
  }

  text(column: string): string | null {
    const text = textOf(this.cell(column));
    if (!text) return null;
    if (text.length > limits.textLength) this.refuse(column, `is longer than ${limits.textLength} characters`);
    if (text.includes("\0")) this.refuse(column, "holds a NUL");
    if (text[0] === "#" && SPREADSHEET_ERROR.test(text)) {
      this.refuse(column, "is what a spreadsheet shows for a value that it lacks or has not calculated");
    }
    return text;
  }

  /** Of any length, for a text that is only searched. */
  prose(column: string): string {
    return textOf(this.cell(column));
  }

  required(column: string): string {
    return (
      this.text(column) ??
      this.refuse(column, this.has(column) ? "is empty" : "is needed, but the file lacks that column")
    );
  }

  reference(column: string): string | null {
    const text = this.text(column);
    if (text && ROUNDED_BY_A_SPREADSHEET.test(text)) {
      this.refuse(column, "was rounded by a spreadsheet; use the original file, or import the column as text");
    }
    if (text?.includes("\ufffd")) this.refuse(column, "is not UTF-8; save the file as UTF-8");
    return text;
  }

  currency(column: string): string {
    const code = this.required(column).toUpperCase();
    return isCurrency(code) ? code : this.refuse(column, "is not an ISO 4217 currency");
  }

  /** From major units to minor units. */
  amount(column: string, currency: string): number {
    const exponent = exponentOf(currency);
    return this.parse(column, (text) => {
      if (hasForeignSymbol(text, currency)) throw new BadValue(`has a symbol that is not that of ${currency}`);
      if (!this.spelling.presumesPoint || this.isNumber(column)) return this.toUnits(column, text, exponent);
      // The point is presumed only where it stands before three decimals, but a comma refutes it anywhere.
      const isPointAtStake = (exponent === 3 && text.includes(".")) || decimalMarkShownBy(text) === ",";
      return parseAmount(text, exponent, isPointAtStake ? "." : undefined);
    });
  }

  amountOrZero(column: string, currency: string): number {
    return this.text(column) ? this.amount(column, currency) : 0;
  }

  integer(column: string): number {
    return this.parse(column, (text) => {
      if (/\p{Sc}/u.test(text)) throw new BadValue("has a currency symbol, so it may be in major units");
      return this.toUnits(column, text, 0);
    });
  }

  /** `clock` is the time of day, where that has a column of its own. */
  time(column: string, zone: Zone = this.spelling.zone, clock?: string | null): Time {
    return this.parse(column, (text) => readTime(clock ? `${text} ${clock}` : text, zone, this.spelling.dateOrder));
  }

  zone(column: string): Zone {
    return this.parse(column, (text) => parseZone(text, this.spelling.zone));
  }

  date(column: string): string {
    return this.parse(column, (text) => readDate(text, this.spelling.dateOrder));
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
    const text = textOf(this.cell(column)).slice(0, 60);
    throw new BadFile(`Row ${this.number}: ${column} ${text ? `${JSON.stringify(text)} ` : ""}${reason}.`);
  }

  private toUnits(column: string, text: string, exponent: number): number {
    return parseAmount(text, exponent, this.isNumber(column) ? "." : this.spelling.decimalMark);
  }

  private isNumber(column: string): boolean {
    return typeof this.cell(column) === "number";
  }

  private cell(column: string): Cell {
    const index = this.header.indexOf(column);
    return index < 0 ? undefined : this.cells[index];
  }
}
