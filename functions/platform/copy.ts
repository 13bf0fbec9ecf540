import { pipeline } from "node:stream/promises";
import { from as copyFrom } from "pg-copy-streams";
import type { Transaction } from "./database.ts";

type Cell = string | number | boolean | Date | null;

/** How each column comes from an item. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

const CHUNK_CHARACTERS = 256 * 1024;

/** Streams items into a table with COPY. */
export async function copyInto<Item>(
  { client }: Transaction,
  table: string,
  columns: Columns<Item>,
  items: AsyncIterable<Item> | Item[],
): Promise<void> {
  const cellsOf = Object.values(columns);

  async function* chunks(): AsyncGenerator<string> {
    let chunk = "";
    for await (const item of items) {
      chunk += `${cellsOf.map((cellOf) => asCopyText(cellOf(item))).join("\t")}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = "";
    }
    if (chunk) yield chunk;
  }

  await pipeline(chunks(), client.query(copyFrom(`COPY ${table} (${Object.keys(columns).join(", ")}) FROM STDIN`)));
}

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

function asCopyText(cell: Cell): string {
  if (cell === null) return "\\N";
  if (cell instanceof Date) return cell.toISOString();
  return typeof cell === "string" ? cell.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character] ?? "") : String(cell);
}
