import { DateTime, FixedOffsetZone, Info, type Zone } from "luxon";
import { BadValue } from "./errors.ts";

export type DateOrder = "day-first" | "month-first";

// Hours east of UTC. A label is taken at its word, even out of season.
const ZONE_LABELS = new Map(
  Object.entries({
    ...{ Z: 0, UTC: 0, GMT: 0, WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, EET: 2, EEST: 3 },
    ...{ EST: -5, EDT: -4, CST: -6, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7, BRT: -3 },
    ...{ ICT: 7, SGT: 8, HKT: 8, JST: 9, KST: 9, AWST: 8, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
  }),
);
const MONTHS = Info.months("long", { locale: "en" }).map((name) => name.toLowerCase());

const CLOCK =
  /(?:T|,?\s+)(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,](\d{1,9}))?)?\s*([AP]M)?\s*([A-Z]{1,4}|(?:UTC|GMT)?[+-]\d{1,2}(?::?\d{2})?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.]?)(\d{1,2})\2(\d{1,2})$/;
const YEAR_LAST = /^(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)/;
const NAMED_MONTH = /^(?:(\d{1,2})[-. ]+([a-z]{3,9})|([a-z]{3,9})\.? (\d{1,2}))[-,. ]+(\d{4}|\d{2})$/i;

export function parseZone(name: string): Zone {
  const hours = ZONE_LABELS.get(name.toUpperCase());
  if (hours !== undefined) return FixedOffsetZone.instance(hours * 60);

  const offset = /^(?:UTC|GMT)?([+-])(\d{1,2}):?(\d{2})?$/i.exec(name);
  if (offset)
    return FixedOffsetZone.instance(Number(`${offset[1]}1`) * (Number(offset[2]) * 60 + Number(offset[3] ?? 0)));

  // Any other bare label, such as IST, means different zones to different people.
  const zone = Info.normalizeZone(name);
  if (!name.includes("/") || !zone.isValid) throw new BadValue(`does not name one time zone; use UTC or an offset`);
  return zone;
}

/** The order that this text proves its file to use, if it proves any. */
export function dateOrderShownBy(text: string): DateOrder | undefined {
  const [, first, separator, second] = YEAR_LAST.exec(text) ?? [];
  if (Number(second) > 12) return "month-first";
  return separator === "." || Number(first) > 12 ? "day-first" : undefined;
}

/** To epoch milliseconds. `zone` is for a text that has none, and `fileOrder` settles a date such as 01/02/2027. */
export function parseTime(text: string, zone: Zone, fileOrder?: DateOrder): number {
  const clock = CLOCK.exec(text);
  const [, hour = 0, minute = 0, second = 0, fraction = "", meridiem, ownZone] = clock ?? [];
  const [year, month, day] = parseDate(text.slice(0, clock?.index), fileOrder);

  const time = DateTime.fromObject(
    {
      year: year < 100 ? 2000 + year : year,
      month,
      day,
      hour: meridiem && Number(hour) <= 12 ? (Number(hour) % 12) + (/p/i.test(meridiem) ? 12 : 0) : Number(hour),
      minute: Number(minute),
      second: Number(second),
      millisecond: Number(fraction.padEnd(3, "0").slice(0, 3)),
    },
    { zone: ownZone ? parseZone(ownZone) : zone },
  );
  if (!time.isValid || time.year < 1970 || time.year > 2999) throw new BadValue("is not a date that exists");
  return time.toMillis();
}

function parseDate(text: string, fileOrder?: DateOrder): [year: number, month: number, day: number] {
  const yearFirst = YEAR_FIRST.exec(text);
  if (yearFirst && (yearFirst[2] || text.length === 8))
    return [Number(yearFirst[1]), Number(yearFirst[3]), Number(yearFirst[4])];

  const yearLast = YEAR_LAST.exec(text);
  if (yearLast?.[0] === text) {
    const [first, second, year] = [Number(yearLast[1]), Number(yearLast[3]), Number(yearLast[4])];
    const order = first === second ? "day-first" : (dateOrderShownBy(text) ?? fileOrder);
    if (!order) throw new BadValue("could be day-first or month-first; save dates as YYYY-MM-DD");
    return order === "day-first" ? [year, second, first] : [year, first, second];
  }

  const named = NAMED_MONTH.exec(text);
  const monthName = (named?.[2] ?? named?.[3])?.toLowerCase();
  const month = MONTHS.findIndex((name) => monthName && name.startsWith(monthName)) + 1;
  if (!named || !month) throw new BadValue("is not a date; save dates as YYYY-MM-DD HH:MM:SS");
  return [Number(named[5]), month, Number(named[1] ?? named[4])];
}

/** How much later than it reads a time may be, because its text has no seconds or no clock at all. */
export function slackMsOf(text: string): number {
  const clock = CLOCK.exec(text);
  if (clock?.[3]) return 0;
  return (clock ? 60_000 : 86_400_000) - 1;
}
