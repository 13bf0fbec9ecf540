import { CsvError, type Info, parse } from "csv-parse/sync";
import { limits } from "../../contract/limits.ts";
import { type Bytes, peek } from "./bytes.ts";
import { BadFile, rowTooLong } from "./errors.ts";
import type { Grid, NumberedCells } from "./grid.ts";
import { inWholeRows, skipBytes, skipRows } from "./row-ends.ts";

const SAMPLE_BYTES = 128 * 1024;
const DELIMITERS = [",", ";", "\t", "|"];
const CSV_OPTIONS = { bom: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] };

/** A grid for each delimiter. They share the stream, so only one of them can be read. */
export async function delimitedGrids(bytes: Bytes): Promise<Grid[]> {
  const { start, whole } = await peek(bytes, SAMPLE_BYTES);

  return DELIMITERS.map((delimiter) => {
    const options = { ...CSV_OPTIONS, delimiter, relax_quotes: true, skip_records_with_error: true, info: true };
    const records = parse(start, options) as unknown as { record: string[]; info: Info }[];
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
  let number = first;
  for await (const block of inWholeRows(bytes, 4 * limits.rowBytes)) {
    const records = block.includes('"') ? parseQuoted(block, delimiter, number) : splitPlain(block, delimiter, number);
    yield records.map((cells) => ({ number: number++, cells }));
  }
}

/** Several times as quick as the parser, which only quotes need. */
function splitPlain(block: Buffer, delimiter: string, first: number): string[][] {
  const lines = block.toString().split(/\r\n|\n|\r/);
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, index) => {
    if (3 * line.length > limits.rowBytes && Buffer.byteLength(line) > limits.rowBytes) throw rowTooLong(first + index);
    return line.split(delimiter);
  });
}

function parseQuoted(block: Buffer, delimiter: string, first: number): string[][] {
  let [number, start] = [first, 0];
  function checkLength(record: string[], { bytes: end }: Info): string[] {
    // The parser's own limit counts no delimiters.
    if (end - start > limits.rowBytes + 2) throw rowTooLong(number);
    [number, start] = [number + 1, end];
    return record;
  }

  try {
    return parse(block, { ...CSV_OPTIONS, delimiter, max_record_size: limits.rowBytes, on_record: checkLength });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === "CSV_MAX_RECORD_SIZE") throw rowTooLong(number);
    throw new BadFile(`Row ${number}: a quote is misplaced or never closed.`);
  }
}
