import { parse } from "csv-parse/sync";
import type { Zone } from "luxon";
import { limits } from "../../contract/limits.ts";
import { decimalMarkShownBy } from "./amounts.ts";
import { BadFile } from "./errors.ts";
import { Header } from "./header.ts";
import type { Row, Spelling } from "./row.ts";
import { dateOrderShownBy } from "./times.ts";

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

export interface Shape<Chosen> {
  layout: Chosen;
  delimiter: string;
  header: Header;
  headerRow: number;
  spelling: Spelling;
}

export const CSV_OPTIONS = { bom: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] };

const DELIMITERS = [",", ";", "\t", "|"];

/** Tells the layout, the delimiter and the spelling from the start of a file. */
export function recognise<Chosen extends Layout<unknown>>(
  start: { bytes: Buffer; isWhole: boolean },
  layouts: Chosen[],
  zone: Zone,
): Shape<Chosen> {
  if (start.bytes.length === 0) throw new BadFile("The file is empty.");

  const guesses = DELIMITERS.flatMap((delimiter) => {
    const rows: string[][] = parse(start.bytes, {
      ...CSV_OPTIONS,
      delimiter,
      relax_quotes: true,
      skip_records_with_error: true,
    });
    if (!start.isWhole) rows.pop();
    return rows.slice(0, limits.rowsAboveHeader + 1).flatMap((cells, index) => {
      const header = new Header(cells);
      return layouts.map((layout) => ({ layout, delimiter, rows, header, headerRow: index + 1 }));
    });
  });

  const fit = guesses.find(({ layout, header }) => header.lacks(layout.requires).length === 0);
  if (!fit) throw new BadFile(whyNothingFits(guesses, layouts));

  const { rows, ...shape } = fit;
  const { layout, header, headerRow, delimiter } = shape;
  const cellsOf = (columns: string[]): string[] =>
    rows.slice(headerRow).flatMap((cells) => columns.map((column) => cells[header.indexOf(column)]?.trim() ?? ""));

  const decimalMark = unanimous(cellsOf(layout.amountColumns).map(decimalMarkShownBy));
  const dateOrder = unanimous(cellsOf(layout.timeColumns).map(dateOrderShownBy));
  return { ...shape, spelling: { decimalMark, dateOrder, hasSemicolons: delimiter === ";", zone } };
}

function unanimous<Value>(votes: (Value | undefined)[]): Value | undefined {
  const cast = new Set(votes.filter((vote) => vote !== undefined));
  return cast.size === 1 ? [...cast][0] : undefined;
}

function whyNothingFits(
  guesses: { layout: Layout<unknown>; header: Header; headerRow: number }[],
  layouts: Layout<unknown>[],
): string {
  for (const { layout, header, headerRow } of guesses) {
    const lookalike = layout.lookalikes?.find(({ requires }) => header.lacks(requires).length === 0);
    if (lookalike) return `Row ${headerRow}: this is the header of ${lookalike.title}. Use ${layout.title} instead.`;
  }

  const [closest] = guesses
    .map((guess) => ({ ...guess, lacking: guess.header.lacks(guess.layout.requires) }))
    .filter(({ layout, lacking }) => lacking.length <= layout.requires.length / 2)
    .sort((left, right) => left.lacking.length - right.lacking.length);
  if (closest) {
    return `Row ${closest.headerRow}: this looks like ${closest.layout.title}, but it lacks: ${closest.lacking.join(", ")}.`;
  }

  const expected = layouts.map(({ title, requires }) => `${title} (${requires.join(", ")})`).join("; ");
  return `No known header was found. The file must be CSV or TSV text, not a workbook or an archive, and one of: ${expected}.`;
}
