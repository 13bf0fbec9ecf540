// How a user describes a PSP's report or a bank's table; see docs/layouts.md. A layout is stored as it was written,
// so nothing here has a default.
import * as z from "zod";
import { currency, storable, text, timeZone } from "./fields.ts";
import { limits } from "./limits.ts";
import { simplify } from "./names.ts";

/** Which way each kind of row moves the balance at the PSP. */
export const rowDirections = {
  CHARGE: "in",
  CHARGE_REVERSED: "out",
  REFUND: "out",
  REFUND_REVERSED: "in",
  CHARGEBACK: "out",
  CHARGEBACK_REVERSED: "in",
  FEE: "either",
  FEE_REVERSED: "in",
  PAYOUT: "out",
  PAYOUT_REVERSED: "in",
  ADJUSTMENT: "either",
  RESERVE: "either",
  CARRY: "either",
  UNRECOGNISED: "either",
} as const;

export type RowKind = keyof typeof rowDirections;

/** A strict object whose refusal has the unknown key's whole path, and the keys that it may have. */
function closed<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const unknown = z.unknown().refine(() => false, `is not one of ${Object.keys(shape).join(", ")}`);
  const object = z.object(shape, { error: ({ input }) => (input === undefined ? "is required" : "must be an object") });
  return object.catchall(unknown).meta({ additionalProperties: false }) as z.ZodType as z.ZodObject<Shape>;
}

function choice<const Values extends readonly string[]>(...values: Values): z.ZodType<Values[number], Values[number]> {
  return z.enum(values, `must be one of ${values.map((value) => `"${value}"`).join(", ")}`);
}

function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item, `must be a list of 1 to ${limits.layoutList}`).min(1).max(limits.layoutList);
}

const name = text.refine((value) => simplify(value) !== "", "must hold a letter or a digit");
const column = z.union([name, listOf(name)], {
  error: ({ input }) => (input === undefined ? "is required" : "must be a column's name, or a list of its names"),
});
const cellText = storable.max(limits.textLength, `must be at most ${limits.textLength} characters`);
const unit = choice("major", "minor", "hundredths");
const signColumn = closed({ column: name, credit: text, debit: text }).refine(
  ({ credit, debit }) => credit.trim().toLowerCase() !== debit.trim().toLowerCase(),
  "must have different texts for credit and debit",
);

function signsOf<const Words extends readonly string[]>(
  ...words: Words
): z.ZodType<Words[number] | SignColumn, Words[number] | SignColumn> {
  const known = words.map((word) => `"${word}"`).join(", ");
  return z.union([z.enum(words), signColumn], `must be ${known} or {column, credit, debit}`);
}

const amountColumns = { amount: column.optional(), debit: column.optional(), credit: column.optional() };

const tableSettings = {
  optional: listOf(name).optional(),
  units: z
    .union([unit, z.record(name, unit)], 'must be "major", "minor" or "hundredths", or one for each column')
    .optional(),
  decimalMark: choice(".", ",").optional(),
  dateOrder: choice("day-first", "month-first").optional(),
  encoding: choice("utf-8", "windows-1252", "windows-1250", "windows-1251", "shift_jis", "gb18030").optional(),
  marker: text.optional(),
  skip: listOf(
    z
      .record(name, z.union([cellText, listOf(cellText)], "must be a text, or a list of texts"), "must be an object")
      .refine((rule) => Object.keys(rule).length > 0, "must name a column"),
  ).optional(),
};

const reportFields = closed({
  name: text,
  payer: text.optional(),
  columns: closed({
    reference: column,
    type: column,
    ...amountColumns,
    currency: column,
    date: column,
    time: column.optional(),
    zone: column.optional(),
    id: column.optional(),
    parentReference: column.optional(),
    refundReference: column.optional(),
    cuadreId: column.optional(),
    fee: column.optional(),
    feeCurrency: column.optional(),
    net: column.optional(),
    customerAmount: column.optional(),
    customerCurrency: column.optional(),
    batch: column.optional(),
    payoutDate: column.optional(),
  }),
  types: closed(
    Object.fromEntries(Object.keys(rowDirections).map((kind) => [kind, listOf(name).optional()])) as Record<
      RowKind,
      z.ZodOptional<z.ZodArray<typeof name>>
    >,
  ),
  signs: signsOf("signed", "by-type").optional(),
  feeSigns: signsOf("positive", "negative").optional(),
  otherFees: listOf(name).optional(),
  mustBeZero: listOf(name).optional(),
  payouts: choice("rows", "batches").optional(),
  timeZone: timeZone.optional(),
  ...tableSettings,
});

