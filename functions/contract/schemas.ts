import * as z from "zod";
import { holdsCardNumber } from "./card-numbers.ts";
import { limits } from "./limits.ts";
import { isCurrency } from "./money.ts";
import {
  breakKinds,
  breakReasons,
  breakStatuses,
  operatorRoles,
  orderStatuses,
  paymentStatuses,
  refundStatuses,
} from "./vocabulary.ts";

const string = z.string({ error: ({ input }) => (input === undefined ? "is required" : "must be a string") });

// PostgreSQL refuses a NUL, and would store two different lone surrogates as the same character.
const storable = string.refine(
  (value) => value.isWellFormed() && !value.includes("\0"),
  "must not hold a NUL or a lone surrogate",
);

function textOf(maxLength: number): z.ZodString {
  return storable
    .refine((value) => value.trim() !== "", "must not be empty")
    .max(maxLength, `must be at most ${maxLength} characters`);
}

export const text = textOf(limits.textLength);
const longText = textOf(limits.noteLength);

const amount = z.int(`must be an integer from 1 to ${limits.amount}, in minor units`).min(1).max(limits.amount);
const currency = string.toUpperCase().refine(isCurrency, "must be an ISO 4217 code, such as USD");
const id = z.guid("must be an id from an earlier answer");

const instant = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time with a zone, such as 2027-01-31T09:00:00Z" })
  .transform((value) => new Date(value))
  .refine((date) => date.getTime() >= 0 && date.getUTCFullYear() <= 9999, "must lie between 1970 and 9999");

const date = z.iso.date("must be a date, such as 2027-01-31").refine((value) => value >= "1970", "must lie after 1969");

function withoutCardNumber<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.refine(
    (value) => !holdsCardNumber(value),
    "looks like a card number; send only what the PSP's own component yields",
  );
}

const metadata = withoutCardNumber(z.record(text, storable, "must be an object of strings")).refine(
  (value) => new TextEncoder().encode(JSON.stringify(value)).length <= limits.metadataBytes,
  `must be at most ${limits.metadataBytes} bytes as JSON`,
);

const componentData = z.record(text, z.union([storable, z.boolean()]), "must be an object of strings");
const source = withoutCardNumber(
  z.union([text, componentData], {
    error: ({ input }) => (input === undefined ? "is required" : "must be a token, or an object of strings"),
  }),
);

const returnUrl = textOf(limits.urlLength).refine(
  (value) => URL.canParse(value) && !/^(javascript|data|vbscript|file|blob):$/.test(new URL(value).protocol),
  "must be the absolute URL of a page or an app",
);

const measure = z.int("must be an integer").min(-100_000).max(100_000);
const flag = z.boolean("must be true or false");
const browserInfo = z.strictObject({
  acceptHeader: longText,
  userAgent: longText,
  language: text,
  colorDepth: measure,
  screenHeight: measure,
  screenWidth: measure,
  timeZoneOffset: measure,
  javaEnabled: flag,
  javaScriptEnabled: flag.optional(),
});

const pageSize = z.coerce.number(`must be an integer from 1 to ${limits.pageSize}`).int().min(1).max(limits.pageSize);
const page = { limit: pageSize.default(100), cursor: id.optional() };

function oneOf<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number], Values[number]> {
  const spelled = (value: string): string =>
    values.find((known) => known.toLowerCase() === value.toLowerCase()) ?? value;
  const schema = string
    .meta({ enum: [...values] })
    .transform(spelled)
    .pipe(z.enum(values, `must be one of ${values.join(", ")}`));
  return schema as z.ZodType<Values[number], Values[number]>;
}

function bulk<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item, `must be a list of 1 to ${limits.bulkItems}`).min(1).max(limits.bulkItems);
}

