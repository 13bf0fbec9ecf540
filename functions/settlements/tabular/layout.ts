import type { Zone } from "luxon";
import { limits } from "../../contract/limits.ts";
import { BadFile } from "./errors.ts";
import { type Cell, type Grid, type NumberedCells, textOf } from "./grid.ts";
import { Header, listed, type Requirement } from "./header.ts";
import type { Row } from "./row.ts";
import { type Spelling, type StatedSpelling, spellingOf } from "./spelling.ts";

export interface Layout<Item> {
  title: string;
  /** The user chose it, so a header that has any of its columns is told which it lacks. */
  isChosen?: boolean;
  requires: Requirement[];
  amountColumns: string[];
  timeColumns: string[];
  spelling?: StatedSpelling;
  /** In a file with several kinds of record, the first cell of those that are items. */
  marker?: string;
  skips?(row: Row): boolean;
  /** Other files that people take for this one, and what to use in their place. The first that fits is named. */
  lookalikes?: { instead: string; headers: Record<string, Requirement[]> };
  read(row: Row): Item;
  /** Makes a check that holds each row against the earlier ones. It also sees the rows that a reading passes over. */
  newCheck?(): (row: Row) => void;
  newFrame?(header: Header): Frame;
}

/** Checks a file against its own headers and footers. It sees every record from the first. */
export interface Frame {
  record(record: NumberedCells): void;
  end(): void;
}

export function isMarked({ marker }: Layout<unknown>, cells: Cell[]): boolean {
  return marker === undefined || textOf(cells[0]) === marker;
}

interface Guess<Chosen> {
  layout: Chosen;
  grid: Grid;
  header: Header;
  headerRow: number;
}

export interface Shape<Chosen> extends Guess<Chosen> {
  /** The first rows below the header. */
  sample: NumberedCells[];
  spelling: Spelling;
}

/** Finds the one grid that holds a known header, and tells the spelling from the rows below it. */
export function recognise<Chosen extends Layout<unknown>>(grids: Grid[], layouts: Chosen[], zone: Zone): Shape<Chosen> {
  const guesses = guessesFor(grids, layouts);
  const [fit, ...others] = guesses.filter(fits);
  if (!fit) throw new BadFile(whyNothingFits(guesses, layouts));
  const { layout, grid, header, headerRow } = fit;

  const rival = others.find((other) => other.grid.sheet !== grid.sheet);
  if (rival)
    throw new BadFile(`${placeOf(fit)} and ${placeOf(rival)} both hold a known header. Keep one sheet in a file.`);

  const below = grid.sample().filter(({ number }) => number > headerRow);
  const sample = below.filter(({ cells }) => isMarked(layout, cells));
  const isDated = ({ cells }: NumberedCells): boolean =>
    layout.timeColumns.some((column) => /\d[-/.]\d+[-/.]\d/.test(textOf(cells[header.indexOf(column)])));
  const unmarked = sample.length === 0 && below.find(isDated);
  if (unmarked) throw new BadFile(`Row ${unmarked.number}: it has a date, but no row begins with "${layout.marker}".`);

  const textsIn = (columns: string[]): string[] =>
    sample
      .flatMap(({ cells }) => columns.map((column) => cells[header.indexOf(column)]))
      .filter((cell) => typeof cell === "string")
      .map(textOf)
      .filter((text) => text.length <= limits.textLength);
  const [amounts, times] = [textsIn(layout.amountColumns), textsIn(layout.timeColumns)];
  const hasSemicolons = grid.delimiter === ";";
  return { ...fit, sample, spelling: spellingOf({ amounts, times, hasSemicolons }, zone, layout.spelling) };
}

/** The first of these layouts whose header the file has. */
export function layoutIn<Chosen extends Layout<unknown>>(grids: Grid[], layouts: Chosen[]): Chosen | undefined {
  return guessesFor(grids, layouts).find(fits)?.layout;
}

function guessesFor<Chosen>(grids: Grid[], layouts: Chosen[]): Guess<Chosen>[] {
  return grids.flatMap((grid) =>
    grid.sample(limits.rowsAboveHeader + 1).flatMap(({ number, cells }) => {
      const header = new Header(Array.from(cells, textOf));
      return layouts.map((layout) => ({ layout, grid, header, headerRow: number }));
    }),
  );
}

function fits({ layout, header }: Guess<Layout<unknown>>): boolean {
  return header.lacks(layout.requires).length === 0;
}

function placeOf({ grid, headerRow }: Guess<unknown>): string {
  return grid.sheet === undefined ? `Row ${headerRow}` : `Row ${headerRow} of sheet ${JSON.stringify(grid.sheet)}`;
}

function whyNothingFits(guesses: Guess<Layout<unknown>>[], layouts: Layout<unknown>[]): string {
  for (const guess of guesses) {
    const { instead, headers = {} } = guess.layout.lookalikes ?? {};
    const [title] = Object.entries(headers).find(([, columns]) => guess.header.lacks(columns).length === 0) ?? [];
    if (title) return `${placeOf(guess)}: this is the header of ${title}. Use ${instead} instead.`;
  }

  const [closest] = guesses
    .map((guess) => {
      const lacking = guess.header.lacks(guess.layout.requires);
      return { ...guess, lacking, found: guess.layout.requires.length - lacking.length };
    })
    .filter(({ layout, found, lacking }) => found >= (layout.isChosen ? 1 : lacking.length))
    .sort((left, right) => right.found - left.found || left.lacking.length - right.lacking.length);
  if (closest) {
    return `${placeOf(closest)}: this looks like ${closest.layout.title}, but it lacks: ${listed(closest.lacking)}.`;
  }

  const describe = ({ title, requires, isChosen }: Layout<unknown>): string =>
    isChosen || layouts.length === 1 ? `${title} (${listed(requires)})` : title;
  const expected = [...new Set(layouts.map(describe))].join("; ");
  const others = layouts.length > 1 ? " Any other PSP's report, or a bank's CSV, needs a layout." : "";
  return `No known header was found in the first ${limits.rowsAboveHeader + 1} rows. The file must be one of: ${expected}.${others}`;
}
