import type { Page } from "../contract/resources.ts";

export interface PageRow<Item> {
  cursor: string;
  item: Item;
}

/** Ask for one row more than the limit: it tells whether another page follows. */
export function toPage<Item>(rows: PageRow<Item>[], limit: number): Page<Item> {
  const shown = rows.slice(0, limit);
  return {
    data: shown.map(({ item }) => item),
    nextCursor: rows.length > limit ? (shown.at(-1)?.cursor ?? null) : null,
  };
}
