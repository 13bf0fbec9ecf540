import type { Zone } from "luxon";
import { type DecimalMark, decimalMarkShownBy } from "./amounts.ts";
import { BadFile } from "./errors.ts";
import { type DateOrder, dateOrderShownBy } from "./times.ts";

/** How one file spells what could be read in two ways. A later value that proves the opposite is refused. */
export interface Spelling {
  decimalMark: DecimalMark | undefined;
  /** Nothing shows a mark, so 1.250 is taken for what PSPs mean by it in a currency of three decimals. */
  presumesPoint: boolean;
  dateOrder: DateOrder | undefined;
  zone: Zone;
}

export type StatedSpelling = Partial<Pick<Spelling, "decimalMark" | "dateOrder">>;

/** Told from the layout and the first rows alone, so that a row reads the same wherever the reading resumes. */
export function spellingOf(
  sample: { amounts: string[]; times: string[]; hasSemicolons: boolean },
  zone: Zone,
  stated: StatedSpelling = {},
): Spelling {
  const marks = shown(sample.amounts.map(decimalMarkShownBy));
  const orders = shown(sample.times.map(dateOrderShownBy));
  return {
    decimalMark: settled("decimalMark", marks, stated.decimalMark),
    presumesPoint: marks.length === 0 && !stated.decimalMark && !sample.hasSemicolons,
    dateOrder: settled("dateOrder", orders, stated.dateOrder),
    zone,
  };
}

function settled<Value>(setting: keyof StatedSpelling, seen: Value[], stated?: Value): Value | undefined {
  const other = stated && seen.find((value) => value !== stated);
  if (other) throw new BadFile(`The layout's ${setting} is "${stated}", but the first rows show "${other}".`);
  return stated ?? (seen.length === 1 ? seen[0] : undefined);
}

function shown<Value>(votes: (Value | undefined)[]): Value[] {
  return [...new Set(votes)].filter((vote) => vote !== undefined);
}
