import Papa from "papaparse";
import { limits } from "../../contract/limits.ts";
import { peek, type Text } from "./bytes.ts";
import { BadFile, rowTooLong, tooManyRows } from "./errors.ts";
import type { Grid, NumberedCells } from "./grid.ts";

const SAMPLE_LENGTH = 128 * 1024;
const DELIMITERS = [",", ";", "\t", "|"];
// Half of a surrogate pair, which no decoded text holds.
const STRAY_QUOTE = "\ud800";

interface Block {
  /** The whole rows that are not empty. */
  rows: { number: number; cells: string[] }[];
  /** The start of a row that the text cuts off, and that row's number. */
  rest: string;
  next: number;
  hasStrayQuote?: boolean;
}

/** A grid for each delimiter. They share the stream, so only one of them can be read. */
export async function delimitedGrids(text: Text): Promise<Grid[]> {
  const { start, whole } = await peek(withLastLineEnd(text), SAMPLE_LENGTH);
  const sample = start.join("").slice(0, SAMPLE_LENGTH);

  return DELIMITERS.map((delimiter) => ({
    delimiter,
    sample: (last = Infinity) => parse(sample, delimiter, 1).rows.filter(({ number }) => number <= last),
    rowsFrom: (first) => readRows(whole, delimiter, first),
  }));
}

async function* withLastLineEnd(text: Text): Text {
  let last = "";
  for await (const chunk of text) {
    last = chunk || last;
    yield chunk;
  }
  if (!last.endsWith("\n")) yield "\n";
}

async function* readRows(text: Text, delimiter: string, first: number): AsyncGenerator<NumberedCells[]> {
  let block: Block = { rows: [], rest: "", next: 1 };
  for await (const chunk of text) {
    block = parse(block.rest + chunk, delimiter, block.next);
    if (block.next - 1 > limits.fileRows) throw tooManyRows();

    const rows = block.rows.filter(({ number }) => number >= first);
    for (const { number, cells } of rows) {
      if (isTooLong(cells)) throw rowTooLong(number);
      if (block.hasStrayQuote && cells.some((cell) => cell.includes(STRAY_QUOTE))) throw misquoted(number);
    }
    if (block.next > first) yield rows;
    if (block.rest.length > 4 * limits.rowBytes) throw rowTooLong(block.next);
  }
  if (block.rest) throw misquoted(block.next);
}

function parse(raw: string, delimiter: string, first: number): Block {
  const text = markQuotesAndLineEnds(raw, delimiter);
  const { data, meta }: Papa.ParseResult<string[]> = new Papa.Parser({ delimiter, newline: "\n" }).parse(text, 0, true);
  const rows: Block["rows"] = [];
  data.forEach((cells, index) => {
    if (cells.length > 1 || cells[0]?.trim()) rows.push({ number: first + index, cells });
  });
  return { rows, rest: text.slice(meta.cursor), next: first + data.length, hasStrayQuote: text.includes(STRAY_QUOTE) };
}

/**
 * Papa Parse takes one kind of line end, and guesses what a misplaced quote means, which can merge rows. So outside
 * quoted cells a lone return becomes a line feed, and a quote becomes a mark for which its row is refused.
 */
function markQuotesAndLineEnds(text: string, delimiter: string): string {
  const edge = `[${delimiter}\r\n]`;
  const quotedCell = `(?<=^|${edge})"[^"]*(?:""[^"]*)*(?:"(?=${edge}|$)|$)`;
  const soundOrNot = new RegExp(`(?:[^"\r]+|\r\n|\r$|${quotedCell}){1,1000}|(")|(\r)`, "g");
  return text.replace(soundOrNot, (sound, quote, loneReturn) => (quote ? STRAY_QUOTE : loneReturn ? "\n" : sound));
}

function isTooLong(cells: string[]): boolean {
  const length = cells.reduce((sum, cell) => sum + cell.length, cells.length);
  return 3 * length > limits.rowBytes && Buffer.byteLength(cells.join().replace(/\r$/, "")) > limits.rowBytes;
}

function misquoted(number: number): BadFile {
  return new BadFile(`Row ${number}: a quote is misplaced or never closed.`);
}
