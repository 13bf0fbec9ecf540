import type Stripe from "stripe";
import * as z from "zod";
import type { PaidWith } from "../port.ts";

const given = <Value>(schema: z.ZodType<Value>) =>
  schema
    .nullish()
    .transform((value) => value ?? undefined)
    .catch(undefined);

const particulars = z
  .object({
    brand: given(z.string()),
    last4: given(z.string()),
    exp_month: given(z.int()),
    exp_year: given(z.int()),
    capture_before: given(z.int()),
    generated_sepa_debit: given(z.string()),
  })
  .partial()
  .catch({});

/** A PaymentMethod, or a charge's payment_method_details. Its particulars lie under the name of its type. No shape of it fails a payment. */
export const methodDetails = given(
  z.looseObject({ type: z.string() }).transform((details) => {
    const {
      brand = details.type,
      last4,
      exp_month: expMonth,
      exp_year: expYear,
      capture_before,
      generated_sepa_debit: token,
    } = particulars.parse(details[details.type]);
    // iDEAL and its like can be used once. To save one, Stripe makes a SEPA debit of it.
    const reusable = token ? { type: "sepa_debit", token } : { type: details.type };
    const paidWith: PaidWith = { ...reusable, brand, last4, expMonth, expYear };
    return { paidWith, expiresAt: capture_before ? new Date(capture_before * 1000).toISOString() : undefined };
  }),
);

type MethodParams = Pick<
  Stripe.PaymentIntentCreateParams & Stripe.SetupIntentCreateParams,
  | "confirmation_token"
  | "automatic_payment_methods"
  | "payment_method"
  | "allowed_payment_method_types"
  | "payment_method_data"
>;

export function paramsOfSource(source: string, returnUrl?: string, savedType = "card"): MethodParams {
  if (source.startsWith("ctoken_")) {
    // As the Payment Element has it by default. Stripe refuses its token if the intent lists the methods instead.
    const automatic_payment_methods = { enabled: true, allow_redirects: returnUrl ? "always" : "never" } as const;
    return { confirmation_token: source, automatic_payment_methods };
  }
  if (source.startsWith("pm_"))
    return { payment_method: source, allowed_payment_method_types: [savedType] } as MethodParams;
  // Stripe still takes a legacy card token in this form, but its SDK has no type for it.
  return {
    allowed_payment_method_types: ["card"],
    payment_method_data: { type: "card", card: { token: source } },
  } as MethodParams;
}
