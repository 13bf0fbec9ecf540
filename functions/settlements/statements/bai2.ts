import { toMinorUnits } from "../tabular/amounts.ts";
import { BadFile, BadValue } from "../tabular/errors.ts";
import type { Page, Read } from "./pages.ts";
import type { RecordReader, TextRecord } from "./records.ts";
import { currencyCode, entryOf, parsed, refuse, shortDate, singleLine } from "./values.ts";

// How deep in the file, group and account each record stands. A header opens a level, and a trailer closes its own.
const DEPTHS: Partial<Record<string, number>> = { "01": 0, "02": 1, "03": 2, 16: 3, 49: 3, 98: 2, 99: 1 };
const TRAILERS = ["99", "98", "49"];
const NO_STATEMENT: Partial<Record<string, string>> = { 2: "deletes an earlier one", 4: "is only a test" };
const INTERIM_SAME_DAY = "3";
const [OPENING_LEDGER, CLOSING_LEDGER, NO_MONEY] = ["010", "015", "890"];

export class Bai2Reader implements RecordReader {
  readonly items: Read[] = [];
  /** The sum of all amounts so far, for each open level. */
  private readonly totals: bigint[] = [];
  private group = { day: "", currency: "" };
  private account: Page | undefined;

  continues(_: TextRecord, line: string): boolean {
    return line.startsWith("88,");
  }

  read(record: TextRecord): void {
    const { place, lines } = record;
    const code = lines[0].split(",", 1)[0] ?? "";
    const depth = DEPTHS[code];
    if (typeof depth !== "number") refuse(place, `${JSON.stringify(code.slice(0, 60))} is no record of BAI2`);
    if (depth !== this.totals.length) refuse(place, `record ${code} is out of place; a header or a trailer is missing`);

    const fields = new Fields(record);
    if (TRAILERS.includes(code)) this.readTrailer(fields);
    else if (code === "16") this.readDetail(fields);
    else {
      this.totals.push(0n);
      if (code === "02") this.readGroup(fields);
      if (code === "03") this.readAccount(fields);
    }
  }

  end(): void {
    const lacking = TRAILERS[this.totals.length - 1];
    if (lacking) throw new BadFile(`The file is cut short: it lacks its trailer, record ${lacking}.`);
  }

  private readGroup(fields: Fields): void {
    const [, , status = "", date, , currency, modifier] = fields.take(7);
    if (NO_STATEMENT[Number(status)]) refuse(fields.place, `the group ${NO_STATEMENT[Number(status)]}`);
    if (modifier === INTERIM_SAME_DAY)
      refuse(fields.place, "this is an intraday report; use the previous day's instead");
    this.group = { day: parsed(fields.place, "the date", date, shortDate), currency: currency || "USD" };
  }

  private readAccount(fields: Fields): void {
    const { place } = fields;
    const { day } = this.group;
    const [number, code] = fields.take(2);
    const balances = new Map<string, number | null>();
    while (fields.hasMore) {
      const [type = "", amount] = fields.take(3);
      balances.set(type, amount ? this.count(place, amount) : null);
      fields.skipAvailability();
    }
    this.account = {
      kind: "page",
      place,
      account: parsed(place, "the account", number, singleLine),
      currency: parsed(place, "the currency", code || this.group.currency, currencyCode),
      firstDay: day,
      lastDay: day,
      opening: balances.get(OPENING_LEDGER) ?? null,
      closing: balances.get(CLOSING_LEDGER) ?? null,
      isFirst: true,
      isLast: true,
    };
  }

  private readDetail(fields: Fields): void {
    const { place } = fields;
    const [type, written] = fields.take(2);
    const amount = type === NO_MONEY && !written ? 0 : this.count(place, written);
    if (type === NO_MONEY) return;
    if (amount < 0) refuse(place, "the amount is negative, though the type code gives the direction");

    const signed = parsed(place, "the type code", type, isCredit) ? amount : 0 - amount;
    fields.skipAvailability();
    const references = fields.take(2);
    this.items.push(entryOf(this.group.day, signed, [fields.rest(), ...references]));
  }

  private readTrailer(fields: Fields): void {
    const total = this.totals.pop() ?? 0n;
    const [stated = ""] = fields.take(1);
    if (!/^[+-]?\d{1,30}$/.test(stated) || BigInt(stated) !== total) {
      refuse(
        fields.place,
        `the control total is ${JSON.stringify(stated.slice(0, 60))}, but the amounts add up to ${total}`,
      );
    }
    this.add(total);
    if (this.account) this.items.push(this.account);
    this.account = undefined;
  }

  /** Reads an amount, which is in minor units, and adds it to the control total. */
  private count(place: string, written: string | undefined): number {
    const amount = parsed(place, "the amount", written, (text) => {
      const [, sign, digits] = /^([+-]?)(\d+)$/.exec(text) ?? [];
      if (!digits) throw new BadValue("is not a whole number of minor units");
      return toMinorUnits(sign === "-", digits, "", 0);
    });
    this.add(BigInt(amount));
    return amount;
  }

  private add(amount: bigint): void {
    const total = this.totals.pop();
    if (total !== undefined) this.totals.push(total + amount);
  }
}

/** The codes from 920 up are a bank's own. */
function isCredit(text: string): boolean {
  const code = /^\d{3}$/.test(text) ? Number(text) : 0;
  if (code < 100 || (code >= 700 && code < 920)) throw new BadValue("is neither a credit nor a debit");
  return code < 400 || (code >= 920 && code < 960);
}

/** A record's fields, across its continuations. A slash ends each line, but a text may hold slashes and commas. */
class Fields {
  readonly place: string;
  private readonly lines: string[][];

  constructor({ place, lines }: TextRecord) {
    this.place = place;
    this.lines = lines.map((line) => line.slice(3).replace(/\/ *$/, "").split(","));
  }

  get hasMore(): boolean {
    return this.lines.length > 0;
  }

  take(count: number): string[] {
    const taken: string[] = [];
    while (taken.length < count && this.lines[0]) {
      taken.push(this.lines[0].shift()?.trim() ?? "");
      if (this.lines[0].length === 0) this.lines.shift();
    }
    return taken;
  }

  /** The funds type, and the fields that it adds to say when the money can be used. */
  skipAvailability(): void {
    const [type = ""] = this.take(1);
    if (!/^[012SVDZ]?$/i.test(type)) refuse(this.place, `${JSON.stringify(type.slice(0, 60))} is no funds type`);
    const added = { S: 3, V: 2 }[type.toUpperCase()] ?? 0;
    this.take(type.toUpperCase() === "D" ? 2 * Number(this.take(1)[0]) : added);
  }

  rest(): string {
    return this.lines.map((fields) => fields.join(",")).join("");
  }
}
