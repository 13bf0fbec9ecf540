import type { Zone } from "luxon";
import { limits } from "../../contract/limits.ts";
import { BadFile } from "./errors.ts";
import { type Grid, textOf } from "./grid.ts";
import { Header } from "./header.ts";
import type { Row } from "./row.ts";
import { type Spelling, spellingOf } from "./spelling.ts";

export interface Layout<Item> {
  title: string;
  /** Each is a column, or several joined by " or ". */
  requires: string[];
  amountColumns: string[];
  timeColumns: string[];
  /** Other files that people take for this one. */
  lookalikes?: { title: string; requires: string[] }[];
  read(row: Row): Item;
}

interface Guess<Chosen> {
  layout: Chosen;
  grid: Grid;
  header: Header;
  headerRow: number;
}

export interface Shape<Chosen> extends Guess<Chosen> {
  spelling: Spelling;
}

/** Finds the one grid that holds a known header, and tells the spelling from the rows below it. */
export function recognise<Chosen extends Layout<unknown>>(grids: Grid[], layouts: Chosen[], zone: Zone): Shape<Chosen> {
  const guesses = grids.flatMap((grid) =>
    grid.sample
      .filter(({ number }) => number <= limits.rowsAboveHeader + 1)
      .flatMap(({ number, cells }) => {
        const header = new Header(Array.from(cells, textOf));
        return layouts.map((layout) => ({ layout, grid, header, headerRow: number }));
      }),
  );

  const [fit, ...others] = guesses.filter(({ layout, header }) => header.lacks(layout.requires).length === 0);
  if (!fit) throw new BadFile(whyNothingFits(guesses, layouts));
  const { layout, grid, header, headerRow } = fit;

  const rival = others.find((other) => other.grid.sheet !== grid.sheet);
  if (rival)
    throw new BadFile(`${placeOf(fit)} and ${placeOf(rival)} both hold a known header. Keep one sheet in a file.`);

  const textsIn = (columns: string[]): string[] =>
    grid.sample
      .filter(({ number }) => number > headerRow)
      .flatMap(({ cells }) => columns.map((column) => cells[header.indexOf(column)]))
      .filter((cell) => typeof cell === "string")
      .map(textOf);
  const [amounts, times] = [textsIn(layout.amountColumns), textsIn(layout.timeColumns)];
  return { ...fit, spelling: spellingOf({ amounts, times, hasSemicolons: grid.delimiter === ";" }, zone) };
}

function placeOf({ grid, headerRow }: Guess<unknown>): string {
  return grid.sheet === undefined ? `Row ${headerRow}` : `Row ${headerRow} of sheet ${JSON.stringify(grid.sheet)}`;
}

function whyNothingFits(guesses: Guess<Layout<unknown>>[], layouts: Layout<unknown>[]): string {
  for (const guess of guesses) {
    const { layout, header } = guess;
    const lookalike = layout.lookalikes?.find(({ requires }) => header.lacks(requires).length === 0);
    if (lookalike) return `${placeOf(guess)}: this is the header of ${lookalike.title}. Use ${layout.title} instead.`;
  }

  const [closest] = guesses
    .map((guess) => ({ ...guess, lacking: guess.header.lacks(guess.layout.requires) }))
    .filter(({ layout, lacking }) => lacking.length <= layout.requires.length / 2)
    .sort((left, right) => left.lacking.length - right.lacking.length);
  if (closest) {
    return `${placeOf(closest)}: this looks like ${closest.layout.title}, but it lacks: ${closest.lacking.join(", ")}.`;
  }

  const expected = layouts.map(({ title, requires }) => `${title} (${requires.join(", ")})`).join("; ");
  return `No known header was found in the first ${limits.rowsAboveHeader + 1} rows. The file must be one of: ${expected}.`;
}
