import { limits } from "../../contract/limits.ts";
import { exponentOf } from "../../contract/money.ts";
import { toMinorUnits } from "../tabular/amounts.ts";
import { BadValue } from "../tabular/errors.ts";
import { readDate } from "../tabular/times.ts";
import type { Read } from "./pages.ts";
import type { RecordReader, TextRecord } from "./records.ts";
import type { StatementEntry } from "./statement.ts";
import { currencyCode, dayAfter, entryOf, parsed, refuse, serialIn, shortDate, singleLine } from "./values.ts";

// A message's envelope may stand before its first field.
const TAG = /^(?:.*\{4:)?:(20|21|25P?|28C?|13D|34F|6[02][FM]|61|64|65|86|90[CD]|NS):/;
// An entry's text may be wrapped just before the minutes of a time, as in ":20:15".
const TAG_AFTER_TEXT = /^:(6[02][FM]|61|86|NS):/;
const BALANCE = /^([CD])(\d{6})([A-Z]{3})(\d+,\d*)\s*(?:-\}?.*)?$/;
// The value date, the booking date, the direction, a letter of the currency, the amount, the type and the references.
const ENTRY = /^(\d{6})(\d{4})? *(R?[CD])[A-Z]?(\d+(?:,\d*)?)[NFS].{0,3}(.*)$/;

interface Balance {
  day: string;
  currency: string;
  amount: number;
  isFinal: boolean;
}

interface Entry {
  bookedOn: string | undefined;
  valueDate: string;
  amount: number;
  texts: string[];
}

interface OpenPage {
  place: string;
  account?: string;
  serial?: number;
  opening?: Balance;
  /** The latest, which may yet get its text. */
  entry?: Entry;
  /** Those that wait for the closing date. */
  held: { entry: StatementEntry; isDated: boolean }[];
}

export class Mt940Reader implements RecordReader {
  readonly items: Read[] = [];
  private page: OpenPage | undefined;

  continues({ lines: [first] }: TextRecord, line: string): boolean {
    const isInText = this.page?.entry && first.startsWith(":86:");
    return !(isInText ? TAG_AFTER_TEXT : TAG).test(line);
  }

  read({ place, lines: [first, ...more] }: TextRecord): void {
    const [start = "", tag = ""] = TAG.exec(first) ?? [];
    const value = first.slice(start.length);
    const { page } = this;

    if (tag === "34F") refuse(place, "this is an interim report, MT942; use the MT940 statement instead");
    if (tag === "20") {
      this.end();
      this.page = { place, held: [] };
    } else if (page && tag.startsWith("28")) {
      page.serial = serialIn(value);
    } else if (!/^(25|6[012])/.test(tag)) {
      if (tag === "86" || tag === "NS") page?.entry?.texts.push(withoutSubfields(value + more.join("")));
    } else if (!page) {
      refuse(place, `:${tag}: stands outside a statement, which begins with :20:`);
    } else if (tag.startsWith("25")) {
      page.account = singleLine(value);
    } else if (tag.startsWith("60")) {
      if (page.opening) this.end();
      page.opening = balanceOf(place, tag, value);
    } else {
      const opening = page.opening ?? refuse(place, `:${tag}: stands before the opening balance`);
      this.finishEntry(page);
      if (tag === "61") page.entry = parsed(place, "the entry", value, (text) => entryIn(text, more, opening.currency));
      else this.close(page, opening, balanceOf(place, tag, value));
    }
  }

  end(): void {
    if (this.page) refuse(this.page.place, "the statement is cut short, as it has no closing balance");
  }

  private finishEntry(page: OpenPage): void {
    if (!page.entry) return;
    const { bookedOn, valueDate, amount, texts } = page.entry;
    const entry = entryOf(bookedOn ?? valueDate, amount, texts);
    if (bookedOn && page.held.length === 0) this.items.push(entry);
    else if (page.held.push({ entry, isDated: bookedOn !== undefined }) > limits.heldEntries) {
      refuse(page.place, `the page has entries with no booking date, and more than ${limits.heldEntries} in all`);
    }
  }

  private close({ place, account, serial, held }: OpenPage, opening: Balance, closing: Balance): void {
    const { currency } = opening;
    if (!account) refuse(place, "the statement names no account in :25:");
    if (closing.currency !== currency)
      refuse(place, `the statement opens in ${currency} and closes in ${closing.currency}`);

    // A value date can lie weeks from the booking, which fell within the statement.
    for (const { entry, isDated } of held) {
      const isOutside = !isDated && (entry.bookedOn < opening.day || entry.bookedOn > closing.day);
      this.items.push(isOutside ? { ...entry, bookedOn: closing.day } : entry);
    }
    this.items.push({
      kind: "page",
      place,
      account: account.replace(new RegExp(`(?<=\\d)[ ./]?${currency}$`), ""),
      currency,
      // An opening balance bears the date of the statement before, or of this one's first day.
      firstDay: dayAfter(opening.day),
      lastDay: closing.day,
      opening: opening.amount,
      closing: closing.amount,
      serial,
      isFirst: opening.isFinal,
      isLast: closing.isFinal,
    });
    this.page = undefined;
  }
}

function balanceOf(place: string, tag: string, value: string): Balance {
  const [, direction, date, code, amount] = BALANCE.exec(value.trim()) ?? [];
  if (!amount)
    refuse(place, `the balance ${JSON.stringify(value.slice(0, 60))} is not C or D, a date, a currency and an amount`);
  const currency = parsed(place, "the currency", code, currencyCode);
  return {
    day: parsed(place, "the date", date, shortDate),
    currency,
    amount: parsed(place, "the balance", amount, (text) => amountOf(direction === "D", text, currency)),
    isFinal: tag.endsWith("F"),
  };
}

function entryIn(text: string, details: string[], currency: string): Entry {
  const [, valueDate = "", bookingDate, direction, amount, references = ""] = ENTRY.exec(text) ?? [];
  if (!amount) throw new BadValue("is not a date, C, D, RC or RD, an amount and a type");
  const bookedOn = bookingDate && nearestDate(bookingDate, valueDate);
  return {
    bookedOn,
    // Some banks give 30 February as a value date, so it is read only where it is needed.
    valueDate: bookedOn ?? shortDate(valueDate),
    // RC reverses a credit, so it is money out.
    amount: amountOf(direction === "D" || direction === "RC", amount, currency),
    texts: [references.replace(/NONREF|\/\//g, " "), details.join("")],
  };
}

/** A booking date has no year, and may lie on either side of New Year from its value date. */
function nearestDate(monthAndDay: string, valueDate: string): string {
  const monthsLater = Number(monthAndDay.slice(0, 2)) - Number(valueDate.slice(2, 4));
  const year = 2000 + Number(valueDate.slice(0, 2)) + (Math.abs(monthsLater) > 6 ? -Math.sign(monthsLater) : 0);
  return readDate(`${year}${monthAndDay}`);
}

function amountOf(isNegative: boolean, text: string, currency: string): number {
  const [whole = "", fraction = ""] = text.split(",");
  return toMinorUnits(isNegative, whole, fraction, exponentOf(currency));
}

/** German banks cut the text into numbered subfields. ?21 to ?29 and ?60 to ?63 continue ?20, and ?33 continues ?32. */
function withoutSubfields(text: string): string {
  if (!/^\d{3}\?\d\d/.test(text)) return text;
  return text.replace(/\?(2[1-9]|33|6[0-3])(?![A-Z]{4}\+)/g, "").replace(/^\d{3}|\?\d\d/g, " ");
}
