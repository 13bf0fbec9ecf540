import type { ComponentChildren } from "preact";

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
          <tr key={place}>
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
