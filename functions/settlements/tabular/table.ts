import { Info } from "luxon";
import { limits } from "../../contract/limits.ts";
import { BadFile, tooManyRows } from "./errors.ts";
import { type Cell, type Grid, textOf } from "./grid.ts";
import type { Header } from "./header.ts";
import { isMarked, type Layout, recognise, type Shape } from "./layout.ts";
import { Row } from "./row.ts";

const TOTAL = /^((grand |sub-?)?tota(ls?|le|al|ux)|sum(me|a)?|gesamt(summe)?)\b/i;
const SUM_OR_CURRENCY = /^(\P{L}+|[a-z]{3})$/iu;

export interface Table<Item, Chosen> {
  layout: Chosen;
  header: Header;
  /** Throws BadFile at the first row that cannot be read, or at the end if a checksum fails. */
  batches: AsyncIterable<Item[]>;
}

/**
 * `timeZone` is for times that name none. Rows up to `afterRow` are passed over, and the rest read as they would be
 * otherwise.
 */
export function openTable<Item, Chosen extends Layout<Item>>(
  grids: Grid[],
  layouts: (Chosen & Layout<Item>)[],
  timeZone: string,
  afterRow = 0,
): Table<Item, Chosen> {
  const shape = recognise(grids, layouts, Info.normalizeZone(timeZone));
  return { layout: shape.layout, header: shape.header, batches: readItems(shape, afterRow) };
}

async function* readItems<Item>(shape: Shape<Layout<Item>>, afterRow: number): AsyncGenerator<Item[]> {
  const { layout, grid, header, headerRow, sample, spelling } = shape;
  const holdsData = (cells: Cell[]): boolean =>
    isMarked(layout, cells) &&
    !cells.every(isBlank) &&
    !cells.every((cell, index) => textOf(cell) === header.cells[index]);

  const first = sample.find(({ cells }) => holdsData(cells));
  const width = widthOf(first?.cells ?? header.cells, header);
  const check = layout.newCheck?.();
  const frame = layout.newFrame?.(header);

  for await (const batch of grid.rowsFrom(frame ? 1 : Math.max(first?.number ?? headerRow, check ? 0 : afterRow))) {
    const items: Item[] = [];
    for (const { number, cells } of batch) {
      if (number > limits.fileRows) throw tooManyRows();
      frame?.record({ number, cells });
      if (!holdsData(cells)) continue;
      try {
        if (grid.delimiter && cells.length !== width) {
          throw new BadFile(`Row ${number}: it has ${cells.length} cells where ${width} are expected.`);
        }
        const row = new Row(number, cells, header, spelling);
        if (layout.skips?.(row)) continue;
        if (number > afterRow) items.push(layout.read(row));
        check?.(row);
      } catch (error) {
        if (!(error instanceof BadFile && isRowOfTotals(cells, shape))) throw error;
        throw new BadFile(`Row ${number}: it is a row of totals, which would count twice. Delete it.`);
      }
    }
    yield items;
  }
  frame?.end();
}

/** It has no date, and either calls itself a total or holds nothing but sums and their currency. */
function isRowOfTotals(cells: Cell[], { layout, header }: Shape<Layout<unknown>>): boolean {
  const hasDigits = (column: string): boolean => /\d/.test(textOf(cells[header.indexOf(column)]));
  if (layout.timeColumns.some(hasDigits)) return false;
  const texts = cells.map(textOf).filter(Boolean);
  const hasAmount = layout.amountColumns.some(hasDigits);
  return texts.some((text) => TOTAL.test(text)) || (hasAmount && texts.every((text) => SUM_OR_CURRENCY.test(text)));
}

/** The first row may end in more or fewer empty cells than the header. After it, a change means a shifted cell. */
function widthOf(first: Cell[], header: Header): number {
  return first.length >= header.width && first.slice(header.cells.length).every(isBlank) ? first.length : header.width;
}

function isBlank(cell: Cell): boolean {
  return textOf(cell) === "";
}
