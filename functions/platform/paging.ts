import type { Paging } from "../contract/fields.ts";
import type { Page } from "../contract/resources.ts";
import type { Queryable } from "./database.ts";

export interface PageRow<Item> {
  cursor: string;
  item: Item;
}

/** `text` selects a cursor and an item, in order. One row beyond the limit tells whether another page follows. */
export async function queryPage<Item>(
  db: Queryable,
  text: string,
  values: unknown[],
  limit: number,
): Promise<Page<Item>> {
  const rows = await db.query<PageRow<Item>>(`${text} LIMIT $${values.length + 1}`, [...values, limit + 1]);
  const shown = rows.slice(0, limit);
  return {
    data: shown.map(({ item }) => item),
    nextCursor: rows.length > limit ? (shown.at(-1)?.cursor ?? null) : null,
  };
}

export function onlyPage<Item>(data: Item[]): Page<Item> {
  return { data, nextCursor: null };
}

/** `items` were asked for with a limit one higher, and their ids are the cursors. */
export function pageFrom<Item extends { id: string }>(items: Item[], limit: number): Page<Item> {
  return { data: items.slice(0, limit), nextCursor: items.length > limit ? (items[limit - 1]?.id ?? null) : null };
}

/** A table with `id` and `created_at`, newest first. `show` is the SQL function that makes a row's JSON. */
export function newestFirst<Item>(
  db: Queryable,
  table: string,
  show: string,
  { cursor, limit }: Paging,
): Promise<Page<Item>> {
  return queryPage(
    db,
    `SELECT id AS cursor, ${show}(t) AS item FROM ${table} t
      WHERE $1::uuid IS NULL OR (created_at, id) < ((SELECT created_at FROM ${table} WHERE id = $1), $1)
      ORDER BY created_at DESC, id DESC`,
    [cursor],
    limit,
  );
}
