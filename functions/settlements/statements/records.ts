import { limits } from "../../contract/limits.ts";
import type { Text } from "../tabular/bytes.ts";
import type { Read } from "./pages.ts";
import { refuse } from "./values.ts";

/** A line that begins something, with those that continue it. */
export interface TextRecord {
  place: string;
  lines: [string, ...string[]];
}

export interface RecordReader {
  /** What it has read and not yet handed over. */
  readonly items: Read[];
  continues(record: TextRecord, line: string): boolean;
  read(record: TextRecord): void;
  end(): void;
}

// A return at the end of a chunk may yet be followed by its line feed.
const LINE_END = /\r\n|\n|\r(?!$)/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: transmissions are framed with them
const FRAMING = /[\x00-\x08\x0b-\x1f\ufeff]/g;

export async function* readRecords(text: Text, reader: RecordReader): AsyncGenerator<Read[]> {
  let record: TextRecord | undefined;
  let [rest, number, length] = ["", 0, 0];

  function take(raw: string): void {
    const line = raw.replace(FRAMING, "");
    number += 1;
    if (!line.trim()) return;
    if (record && reader.continues(record, line)) {
      record.lines.push(line);
      length += line.length;
    } else {
      if (record) reader.read(record);
      record = { place: `Line ${number}`, lines: [line] };
      length = line.length;
    }
    if (length > limits.rowBytes) tooLong(record.place);
  }

  for await (const chunk of text) {
    const lines = (rest + chunk).split(LINE_END);
    rest = lines.pop() ?? "";
    lines.forEach(take);
    if (rest.length > limits.rowBytes) tooLong(`Line ${number + 1}`);
    yield reader.items.splice(0);
  }
  take(rest);
  if (record) reader.read(record);
  reader.end();
  yield reader.items.splice(0);
}

function tooLong(place: string): never {
  refuse(place, `the record is longer than ${limits.rowBytes} characters`);
}
