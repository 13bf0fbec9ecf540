import { limits } from "../../contract/limits.ts";
import { isCurrency } from "../../contract/money.ts";
import { BadFile, BadValue } from "../tabular/errors.ts";
import { readDate } from "../tabular/times.ts";
import type { StatementEntry } from "./statement.ts";

const DAY_MS = 86_400_000;

export function entryOf(bookedOn: string, amount: number, texts: (string | undefined)[]): StatementEntry {
  return { kind: "entry", bookedOn, amount, parts: [{ amount, narrative: narrativeOf(texts) }] };
}

export function narrativeOf(texts: (string | undefined)[]): string {
  return singleLine(texts.join(" ")).slice(0, limits.narrativeLength).toWellFormed();
}

export function singleLine(text: string): string {
  return text.replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, " ").trim();
}

export function dayAfter(day: string): string {
  return new Date(Date.parse(day) + DAY_MS).toISOString().slice(0, 10);
}

/** From YYMMDD. */
export function shortDate(text: string): string {
  if (!/^\d{6}$/.test(text)) throw new BadValue("is not a date as YYMMDD");
  return readDate(`20${text}`);
}

export function currencyCode(text: string): string {
  if (!isCurrency(text)) throw new BadValue("is not an ISO 4217 currency");
  return text;
}

/** Whatever is wrong with the value is reported with its place, its name and its text. */
export function parsed<Value>(
  place: string,
  name: string,
  text: string | undefined,
  parse: (text: string) => Value,
): Value {
  if (!text) refuse(place, `${name} is missing`);
  try {
    return parse(text);
  } catch (error) {
    if (error instanceof BadValue) refuse(place, `${name} ${JSON.stringify(text.slice(0, 60))} ${error.message}`);
    throw error;
  }
}

export function refuse(place: string, cause: string): never {
  throw new BadFile(`${place}: ${cause}.`);
}

/** In MT940 a page number may follow it. */
export function serialIn(text = ""): number | undefined {
  return Number(/^\s*\d{1,15}\b/.exec(text)) || undefined;
}
