import { BadValue } from "./errors.ts";

export type DecimalMark = "." | ",";

const OTHER_MARK: Partial<Record<string, DecimalMark>> = { ".": ",", ",": "." };
const MAX_DIGITS = 15;
const PLAIN_NUMBER = /^(-?)(\d+)(?:\.(\d{1,2}))?$/;
const SIGNED = /^(?:\((?<bracketed>.+)\)|(?<trailing>.+)-|[-−](?<leading>.+)|\+?(?<positive>.+))$/;
const SCIENTIFIC = /^(\d)[.,](\d+)E([+-]?\d{1,2})$/i;
const SYMBOL = /(?<=^[-−+(]?)\p{Sc}\s*|\s*\p{Sc}(?=[-)]?$)/u;
const COULD_BE_THOUSANDS = /^[1-9]\d{0,2}[.,]\d{3}$/;
// In threes, or in the Indian way: 12,34,567.
const GROUPED = /^[1-9]\d{0,2}([.,'’\s])(?:(?:\d{3}\1)*|(?:\d{2}\1)+)\d{3}$/;

/** The mark that this text proves its file to use, if it proves any. */
export function decimalMarkShownBy(text: string): DecimalMark | undefined {
  const digits = text.replace(SYMBOL, "").replace(/^[-−+(]|[-)]$/g, "");
  if (COULD_BE_THOUSANDS.test(digits)) return undefined;
  const separator = GROUPED.exec(digits)?.[1];
  if (separator) return OTHER_MARK[separator];
  return /([.,])\d+$/.exec(digits)?.[1] as DecimalMark | undefined;
}

const symbolsByCurrency = new Map<string, string>();

/** Whether the text has a symbol that this currency does not go by, as $ on an amount in euros. */
export function hasForeignSymbol(text: string, currency: string): boolean {
  const symbol = /[^\d.,-]/.test(text) && /\p{Sc}/u.exec(text)?.[0];
  if (!symbol) return false;
  const own =
    symbolsByCurrency.get(currency) ??
    (0).toLocaleString("en", { style: "currency", currency, currencyDisplay: "narrowSymbol" });
  symbolsByCurrency.set(currency, own);
  return !own.includes(symbol);
}

/** Decimal text to minor units, with no float and no rounding. `fileMark` settles a text such as 1.250. */
export function parseAmount(text: string, exponent: number, fileMark?: DecimalMark): number {
  const plain = PLAIN_NUMBER.exec(text);
  if (plain && fileMark !== ",") return toMinorUnits(plain[1] === "-", plain[2] ?? "", plain[3] ?? "", exponent);

  const { bracketed, trailing, leading, positive } = SIGNED.exec(text.replace(SYMBOL, ""))?.groups ?? {};
  const digits = bracketed ?? trailing ?? leading ?? positive ?? "";
  const isNegative = positive === undefined;

  const [, first, decimals, power] = SCIENTIFIC.exec(digits) ?? [];
  if (decimals) {
    const places = decimals.length - Number(power);
    if (places < exponent) throw new BadValue("may have been rounded by a spreadsheet; save it with all its digits");
    const padded = (first + decimals).padStart(places, "0");
    const point = padded.length - places;
    return toMinorUnits(isNegative, padded.slice(0, point), padded.slice(point), exponent);
  }

  let mark = decimalMarkShownBy(digits);
  if (mark && fileMark && mark !== fileMark) {
    throw new BadValue(`has "${mark}" for its decimal mark, but the first rows were read with "${fileMark}"`);
  }
  if (COULD_BE_THOUSANDS.test(digits)) {
    if (!fileMark) throw new BadValue("could have three decimals or a thousands separator; save it without separators");
    mark = fileMark;
  }
  const [whole = "", fraction = "", ...rest] = mark ? digits.split(mark) : [digits];
  if (rest.length || !/\d/.test(digits) || !/^\d*$/.test(fraction) || !(/^\d*$/.test(whole) || GROUPED.test(whole))) {
    throw new BadValue("is not an amount");
  }
  return toMinorUnits(isNegative, whole.replace(/\D/g, ""), fraction, exponent);
}

export function toMinorUnits(isNegative: boolean, whole: string, fraction: string, exponent: number): number {
  if (fraction.length > exponent && /[1-9]/.test(fraction.slice(exponent))) {
    throw new BadValue(`has more than the ${exponent} decimals that it may have`);
  }
  const units = Number(whole + fraction.slice(0, exponent).padEnd(exponent, "0"));
  if (units >= 10 ** MAX_DIGITS) throw new BadValue(`has more than ${MAX_DIGITS} digits`);
  return isNegative && units ? -units : units;
}
