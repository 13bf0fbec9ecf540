import * as z from "zod";
import { holdsCardNumber } from "./card-numbers.ts";
import { limits } from "./limits.ts";
import { isCurrency } from "./money.ts";

export const string = z.string({ error: ({ input }) => (input === undefined ? "is required" : "must be a string") });

// PostgreSQL refuses a NUL, and would store two different lone surrogates as the same character.
export const storable = string.refine(
  (value) => value.isWellFormed() && !value.includes("\0"),
  "must not hold a NUL or a lone surrogate",
);

export function textOf(maxLength: number): z.ZodString {
  return storable
    .refine((value) => value.trim() !== "", "must not be empty")
    .max(maxLength, `must be at most ${maxLength} characters`);
}

export const text = textOf(limits.textLength);
export const longText = textOf(limits.noteLength);

export const amount = z.int(`must be an integer from 1 to ${limits.amount}, in minor units`).min(1).max(limits.amount);
export const currency = string.toUpperCase().refine(isCurrency, "must be an ISO 4217 code, such as USD");
export const id = z.guid("must be an id from an earlier answer");

export const instant = z.iso
  .datetime({ offset: true, error: "must be an ISO 8601 time with a zone, such as 2027-01-31T09:00:00Z" })
  .transform((value) => new Date(value))
  .refine((date) => date.getTime() >= 0 && date.getUTCFullYear() <= 9999, "must lie between 1970 and 9999");

export const pastInstant = instant.refine(
  (date) => date.getTime() <= Date.now() + limits.clockAheadHours * 3_600_000,
  `must not lie more than ${limits.clockAheadHours} hours ahead`,
);

export const date = z.iso
  .date("must be a date, such as 2027-01-31")
  .refine((value) => value >= "1970", "must lie after 1969");

export const month = string.regex(/^(19[7-9]|2\d\d)\d-(0[1-9]|1[0-2])$/, "must be a month, such as 2027-01");

/** In an object, the refusal names the key, unless the number stands in the key itself. */
export function withoutCardNumber<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.superRefine((value, context) => {
    if (!holdsCardNumber(value)) return;
    const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
    const [key] = members.find(([name, member]) => holdsCardNumber({ [name]: member })) ?? [];
    const place = key === undefined || holdsCardNumber(key) ? "" : `has a value under ${JSON.stringify(key)} that `;
    context.addIssue({
      code: "custom",
      message: `${place}looks like a card number, which Cuadre must not be sent. If it is an id, put a letter before it`,
    });
  });
}

export const flag = z.boolean("must be true or false");
const pageSize = z.coerce.number(`must be an integer from 1 to ${limits.pageSize}`).int().min(1).max(limits.pageSize);
export const page = { limit: pageSize.default(100), cursor: id.optional() };

export function oneOf<const Values extends readonly string[]>(
  values: Values,
): z.ZodType<Values[number], Values[number]> {
  const spelled = (value: string): string =>
    values.find((known) => known.toLowerCase() === value.toLowerCase()) ?? value;
  const schema = string
    .meta({ enum: [...values] })
    .transform(spelled)
    .pipe(z.enum(values, `must be one of ${values.join(", ")}`));
  return schema as z.ZodType<Values[number], Values[number]>;
}

export function bulk<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item, `must be a list of 1 to ${limits.bulkItems}`).min(1).max(limits.bulkItems);
}

export const nothing = z.strictObject({});

export const numberedPage = z.strictObject({
  limit: page.limit,
  cursor: string.regex(/^\d{1,15}$/, "must be a nextCursor from an earlier answer").optional(),
});

export type Paging = { limit: number; cursor?: string };
export type NumberedPage = z.output<typeof numberedPage>;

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

export const explanation = z.strictObject({ reason: longText });
export const accountFilter = z.strictObject({ ...page, pspAccount: slug.optional() });

export type AccountFilter = z.output<typeof accountFilter>;

export interface Idempotency {
  key: string;
  requestHash: Uint8Array;
}
