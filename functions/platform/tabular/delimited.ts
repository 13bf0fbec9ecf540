import { pipeline } from "node:stream";
import { CsvError, type Info, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { limits } from "../../contract/limits.ts";
import { type Bytes, peek } from "./bytes.ts";
import { BadFile } from "./errors.ts";
import type { Grid, NumberedCells } from "./grid.ts";
import { skipBytes, skipRows } from "./skip.ts";

const SAMPLE_BYTES = 128 * 1024;
const DELIMITERS = [",", ";", "\t", "|"];
const CSV_OPTIONS = { bom: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] };

/** A grid for each delimiter. They share the stream, so only one of them can be read. */
export async function delimitedGrids(bytes: Bytes): Promise<Grid[]> {
  const { start, whole } = await peek(bytes, SAMPLE_BYTES);

  return DELIMITERS.map((delimiter) => {
    const options = { ...CSV_OPTIONS, delimiter, relax_quotes: true, skip_records_with_error: true, info: true };
    const records = parseAll(start, options) as unknown as { record: string[]; info: Info }[];
    // The sample's end may cut its last row.
    if (start.length === SAMPLE_BYTES) records.pop();

    return {
      delimiter,
      sample: records.map(({ record }, index) => ({ number: index + 1, cells: record })),
      rowsFrom(first) {
        // The sample knows where its own rows end, even a title with a stray quote.
        const sampled = Math.min(first - 1, records.length);
        const rest = skipBytes(records[sampled - 1]?.info.bytes ?? 0, whole);
        return readRows(skipRows(first - 1 - sampled, rest), delimiter, first);
      },
    };
  });
}

async function* readRows(bytes: Bytes, delimiter: string, first: number): AsyncGenerator<NumberedCells[]> {
  const parser = parse({ ...CSV_OPTIONS, delimiter, max_record_size: limits.rowBytes });
  const refusal = (cause: string): BadFile => new BadFile(`Row ${first + parser.info.records}: ${cause}.`);
  const tooLong = `it is longer than ${limits.rowBytes} bytes`;

  // The parser's limit counts no delimiters, so a row of nothing else could fill the memory.
  async function* whileRowsEnd(): Bytes {
    let bytesInRow = 0;
    for await (const chunk of bytes) {
      const { records } = parser.info;
      yield chunk;
      bytesInRow = parser.info.records > records ? 0 : bytesInRow + chunk.length;
      if (bytesInRow > 4 * limits.rowBytes) throw refusal(tooLong);
    }
  }

  let number = first;
  try {
    // A failure of the source destroys the parser, and so surfaces here.
    for await (const record of pipeline(whileRowsEnd(), parser, () => {})) {
      const batch: NumberedCells[] = [];
      for (let cells = record; cells; cells = parser.read()) batch.push({ number: number++, cells });
      yield batch;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw refusal(error.code === "CSV_MAX_RECORD_SIZE" ? tooLong : "a quote is misplaced or never closed");
  }
}
