import { limits } from "../../contract/limits.ts";
import { type Bytes, decode } from "./bytes.ts";
import { type DateFormat, dateText } from "./date-cells.ts";
import { BadFile, damagedWorkbook, rowTooLong } from "./errors.ts";
import type { Cell, NumberedCells } from "./grid.ts";
import { type Attributes, type Visitor, visitInSteps } from "./xml.ts";

/** What a sheet's cells refer to elsewhere in their workbook. */
export interface Lookups {
  strings: string[];
  /** By style. */
  dateFormats: (DateFormat | undefined)[];
  is1904: boolean;
}

/** Joins the runs of a text, leaving out phonetic hints. */
export class RichText {
  private text = "";
  private isHint = false;

  open(name: string): void {
    if (name === "rPh") this.isHint = true;
  }

  close(name: string, text: string): void {
    if (name === "rPh") this.isHint = false;
    if (name === "t" && !this.isHint && this.text.length <= limits.rowBytes) this.text += text;
  }

  take(): string {
    const text = this.text.replace(/_x([0-9A-F]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
    this.text = "";
    return text;
  }
}

export async function* readSheet(xml: Bytes, lookups: Lookups, first: number): AsyncGenerator<NumberedCells[]> {
  const sheet = new SheetVisitor(lookups);
  for await (const _ of visitInSteps(decode(xml), sheet, damagedWorkbook)) {
    yield sheet.rows.splice(0).filter(({ number }) => number >= first);
  }
}

class SheetVisitor implements Visitor {
  readonly rows: NumberedCells[] = [];
  private readonly richText = new RichText();
  private isInData = false;
  private row: NumberedCells = { number: 0, cells: [] };
  private rowLength = 0;
  private cell = { attributes: {} as Attributes, value: "", hasFormula: false };

  constructor(private readonly lookups: Lookups) {}

  open(name: string, attributes: () => Attributes): void {
    if (name === "sheetData") this.isInData = true;
    else if (!this.isInData) return;
    else if (name === "row") this.startRow(Number(attributes().r ?? this.row.number + 1));
    else if (name === "c") this.cell = { attributes: attributes(), value: "", hasFormula: false };
    else this.richText.open(name);
  }

  close(name: string, text: string): void {
    if (name === "sheetData") this.isInData = false;
    else if (!this.isInData) return;
    else if (name === "v") this.cell.value = text;
    else if (name === "f") this.cell.hasFormula = true;
    else if (name === "is") this.cell.value = this.richText.take();
    else if (name === "c") this.endCell();
    else if (name === "row") this.rows.push(this.row);
    else this.richText.close(name, text);
  }

  private startRow(number: number): void {
    if (!Number.isInteger(number) || number <= this.row.number) {
      throw damagedWorkbook(`the row after row ${this.row.number} is out of order`);
    }
    this.row = { number, cells: [] };
    this.rowLength = 0;
  }

  private endCell(): void {
    const { number, cells } = this.row;
    const { r: address } = this.cell.attributes;
    const column = address ? columnOf(address) : cells.length;
    if (column < cells.length) throw damagedWorkbook(`the cells of row ${number} are out of order`);

    const content = this.content();
    // Formatting alone can fill a row to the sheet's last column.
    if (content === "" && column >= limits.workbookColumns) return;
    if (column >= limits.workbookColumns) {
      throw new BadFile(`Row ${number}: it has more than ${limits.workbookColumns} columns.`);
    }
    this.rowLength += typeof content === "string" ? content.length : 0;
    if (this.rowLength > limits.rowBytes) throw rowTooLong(number);
    cells[column] = content;
  }

  private content(): Cell {
    const { attributes, value, hasFormula } = this.cell;
    const { t: type = "n", s: style = 0 } = attributes;
    // A formula that was never calculated must not pass for an empty cell, which may count as zero.
    if (value === "") return hasFormula && type !== "str" ? "#FORMULA!" : "";
    if (type === "b") return value === "1" ? "TRUE" : "FALSE";
    if (type !== "n" && type !== "s") return value;

    const content = type === "s" ? this.lookups.strings[Number(value)] : Number(value);
    if (typeof content === "string") return content;
    if (content === undefined || !Number.isFinite(content)) {
      throw damagedWorkbook(`a cell of row ${this.row.number} cannot be read`);
    }
    const format = this.lookups.dateFormats[Number(style)];
    return format ? dateText(content, format, this.lookups.is1904) : content;
  }
}

/** A4 gives 0, and AB4 gives 27. */
function columnOf(address: string): number {
  let column = 0;
  for (let index = 0; address.charCodeAt(index) >= 65; index++) column = column * 26 + address.charCodeAt(index) - 64;
  return column - 1;
}
