import * as z from "zod";
import { limits } from "./limits.ts";
import { isCurrency } from "./money.ts";
import { breakReasons, breakStatuses, paymentStatuses, refundStatuses } from "./resources.ts";

const string = z.string({ error: ({ input }) => (input === undefined ? "is required" : "must be a string") });

// PostgreSQL refuses a NUL, and would store two different lone surrogates as the same character.
const storable = string.refine(
  (value) => value.isWellFormed() && !value.includes("\0"),
  "must not hold a NUL or a lone surrogate",
);

const text = storable
  .refine((value) => value.trim() !== "", "must not be empty")
  .max(limits.textLength, `must be at most ${limits.textLength} characters`);

const amount = z.int(`must be an integer from 1 to ${limits.amount}, in minor units`).min(1).max(limits.amount);
const currency = string.toUpperCase().refine(isCurrency, "must be an ISO 4217 code, such as USD");
const id = z.guid("must be an id from an earlier answer");

const instant = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time with a zone, such as 2027-01-31T09:00:00Z" })
  .transform((value) => new Date(value))
  .refine((date) => date.getTime() >= 0 && date.getUTCFullYear() <= 9999, "must lie between 1970 and 9999");

const metadata = z
  .record(text, storable, "must be an object of strings")
  .refine(
    (value) => new TextEncoder().encode(JSON.stringify(value)).length <= limits.metadataBytes,
    `must be at most ${limits.metadataBytes} bytes as JSON`,
  );

const pageSize = z.coerce.number(`must be an integer from 1 to ${limits.pageSize}`).int().min(1).max(limits.pageSize);
const page = { limit: pageSize.default(100), cursor: id.optional() };

function oneOf<const Values extends readonly string[]>(values: Values): z.ZodType<Values[number], string> {
  return string.toUpperCase().pipe(z.enum(values, `must be one of ${values.join(", ")}`));
}

function isTimeZone(name: string): boolean {
  try {
    return /^[A-Za-z]+(\/[\w+-]+)*$/.test(name) && Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

export const slug = string.regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be 1 to 64 lower-case letters, digits, - or _");
export const timeZone = string.refine(isTimeZone, "must be an IANA time zone, such as Europe/Amsterdam");
export const nothing = z.strictObject({});

export const paymentRequest = z.strictObject({
  orderId: text,
  part: text.optional(),
  amount,
  currency,
  source: text,
  capture: z.literal(true, "must be true: holds are not supported").default(true),
  metadata: metadata.default({}),
});

export const paymentFilter = z.strictObject({
  ...page,
  orderId: text.optional(),
  status: oneOf(paymentStatuses).optional(),
  from: instant.optional(),
  to: instant.optional(),
});

export const refundRequest = z.strictObject({ amount: amount.optional(), reason: text.optional() });

export const refundFilter = z.strictObject({
  ...page,
  paymentId: id.optional(),
  status: oneOf(refundStatuses).optional(),
});

export const numberedPage = z.strictObject({
  limit: page.limit,
  cursor: string.regex(/^\d{1,15}$/, "must be a nextCursor from an earlier answer").optional(),
});

export const breakFilter = z.strictObject({
  ...page,
  status: oneOf(breakStatuses).optional(),
  reason: oneOf(breakReasons).optional(),
});

export const merchantRequest = z.strictObject({ id: slug, pspAccount: slug });

export const merchantChanges = z.strictObject({
  requestsPerSecond: z.int("must be an integer from 1 to 1000000").min(1).max(1_000_000),
});

export const declaration = z.strictObject({ reason: text });

export const pspAccountSettings = z.strictObject({
  timeZone: timeZone.default("UTC"),
  lagBusinessDays: z.int("must be an integer from 0 to 30").min(0).max(30).default(2),
});

const fileName = text.regex(/^(?!\.\.?$)[^/]+$/, "must be a name with no folder");
export const uploadRequest = z.strictObject({ pspAccount: slug, fileName });
export const fileFilter = z.strictObject({ ...page, version: text.optional() });
export const reconciliationRequest = z.strictObject({ asOf: instant.optional() });

export type PaymentRequest = z.output<typeof paymentRequest>;
export type PaymentFilter = z.output<typeof paymentFilter>;
export type RefundRequest = z.output<typeof refundRequest>;
export type RefundFilter = z.output<typeof refundFilter>;
export type NumberedPage = z.output<typeof numberedPage>;
export type BreakFilter = z.output<typeof breakFilter>;
export type FileFilter = z.output<typeof fileFilter>;
export type PspAccountSettings = z.output<typeof pspAccountSettings>;

export interface Idempotency {
  key: string;
  requestHash: Uint8Array;
}
