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
