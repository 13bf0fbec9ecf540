import { limits } from "../../contract/limits.ts";
import { exponentOf, isCurrency } from "../../contract/money.ts";
import { toMinorUnits } from "../tabular/amounts.ts";
import type { Text } from "../tabular/bytes.ts";
import { BadFile, BadValue } from "../tabular/errors.ts";
import { readDate } from "../tabular/times.ts";
import { type Attributes, type Visitor, visitInSteps } from "../tabular/xml.ts";
import { type Element, type Fields, ROOT, SCOPES, type Scope } from "./camt-elements.ts";
import type { Page, Read } from "./pages.ts";
import type { StatementEntry } from "./statement.ts";
import { currencyCode, dayAfter, entryOf, narrativeOf, parsed, refuse, serialIn, singleLine } from "./values.ts";

const RELATIVES = new Map([
  ["BkToCstmrAcctRpt", "an intraday report, camt.052"],
  ["BkToCstmrDbtCdtNtfctn", "a notification, camt.054"],
  ["BkToCstmrStmtV01", "version 01 of camt.053"],
]);
const OPENING = ["OPBD", "PRCD"];
const CLOSING = ["CLBD"];
const NOT_BOOKED = ["PDNG", "INFO", "FUTR"];
const DETAIL_AMOUNTS = ["amount", "transactionAmount", "counterValue", "instructedAmount"] as const;
// Banks cut a remittance text into lines of 35, 70 or 140 characters.
const LINE_LENGTH = 35;

interface Balance {
  type: string | undefined;
  isIntermediate: boolean;
  currency: string;
  amount: number;
  day: string;
}

interface Detail {
  /** Null if it gives none in the statement's currency. */
  amount: number | null;
  narrative: string;
}

export async function* readCamt(xml: Text): AsyncGenerator<Read[]> {
  const reader = new CamtReader();
  const damaged = (cause: string): BadFile => new BadFile(`${reader.place}: ${cause}.`);
  for await (const _ of visitInSteps(xml, reader, damaged)) yield reader.items.splice(0);
  if (reader.statements === 0) throw new BadFile("The file holds no camt.053 statement.");
}

class CamtReader implements Visitor {
  readonly items: Read[] = [];
  statements = 0;
  private entries = 0;
  /** The open elements. One that is of no interest is undefined, and so are its children. */
  private readonly path: (Element | undefined)[] = [ROOT];
  private readonly fields = Object.fromEntries(SCOPES.map((scope) => [scope, {}])) as Record<Scope, Fields>;
  private balances: Balance[] = [];
  private details: Detail[] = [];

  get place(): string {
    const isIn = (scope: Scope): boolean => this.path.some((element) => element?.opens === scope);
    if (!isIn("statement"))
      return this.statements ? `After statement ${this.statements}` : "Before the first statement";
    return `Statement ${this.statements}${isIn("entry") ? `, entry ${this.entries}` : ""}`;
  }

  open(name: string, attributes: () => Attributes): void {
    const relative = this.path.length <= 2 && RELATIVES.get(name);
    if (relative) throw new BadFile(`This is ${relative}. Use the day's statement, camt.053.001.02 or later, instead.`);

    const parent = this.path.at(-1);
    // An envelope may stand around the document.
    const element = parent?.children.get(name) ?? (parent === ROOT ? ROOT : undefined);
    this.path.push(element);
    if (element?.opens) this.begin(element.opens);
    if (element?.field && name === "Amt") this.fields[element.scope][`${element.field}Currency`] = attributes().Ccy;
  }

  close(_: string, text: string): void {
    const element = this.path.at(-1);
    if (element?.field) {
      if (text.trim()) this.note(element.scope, element.field, text);
    } else if (element?.opens) this.finish(element.opens);
    this.path.pop();
  }

  /** The texts of an element that stands several times are joined. */
  private note(scope: Scope, field: string, text: string): void {
    const fields = this.fields[scope];
    const earlier = fields[field] ?? "";
    if (earlier.length > limits.narrativeLength) return;
    if (field === "remittance") fields[field] = earlier + text + (text.length % LINE_LENGTH === 0 ? "" : " ");
    else fields[field] = `${earlier} ${text}`.trim();
  }

  private begin(scope: Scope): void {
    this.fields[scope] = {};
    if (scope === "statement") [this.statements, this.entries, this.balances] = [this.statements + 1, 0, []];
    if (scope === "entry") [this.entries, this.details] = [this.entries + 1, []];
  }

  private finish(scope: Scope): void {
    const { place } = this;
    if (scope === "balance") this.balances.push(balanceOf(place, this.fields.balance));
    else if (scope === "detail") this.details.push(this.detail(place));
    else if (scope === "entry") this.items.push(...this.bookedEntry(place));
    else if (scope === "statement") this.items.push(this.page(place));
    if (Math.max(this.balances.length, this.details.length) > limits.heldEntries) {
      refuse(place, `it has more than ${limits.heldEntries} details or balances`);
    }
  }

  private currency(place: string): string {
    const { statement, entry } = this.fields;
    statement.currency ??= this.balances[0]?.currency ?? (this.entries ? entry.amountCurrency : undefined);
    return parsed(place, "the account's currency", statement.currency, currencyCode);
  }

