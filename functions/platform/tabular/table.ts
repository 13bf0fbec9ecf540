import { pipeline, type Readable } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { Info } from "luxon";
import { limits } from "../../contract/limits.ts";
import { BadFile } from "./errors.ts";
import type { Header } from "./header.ts";
import { CSV_OPTIONS, type Layout, recognise, type Shape } from "./layout.ts";
import { Row } from "./row.ts";

export interface Table<Item, Chosen> {
  layout: Chosen;
  header: Header;
  /** Streamed. Throws BadFile at the first row that cannot be read. */
  items: AsyncIterable<Item>;
}

const SAMPLE_BYTES = 128 * 1024;

/** `timeZone` is for times that name none. The caller destroys `source` when it is done. */
export async function openTable<Item, Chosen extends Layout<Item>>(
  source: Readable,
  layouts: (Chosen & Layout<Item>)[],
  timeZone: string,
): Promise<Table<Item, Chosen>> {
  const chunks: AsyncIterableIterator<Buffer> = source[Symbol.asyncIterator]();
  let sampled = Buffer.alloc(0);
  while (sampled.length <= SAMPLE_BYTES) {
    const { done, value } = await chunks.next();
    if (done) break;
    sampled = Buffer.concat([sampled, value]);
  }

  const start = { bytes: sampled.subarray(0, SAMPLE_BYTES), isWhole: sampled.length <= SAMPLE_BYTES };
  const shape = recognise(start, layouts, Info.normalizeZone(timeZone));

  async function* wholeFile(): AsyncGenerator<Buffer> {
    yield sampled;
    yield* chunks;
  }
  return { layout: shape.layout, header: shape.header, items: readItems(wholeFile(), shape) };
}

async function* readItems<Item>(bytes: AsyncIterable<Buffer>, shape: Shape<Layout<Item>>): AsyncGenerator<Item> {
  const { layout, delimiter, header, headerRow, spelling } = shape;
  const parser = parse({ ...CSV_OPTIONS, delimiter, max_record_size: limits.rowBytes });
  // A failure of the source destroys the parser, and so surfaces in the loop below.
  const records: AsyncIterable<string[]> = pipeline(bytes, parser, () => {});

  let number = 0;
  let width: number | undefined;
  try {
    for await (const cells of records) {
      number += 1;
      if (number <= headerRow || cells.every(isBlank) || cells.every((cell, index) => cell === header.cells[index]))
        continue;

      // The first row may end in more or fewer empty cells than the header. After it, a change means a shifted cell.
      width ??=
        cells.length >= header.width && cells.slice(header.cells.length).every(isBlank) ? cells.length : header.width;
      if (cells.length !== width) {
        throw new BadFile(`Row ${number}: it has ${cells.length} cells where ${width} are expected.`);
      }
      yield layout.read(new Row(number, cells, header, spelling));
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cause =
      error.code === "CSV_MAX_RECORD_SIZE"
        ? `it is longer than ${limits.rowBytes} bytes`
        : "a quote is misplaced or never closed";
    throw new BadFile(`Row ${Number(error.records) + 1}: ${cause}.`);
  }
}

function isBlank(cell: string): boolean {
  return cell.trim() === "";
}
