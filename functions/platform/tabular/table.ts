import type { Readable } from "node:stream";
import { Info } from "luxon";
import { limits } from "../../contract/limits.ts";
import { gridsIn } from "./containers.ts";
import { BadFile } from "./errors.ts";
import { type Cell, textOf } from "./grid.ts";
import type { Header } from "./header.ts";
import { type Layout, recognise, type Shape } from "./layout.ts";
import { Row } from "./row.ts";

export interface Table<Item, Chosen> {
  layout: Chosen;
  header: Header;
  /** Throws BadFile at the first row that cannot be read, or at the end if a checksum fails. */
  batches: AsyncIterable<Item[]>;
}

/**
 * `timeZone` is for times that name none. Rows up to `afterRow` are passed over, and the rest read as they would be
 * otherwise. The caller destroys `source` when it is done.
 */
export async function openTable<Item, Chosen extends Layout<Item>>(
  source: Readable,
  layouts: (Chosen & Layout<Item>)[],
  timeZone: string,
  afterRow = 0,
): Promise<Table<Item, Chosen>> {
  const shape = recognise(await gridsIn(source), layouts, Info.normalizeZone(timeZone));
  return { layout: shape.layout, header: shape.header, batches: readItems(shape, afterRow) };
}

async function* readItems<Item>(shape: Shape<Layout<Item>>, afterRow: number): AsyncGenerator<Item[]> {
  const { layout, grid, header, headerRow, spelling } = shape;
  const holdsData = (cells: Cell[]): boolean =>
    !cells.every(isBlank) && !cells.every((cell, index) => textOf(cell) === header.cells[index]);

  const first = grid.sample.find(({ number, cells }) => number > headerRow && holdsData(cells));
  const width = widthOf(first?.cells ?? header.cells, header);

  // Starting on a row of data matters: the CSV parser is slow on every row of another width than its first.
  for await (const batch of grid.rowsFrom(Math.max(first?.number ?? headerRow, afterRow))) {
    const items: Item[] = [];
    for (const { number, cells } of batch) {
      if (number > limits.fileRows) throw new BadFile(`The file has more than ${limits.fileRows} rows.`);
      if (number <= afterRow || !holdsData(cells)) continue;
      if (grid.delimiter && cells.length !== width) {
        throw new BadFile(`Row ${number}: it has ${cells.length} cells where ${width} are expected.`);
      }
      items.push(layout.read(new Row(number, cells, header, spelling)));
    }
    yield items;
  }
}

/** The first row may end in more or fewer empty cells than the header. After it, a change means a shifted cell. */
function widthOf(first: Cell[], header: Header): number {
  return first.length >= header.width && first.slice(header.cells.length).every(isBlank) ? first.length : header.width;
}

function isBlank(cell: Cell): boolean {
  return textOf(cell) === "";
}
