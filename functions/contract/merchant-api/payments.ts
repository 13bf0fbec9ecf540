import * as z from "zod";
import {
  amount,
  currency,
  flag,
  id,
  instant,
  longText,
  oneOf,
  page,
  slug,
  storable,
  text,
  textOf,
  withoutCardNumber,
} from "../fields.ts";
import { limits } from "../limits.ts";
import { pageOf, route } from "../route.ts";
import { paymentStatuses } from "../vocabulary.ts";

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

// An app sends one or both of the first two, and no more.
const browserInfo = z
  .strictObject({
    acceptHeader: longText,
    userAgent: longText,
    language: text,
    colorDepth: measure,
    screenHeight: measure,
    screenWidth: measure,
    timeZoneOffset: measure,
    javaEnabled: flag,
    javaScriptEnabled: flag,
  })
  .partial()
  .required({ userAgent: true });

// A component leaves empty what it does not ask for.
const addressPart = withoutCardNumber(
  storable.max(limits.textLength, `must be at most ${limits.textLength} characters`),
).optional();

const address = z.strictObject({
  street: addressPart,
  houseNumberOrName: addressPart,
  postalCode: addressPart,
  city: addressPart,
  stateOrProvince: addressPart,
  country: textOf(2),
});

/** What the PSP's component gives, and what the PSP needs to send a customer to their bank. */
export const checkoutFields = {
  source,
  pspAccount: slug.optional().describe("The account whose component made the source. By default the merchant's first."),
  returnUrl: returnUrl.optional(),
  browserInfo: browserInfo.optional(),
  origin: textOf(80)
    .refine(
      (value) => URL.canParse(value) && new URL(value).origin === value,
      "must be an origin, such as https://shop.example",
    )
    .optional(),
  channel: oneOf(["Web", "iOS", "Android"]).optional(),
  billingAddress: address.optional(),
  riskData: z
    .strictObject({
      clientData: textOf(5_000).describe("From Adyen's component."),
      radarSession: text.describe("From Stripe.js."),
    })
    .partial()
    .optional(),
  deviceId: text.optional().describe("Your own id for the customer's browser or phone, for risk rules."),
  customerEmail: text.optional(),
  customerIp: z.union([z.ipv4(), z.ipv6()], "must be an IP address").optional(),
  recurring: oneOf(["subscription", "unscheduled"])
    .optional()
    .describe("How a saved method is used without its customer."),
};

export const customerId = withoutCardNumber(text).describe("Your own id for the customer.");

// What both PSPs allow.
const statementDescriptor = storable.regex(
  /^(?=.*[A-Za-z])[\w .,?+/-]{1,22}$/,
  "must be at most 22 Latin letters, digits, spaces or .,_?+/- with at least one letter",
);

const paymentRequest = z
  .strictObject({
    orderId: text,
    part: text.optional(),
    amount,
    currency,
    ...checkoutFields,
    capture: flag.default(true),
    customerId: customerId.optional(),
    save: flag.optional(),
    customer: withoutCardNumber(text)
      .optional()
      .describe("The PSP's own id, for a card that you stored there yourself."),
    offSession: flag.default(false),
    deliveryAddress: address.extend({ firstName: addressPart, lastName: addressPart }).optional(),
    description: withoutCardNumber(text).optional(),
    statementDescriptor: statementDescriptor.optional(),
    metadata: metadata.default({}),
  })
  .superRefine(({ source, save, customer, customerId, offSession, recurring }, context) => {
    const isSaved = isMethodId(source);
    const mistakes = [
      [(save || isSaved) && !customerId, "customerId", "is required to save a method, or to charge a saved one"],
      [(save || isSaved) && customer, "customer", "must be left out, as Cuadre keeps the PSP's customer"],
      [save && (isSaved || offSession), "save", "is only for a new method that its customer has just entered"],
      [
        offSession && !isSaved && !customer,
        "customer",
        "is required for an off-session payment, unless its source is a saved method",
      ],
      [recurring && !save && !offSession, "recurring", "needs save or offSession"],
    ] as const;
    for (const [isMade, field, message] of mistakes)
      if (isMade) context.addIssue({ code: "custom", path: [field], message });
  });

/** No PSP's token has the form of our ids. */
export function isMethodId(source: unknown): source is string {
  return id.safeParse(source).success;
}

export const detailsRequest = z.strictObject({
  details: withoutCardNumber(componentData).default({}),
  paymentData: storable.optional(),
});

const paymentFilter = z.strictObject({
  ...page,
  orderId: text.optional(),
  status: oneOf(paymentStatuses).optional(),
  from: instant.optional(),
  to: instant.optional(),
});

export type PaymentRequest = z.output<typeof paymentRequest>;
export type DetailsRequest = z.output<typeof detailsRequest>;
export type PaymentFilter = z.output<typeof paymentFilter>;

export const paymentRoutes = {
  createPayment: route("POST /v1/payments", {
    summary: "Charge an order, or hold its amount. 202 means that the money may have moved.",
    input: paymentRequest,
    needsKey: true,
    answers: ({ payment }) => ({ 201: payment, 202: payment }),
  }),
  listCheckoutAccounts: route("GET /v1/psp-accounts", {
    summary: "List the merchant's PSP accounts, the one to check out with first",
    input: z.strictObject({ currency: currency.optional() }),
    answers: ({ checkoutAccount }) => pageOf(checkoutAccount),
  }),
  listPayments: route("GET /v1/payments", {
    summary: "List payments, newest first",
    input: paymentFilter,
    answers: ({ payment }) => pageOf(payment),
  }),
  getPayment: route("GET /v1/payments/{id}", {
    summary: "Read a payment",
    answers: ({ payment }) => ({ 200: payment }),
  }),
  capturePayment: route("POST /v1/payments/{id}/capture", {
    summary: "Capture a hold, in full or in part",
    input: z.strictObject({ amount: amount.optional() }),
    needsKey: true,
    answers: ({ payment }) => ({ 200: payment, 202: payment }),
  }),
  cancelPayment: route("POST /v1/payments/{id}/cancel", {
    summary: "Cancel a payment that is not captured",
    needsKey: true,
    answers: ({ payment }) => ({ 200: payment, 202: payment }),
  }),
  submitDetails: route("POST /v1/payments/{id}/details", {
    summary: "Pass on what the customer brings back from authenticating",
    input: detailsRequest,
    needsKey: true,
    answers: ({ payment }) => ({ 200: payment, 202: payment }),
  }),
};