const statementFields = closed({
  name: text,
  columns: closed({
    date: column,
    ...amountColumns,
    narrative: listOf(name),
    currency: column.optional(),
    account: column.optional(),
    balance: column.optional(),
  }),
  signs: signsOf("signed").optional(),
  currency: currency.optional(),
  order: choice("oldest-first", "newest-first").optional(),
  ...tableSettings,
});

export type Column = z.output<typeof column>;
export type Unit = z.output<typeof unit>;
export type SignColumn = z.output<typeof signColumn>;
export type ReportLayout = z.output<typeof reportFields>;
export type StatementLayout = z.output<typeof statementFields>;
export type TableLayout = ReportLayout | StatementLayout;

/** Each column that the layout reads, as the list of its names. */
export function columnsOf(layout: TableLayout): string[][] {
  const { narrative = [], ...roles }: { narrative?: string[] } = layout.columns as object;
  const { feeSigns, otherFees = [], mustBeZero = [] } = layout as Partial<ReportLayout>;
  const signs = [layout.signs, feeSigns].flatMap((given) => (typeof given === "object" ? given.column : []));
  const tested = layout.skip?.flatMap(Object.keys) ?? [];
  const named = new Set([...narrative, ...signs, ...otherFees, ...mustBeZero, ...tested]);
  return [...new Set([...Object.values<Column>(roles), ...named])].map((names) => [names].flat());
}

type Mistake = [place: string, cause: string];

function* tableMistakes(layout: TableLayout): Generator<Mistake> {
  const { amount, debit, credit } = layout.columns;
  if (amount ? debit || credit : !debit || !credit) yield ["columns", "must have either amount, or debit and credit"];
  if (amount && !layout.signs) yield ["signs", "is required, to say which amounts are money in"];
  if (!amount && layout.signs && layout.signs !== "signed") {
    yield ["signs", 'must be left out beside debit and credit columns, or be "signed" if debits are negative'];
  }

  const known = columnsOf(layout).flat();
  const unknown = (names: string[] = []): string[] => names.filter((given) => !known.includes(given));
  for (const given of unknown(layout.optional)) yield ["optional", `has "${given}", which is no column of the layout`];
  for (const given of unknown(typeof layout.units === "object" ? Object.keys(layout.units) : [])) {
    yield ["units", `has "${given}", which is no column of the layout`];
  }
  if (new TextEncoder().encode(JSON.stringify(layout)).length > limits.layoutBytes) {
    yield ["", `must be at most ${limits.layoutBytes} bytes`];
  }
}

function* reportMistakes({ columns, types, signs, payouts }: ReportLayout): Generator<Mistake> {
  if (!columns.customerAmount !== !columns.customerCurrency) {
    yield ["columns", "must have both customerAmount and customerCurrency, or neither"];
  }
  if (payouts === "batches" && !columns.batch) yield ["columns.batch", 'is required when payouts is "batches"'];
  if (payouts !== "batches" && columns.payoutDate) yield ["payouts", 'must be "batches" beside a payoutDate column'];

  // An amount's sign chooses between the kinds of one type, so they must differ in their direction.
  const taken = new Map<string, RowKind>();
  for (const [kind, names] of Object.entries(types) as [RowKind, string[]][]) {
    for (const given of names) {
      const key = `${simplify(given)} ${signs === "by-type" ? "" : rowDirections[kind]}`;
      const rival = taken.get(key) ?? kind;
      if (rival !== kind) yield [`types.${kind}`, `has "${given}", and no sign tells it from the same under ${rival}`];
      taken.set(key, kind);
    }
  }
}

function* statementMistakes({ columns, currency, order }: StatementLayout): Generator<Mistake> {
  if (!columns.currency === !currency) yield ["currency", "must be given once: either here, or as columns.currency"];
  if (columns.balance && !order) yield ["order", "is required beside a balance column"];
}

function refusing<Layout extends TableLayout>(
  mistakes: (layout: Layout) => Iterable<Mistake>,
): (layout: Layout, context: z.RefinementCtx) => void {
  return (layout, context) => {
    if (context.issues.length) return;
    for (const [place, message] of [...tableMistakes(layout), ...mistakes(layout)]) {
      context.addIssue({ code: "custom", path: place ? place.split(".") : [], message });
    }
  };
}

export const reportLayout = reportFields
  .superRefine(refusing(reportMistakes))
  .meta({ id: "ReportLayout", additionalProperties: false });
export const statementLayout = statementFields
  .superRefine(refusing(statementMistakes))
  .meta({ id: "StatementLayout", additionalProperties: false });