  private detail(place: string): Detail {
    const { entry, detail } = this.fields;
    const isDebit = isDebitIn(place, detail.direction ? detail : entry);
    const currency = entry.amountCurrency ?? "";
    const field = DETAIL_AMOUNTS.find((name) => detail[`${name}Currency`] === currency && isCurrency(currency));
    const amount = field
      ? parsed(place, "a detail's amount", detail[field], (text) => amountOf(isDebit, text, currency))
      : null;

    // A return names the parties of the payment that it undoes.
    const isReturn = /^(true|1)$/.test(entry.isReversal ?? "") || detail.returnReason !== undefined;
    const parties = isReturn ? [detail.debtor, detail.creditor] : [isDebit ? detail.creditor : detail.debtor];
    const references = detail.references?.replaceAll("NOTPROVIDED", "");
    return {
      amount,
      narrative: narrativeOf([...parties, detail.remittance, detail.text, detail.returnReason, references]),
    };
  }

  private bookedEntry(place: string): StatementEntry[] {
    const { entry } = this.fields;
    if (NOT_BOOKED.includes(entry.status ?? "")) return [];
    if (entry.status !== "BOOK")
      refuse(
        place,
        `its status is ${JSON.stringify(entry.status?.slice(0, 60) ?? "")}, which is neither booked nor pending`,
      );

    const currency = this.currency(place);
    // An entry is always booked in the account's currency. With both balances, a remainder shows if this one was not.
    if (entry.amountCurrency !== currency && !(this.booked(OPENING) && this.booked(CLOSING))) {
      refuse(place, `its amount is not in the account's currency, ${currency}`);
    }
    const amount = parsed(place, "the amount", entry.amount, (text) =>
      amountOf(isDebitIn(place, entry), text, currency),
    );
    const date = entry.bookingDate ?? this.booked(CLOSING)?.day ?? entry.valueDate;
    const bookedOn = parsed(place, "the booking date", date, dayOf);

    const ownTexts = [entry.text, entry.references];
    const parts = this.details.flatMap(({ amount, narrative }) =>
      amount === null ? [] : { amount, narrative: narrative || narrativeOf(ownTexts) },
    );
    const isBatch = parts.length > 1 && parts.length === this.details.length;
    if (isBatch && parts.reduce((sum, part) => sum + BigInt(part.amount), 0n) === BigInt(amount)) {
      return [{ kind: "entry", bookedOn, amount, parts }];
    }
    const [first, ...others] = this.details.map(({ narrative }) => narrative);
    return [entryOf(bookedOn, amount, [first, ...ownTexts, ...others])];
  }

  private page(place: string): Page {
    const { header, statement } = this.fields;
    const [opening, closing] = [this.booked(OPENING), this.booked(CLOSING)];
    // A page that is not the first or the last may have an interim balance in its place.
    const interim = this.balances.filter(({ type }) => type === "ITBD");
    const start = opening ?? (interim.length > (closing ? 0 : 1) ? interim[0] : undefined);
    const isContinued = [statement.isLastPage, closing ? "" : header.isLastPage].some(
      (flag) => flag === "false" || flag === "0",
    );
    const end = closing ?? (isContinued ? interim.at(-1) : undefined);

    const lastDay = end?.day ?? parsed(place, "the statement's date", statement.to ?? statement.created, dayOf);
    // An opening balance bears the date of the statement before, or of this one's first day.
    const startsAtMidnight = statement.from?.includes("T00:00:00");
    const firstDay = start ? dayAfter(start.day) : lastDay;
    return {
      kind: "page",
      place,
      account: parsed(place, "the account", statement.account, singleLine),
      currency: this.currency(place),
      firstDay: startsAtMidnight ? parsed(place, "the first day", statement.from, dayOf) : firstDay,
      lastDay,
      opening: start?.amount ?? null,
      closing: end?.amount ?? null,
      serial: serialIn(statement.serial ?? statement.legalSerial),
      isFirst: !start?.isIntermediate,
      isLast: !isContinued && !closing?.isIntermediate,
    };
  }

  /** The booked balance of the first of these types that the statement has, in its own currency if there is one. */
  private booked(types: string[]): Balance | undefined {
    const found = types.flatMap((wanted) => this.balances.filter(({ type }) => type === wanted));
    return found.find(({ currency }) => currency === this.fields.statement.currency) ?? found[0];
  }
}

function balanceOf(place: string, fields: Fields): Balance {
  const currency = parsed(place, "a balance's currency", fields.amountCurrency, currencyCode);
  return {
    type: fields.type,
    isIntermediate: fields.type === "ITBD" || fields.subtype === "INTM",
    currency,
    amount: parsed(place, "a balance", fields.amount, (text) => amountOf(isDebitIn(place, fields), text, currency)),
    day: parsed(place, "a balance's date", fields.date, dayOf),
  };
}

/** A reversal's indicator is that of its own movement, so it needs no turning round. */
function isDebitIn(place: string, { direction }: Fields): boolean {
  if (direction !== "DBIT" && direction !== "CRDT") refuse(place, "its CdtDbtInd is neither CRDT nor DBIT");
  return direction === "DBIT";
}

function amountOf(isDebit: boolean, text: string, currency: string): number {
  const [, whole, fraction = ""] = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?$/.exec(text) ?? [];
  if (whole === undefined) throw new BadValue("is not an amount with a decimal point and no sign");
  return toMinorUnits(isDebit, whole, fraction, exponentOf(currency));
}

/** The day as the bank wrote it, whatever time and zone follow. */
function dayOf(text: string): string {
  const [day] = /^\d{4}-\d\d-\d\d(?![\d ])/.exec(text) ?? [];
  if (!day) throw new BadValue("is not a date as YYYY-MM-DD");
  return readDate(day);
}
