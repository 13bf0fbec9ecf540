import { pipeline } from "node:stream/promises";
import { from as copyFrom } from "pg-copy-streams";
import { rememberingLast } from "./cache.ts";
import { BATCH_TIMEOUT_MS, type Transaction } from "./database.ts";
import { beforeDeadline } from "./time.ts";

type Cell = string | number | boolean | Date | null;

/** How each column comes from an item. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

/** From epoch milliseconds. A file's rows often share a time. */
export const timeText = rememberingLast((time: number) => new Date(time).toISOString());

/** Streams texts that `copyRows` has made into a table. */
export async function copyInto<Item>(
  { client }: Transaction,
  table: string,
  columns: Columns<Item>,
  texts: AsyncIterable<Buffer> | Buffer[],
): Promise<void> {
  const copy = copyFrom(`COPY ${table} (${Object.keys(columns).join(", ")}) FROM STDIN`);
  await beforeDeadline(Date.now() + BATCH_TIMEOUT_MS, pipeline(texts, client.query(copy)));
}

/** In the text format of COPY. */
export function copyRows<Item>(columns: Columns<Item>, items: Item[]): Buffer {
  const cellsOf = Object.values(columns);
  const rows = items.map((item) => `${cellsOf.map((cellOf) => asCopyText(cellOf(item))).join("\t")}\n`);
  return Buffer.from(rows.join(""));
}

const ESCAPED = /[\\\t\n\r]/g;
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

function asCopyText(cell: Cell): string | number {
  if (typeof cell === "string")
    return cell.search(ESCAPED) < 0 ? cell : cell.replace(ESCAPED, (found) => ESCAPES[found] ?? "");
  if (typeof cell === "number") return cell;
  if (typeof cell === "boolean") return cell ? "t" : "f";
  return cell === null ? "\\N" : cell.toISOString();
}
