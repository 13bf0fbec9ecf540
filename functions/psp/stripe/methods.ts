import type Stripe from "stripe";
import * as z from "zod";
import { cardFundings, riskLevels } from "../../contract/vocabulary.ts";
import type { CardSignals, PaidWith, PspRequest } from "../port.ts";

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
    country: given(z.string()),
    funding: given(z.enum(cardFundings)),
    fingerprint: given(z.string()),
    three_d_secure: given(z.object({ result: z.string() })),
  })
  .partial()
  .catch({});

const AUTHENTICATIONS = new Map<string | undefined, CardSignals["authentication"]>([
  ["authenticated", "authenticated"],
  ["attempt_acknowledged", "attempted"],
]);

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
      ...card
    } = particulars.parse(details[details.type]);
    // iDEAL and its like can be used once. To save one, Stripe makes a SEPA debit of it.
    const reusable = token ? { type: "sepa_debit", token } : { type: details.type };
    const signals: CardSignals = {
      cardCountry: card.country,
      cardFunding: card.funding,
      cardFingerprint: card.fingerprint,
      authentication: AUTHENTICATIONS.get(card.three_d_secure?.result) ?? "none",
    };
    const paidWith: PaidWith = {
      ...reusable,
      brand,
      last4,
      expMonth,
      expYear,
      ...(details.type === "card" && { signals }),
    };
    return { paidWith, expiresAt: capture_before ? new Date(capture_before * 1000).toISOString() : undefined };
  }),
);

/** The members of a charge that say how it was paid. */
export const chargeDetails = z.object({
  payment_method_details: methodDetails,
  outcome: given(z.object({ risk_level: z.enum(riskLevels) })),
});

export function paidWithOf({
  payment_method_details: details,
  outcome,
}: Partial<z.output<typeof chargeDetails>>): PaidWith | undefined {
  const { paidWith } = details ?? {};
  return paidWith?.signals
    ? { ...paidWith, signals: { ...paidWith.signals, riskLevel: outcome?.risk_level } }
    : paidWith;
}

type MethodParams = Pick<
  Stripe.PaymentIntentCreateParams & Stripe.SetupIntentCreateParams,
  | "confirmation_token"
  | "automatic_payment_methods"
  | "payment_method"
  | "allowed_payment_method_types"
  | "payment_method_data"
>;

type Checkout = Omit<PspRequest, "capture" | "offSession">;

/** Stripe takes these as parameters only beside a card token. With any other source, Radar's rules can read them here. */
export function metadataOfCustomer({ customerEmail, customerIp }: Checkout): Stripe.MetadataParam {
  return { ...(customerEmail && { customer_email: customerEmail }), ...(customerIp && { customer_ip: customerIp }) };
}

export function paramsOfSource({ returnUrl, savedType = "card", ...checkout }: Checkout): MethodParams {
  const source = String(checkout.source);
  if (source.startsWith("ctoken_")) {
    // As the Payment Element has it by default. Stripe refuses its token if the intent lists the methods instead.
    const automatic_payment_methods = { enabled: true, allow_redirects: returnUrl ? "always" : "never" } as const;
    return { confirmation_token: source, automatic_payment_methods };
  }
  if (source.startsWith("pm_"))
    return { payment_method: source, allowed_payment_method_types: [savedType] } as MethodParams;

  // Stripe still takes a legacy card token in this form, but its SDK has no type for it. It refuses a malformed e-mail.
  const { customerIp: ip, browserInfo, customerEmail } = checkout;
  const billing_details = { email: z.email().safeParse(customerEmail).data };
  return {
    allowed_payment_method_types: ["card"],
    payment_method_data: {
      type: "card",
      card: { token: source },
      ip,
      user_agent: browserInfo?.userAgent,
      billing_details,
    },
  } as MethodParams;
}
