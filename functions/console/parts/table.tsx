import type { ComponentChildren } from "preact";
import type { List } from "../loading.ts";
import { Loaded } from "./states.tsx";

export type Column<Item> = [title: string, cell: (item: Item) => ComponentChildren, kind?: "number"];

/** On a narrow screen each row becomes a block, whose cells are named by `data-title`. */
export function Table<Item>({ of, columns }: { of: Item[]; columns: Column<Item>[] }) {
  return (
    <table>
      <thead>
        <tr>
          {columns.map(([title, , kind]) => (
            <th key={title} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {of.map((item, place) => (
          <tr key={(item as { id?: string }).id ?? place}>
            {columns.map(([title, cell, kind]) => (
              <td key={title} class={kind} data-title={title}>
                {cell(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A list that is loaded a page at a time. Its children stand in for an empty one. */
export function Listed<Item>({
  from,
  columns,
  children,
}: {
  from: List<Item>;
  columns: Column<Item>[];
  children: ComponentChildren;
}) {
  return (
    <div class="card" tabIndex={-1}>
      <Loaded from={from}>{(items) => (items.length ? <Table of={items} columns={columns} /> : children)}</Loaded>
      <More of={from} />
    </div>
  );
}

export function More({ of: { showMore } }: { of: List<unknown> }) {
  return showMore ? (
    <button type="button" class="more" onClick={showMore}>
      Show more
    </button>
  ) : null;
}