function isTimeZone(name: string): boolean {
  try {
    return /^[A-Za-z]+(\/[\w+-]+)*$/.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

export const slug = string.regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be 1 to 64 lower-case letters, digits, - or _");
// The audit trail names a run's own repairs "reconciliation".
export const operatorName = string
  .regex(/^[a-z0-9][a-z0-9_.@+-]{0,127}$/, "must be 1 to 128 lower-case letters, digits or _.@+-")
  .refine((name) => name !== "reconciliation", "is reserved");
export const timeZone = string.refine(isTimeZone, "must be an IANA time zone, such as Europe/Amsterdam");
export const nothing = z.strictObject({});

export const paymentRequest = z
  .strictObject({
    orderId: text,
    part: text.optional(),
    amount,
    currency,
    source,
    capture: flag.default(true),
    customer: withoutCardNumber(text).optional(),
    offSession: flag.default(false),
    returnUrl: returnUrl.optional(),
    browserInfo: browserInfo.optional(),
    origin: textOf(80)
      .refine(
        (value) => URL.canParse(value) && new URL(value).origin === value,
        "must be an origin, such as https://shop.example",
      )
      .optional(),
    customerEmail: text.optional(),
    customerIp: z.union([z.ipv4(), z.ipv6()], "must be an IP address").optional(),
    metadata: metadata.default({}),
  })
  .refine(({ offSession, customer }) => !offSession || customer, {
    path: ["customer"],
    error: "is required for an off-session payment",
  });

export const captureRequest = z.strictObject({ amount: amount.optional() });
export const detailsRequest = z.strictObject({
  details: withoutCardNumber(componentData).default({}),
  paymentData: storable.optional(),
});

export const paymentFilter = z.strictObject({
  ...page,
  orderId: text.optional(),
  status: oneOf(paymentStatuses).optional(),
  from: instant.optional(),
  to: instant.optional(),
});

export const refundRequest = z.strictObject({ amount: amount.optional(), reason: withoutCardNumber(text).optional() });

export const refundFilter = z.strictObject({
  ...page,
  paymentId: id.optional(),
  status: oneOf(refundStatuses).optional(),
});

export const orderReport = z.strictObject({
  status: oneOf(orderStatuses),
  amount: z.int(`must be an integer from 0 to ${limits.amount}, in minor units`).min(0).max(limits.amount),
  currency,
  updatedAt: instant,
});

export const orderReports = z.strictObject({ orders: bulk(orderReport.extend({ orderId: text })) });

export const numberedPage = z.strictObject({
  limit: page.limit,
  cursor: string.regex(/^\d{1,15}$/, "must be a nextCursor from an earlier answer").optional(),
});

export const breakFilter = z.strictObject({
  ...page,
  status: oneOf([...breakStatuses, "UNRESOLVED"]).optional(),
  reason: oneOf(breakReasons).optional(),
  kind: oneOf(breakKinds).optional(),
  pspAccount: slug.optional(),
  merchantId: slug.optional(),
  orderId: text.optional(),
  paymentId: id.optional(),
  assignee: text.optional(),
  minAgeDays: z.coerce.number("must be an integer from 0 to 9999").int().min(0).max(9_999).optional(),
});

export const assignment = z.strictObject({ assignee: text.nullable() });
export const note = z.strictObject({ note: longText });
export const operatorRequest = z.strictObject({ name: operatorName, role: oneOf(operatorRoles) });

export const merchantRequest = z.strictObject({ id: slug, pspAccount: slug });

export const merchantChanges = z.strictObject({
  requestsPerSecond: z.int("must be an integer from 1 to 1000000").min(1).max(1_000_000).optional(),
  pspAccount: slug.optional(),
});

export const keyRequest = z.strictObject({
  retireOthersInSeconds: z.int("must be an integer from 0 to 2592000").min(0).max(2_592_000).optional(),
});

export const replayRequest = z.strictObject({ merchantId: slug, from: instant, to: instant, cursor: id.optional() });

export const explanation = z.strictObject({ reason: longText });

export const pspAccountSettings = z
  .strictObject({
    timeZone,
    lagBusinessDays: z.int("must be an integer from 0 to 30").min(0).max(30),
    startsOn: date.nullable(),
    isShared: flag,
  })
  .partial();

const importedRecord = z.strictObject({
  type: oneOf(["CHARGE", "REFUND"]),
  orderId: text,
  pspReference: text,
  refundReference: text.nullish(),
  amount,
  currency,
  createdAt: instant,
  /** Its number among the payment's refunds that have its amount, its time and no reference. */
  occurrence: z.int("must be an integer from 1").min(1).max(limits.bulkItems).default(1),
});

export const importRequest = z.strictObject({ records: bulk(importedRecord) });

export const activityFilter = z.strictObject({ period: oneOf(["day", "week", "month"]).default("week") });
export const paymentSearch = z.strictObject({ q: text.optional() });

export const booksSettings = z.strictObject({ timeZone });
export const balanceFilter = z.strictObject({ asOf: instant.optional() });
export const batchFilter = z.strictObject({ ...page, pspAccount: slug.optional(), name: text.optional() });
export const unsettledFilter = z.strictObject({ ...page, pspAccount: slug.optional() });

export const journalFilter = z
  .strictObject({
    from: date,
    to: date,
    cursor: string.regex(/^\d{1,17}-\d{1,15}$/, "must come from the Link header of an earlier answer").optional(),
  })
  .refine(({ from, to }) => from <= to, { path: ["to"], error: "must not lie before from" });

const fileName = text.regex(/^(?!\.\.?$)[^/]+$/, "must be a name with no folder");
export const uploadRequest = z.strictObject({ pspAccount: slug, fileName });
export const fileFilter = z.strictObject({ ...page, version: text.optional() });
export const reconciliationRequest = z.strictObject({ asOf: instant.optional() });

export type PaymentRequest = z.output<typeof paymentRequest>;
export type DetailsRequest = z.output<typeof detailsRequest>;
export type MerchantChanges = z.output<typeof merchantChanges>;
export type ReplayRequest = z.output<typeof replayRequest>;
export type PaymentFilter = z.output<typeof paymentFilter>;
export type RefundRequest = z.output<typeof refundRequest>;
export type RefundFilter = z.output<typeof refundFilter>;
export type NumberedPage = z.output<typeof numberedPage>;
export type BreakFilter = z.output<typeof breakFilter>;
export type FileFilter = z.output<typeof fileFilter>;
export type OrderReport = z.output<typeof orderReports>["orders"][number];
export type ImportedRecord = z.output<typeof importedRecord>;
export type BatchFilter = z.output<typeof batchFilter>;
export type UnsettledFilter = z.output<typeof unsettledFilter>;
export type JournalFilter = z.output<typeof journalFilter>;
export type PspAccountSettings = z.output<typeof pspAccountSettings>;

export interface Idempotency {
  key: string;
  requestHash: Uint8Array;
}
