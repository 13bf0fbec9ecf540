import Stripe from "stripe";
import * as z from "zod";
import type { ChargeOrder, ChargeOutcome, NoNews, Operation, Psp, RefundOrder, RefundOutcome } from "../port.ts";
import { toStripeAmount, whyStripeCannotExpress } from "./amounts.ts";
import { type Answer, call } from "./calls.ts";
import * as objects from "./objects.ts";
import { stripeReports } from "./report-runs.ts";
import { readStripeWebhook } from "./webhooks.ts";

export const stripeCredentials = z.object({
  provider: z.literal("stripe"),
  apiKey: z.string().min(1),
  webhookSecrets: z.array(z.string().min(1)).min(1),
  apiUrl: z.url().default("https://api.stripe.com"),
  filesUrl: z.url().default("https://files.stripe.com"),
});

const NOT_FOUND: NoNews = { kind: "not_found" };

export function connectStripe({ apiKey, webhookSecrets, apiUrl, filesUrl }: z.output<typeof stripeCredentials>): Psp {
  const { hostname, port, protocol } = new URL(apiUrl);
  const stripe = new Stripe(apiKey, {
    apiVersion: "2026-12-16.endive",
    host: hostname,
    port: port || undefined,
    protocol: protocol === "http:" ? "http" : "https",
    maxNetworkRetries: 0,
    telemetry: false,
  });

  function askAboutIntent(
    deadline: number,
    send: (options: Stripe.RequestOptions) => Promise<unknown>,
  ): Promise<Answer<ChargeOutcome>> {
    return call(apiKey, deadline, async (options) =>
      objects.chargeOutcomeOf(objects.paymentIntent.parse(await send(options))),
    );
  }

  async function retrieve({ pspReference }: Operation, deadline: number): Promise<ChargeOutcome> {
    return foundIn(
      await askAboutIntent(deadline, (options) => stripe.paymentIntents.retrieve(pspReference ?? "", {}, options)),
    );
  }

  return {
    ...stripeReports(stripe, apiKey, filesUrl),
    keyLifetimeMs: 24 * 3_600_000,

    objectionTo({ source, customer, ...money }) {
      if (source !== undefined && !(typeof source === "string" && /^(pm|ctoken|tok)_\w+$/.test(source))) {
        return {
          field: "source",
          reason: "must be a Stripe payment method (pm_…), confirmation token (ctoken_…) or card token (tok_…)",
        };
      }
      if (customer && !/^cus_\w+$/.test(customer))
        return { field: "customer", reason: "must be a Stripe customer (cus_…)" };
      const reason = whyStripeCannotExpress(money);
      return reason ? { field: "amount", reason } : undefined;
    },

    async charge(order, deadline): Promise<ChargeOutcome> {
      const answer = await askAboutIntent(deadline, (options) =>
        stripe.paymentIntents.create(intentFor(order), { ...options, idempotencyKey: order.paymentId }),
      );

      switch (answer.kind) {
        case "answered":
          return answer.value;
        case "verdict": {
          const { pspCode, intentId: pspReference } = answer;
          return {
            kind: "declined",
            pspCode,
            pspReference,
            declineCode: objects.declineCodeOf(pspCode, "card_declined"),
          };
        }
        case "rejected":
          return { ...answer, declineCode: objects.declineCodeOf(answer.pspCode, "rejected_by_psp") };
        default:
          return answer;
      }
    },

    // Stripe has the result already.
    submitDetails: (operation, _, deadline) => retrieve(operation, deadline),

    async capture(operation, deadline): Promise<ChargeOutcome> {
      const { pspReference, operationId: idempotencyKey } = operation;
      const answer = await askAboutIntent(deadline, (options) =>
        stripe.paymentIntents.capture(
          pspReference ?? "",
          { amount_to_capture: toStripeAmount(operation) },
          { ...options, idempotencyKey },
        ),
      );
      if (answer.kind !== "rejected" && answer.kind !== "verdict") return foundIn(answer);

      // Stripe also refuses an intent that is captured or cancelled already.
      const state = await retrieve(operation, deadline);
      return state.kind === "authorized" ? { kind: "capture_refused", pspReference, pspCode: answer.pspCode } : state;
    },

    async cancel(operation, deadline): Promise<ChargeOutcome> {
      const { pspReference, operationId: idempotencyKey } = operation;
      const answer = await askAboutIntent(deadline, (options) =>
        stripe.paymentIntents.cancel(pspReference ?? "", {}, { ...options, idempotencyKey }),
      );
      return answer.kind === "rejected" || answer.kind === "verdict" ? retrieve(operation, deadline) : foundIn(answer);
    },

    async findCharge(paymentId, pspReference, deadline): Promise<ChargeOutcome> {
      const answer = await call(apiKey, deadline, async (options) => {
        const query = `metadata['${objects.PAYMENT_ID_KEY}']:'${paymentId}'`;
        const intents = pspReference
          ? [await stripe.paymentIntents.retrieve(pspReference, {}, options)]
          : (await stripe.paymentIntents.search({ query }, options)).data;
        const outcomes = intents.map((intent) => objects.chargeOutcomeOf(objects.paymentIntent.parse(intent)));
        return outcomes.find(({ kind }) => kind === "succeeded") ?? outcomes[0] ?? NOT_FOUND;
      });
      return foundIn(answer);
    },

    async refund(order, deadline): Promise<RefundOutcome> {
      const answer = await call(apiKey, deadline, async (options) => {
        const metadata = { [objects.REFUND_ID_KEY]: order.refundId };
        const refund = await stripe.refunds.create(
          { ...paymentOf(order), amount: toStripeAmount(order), metadata },
          { ...options, idempotencyKey: order.refundId },
        );
        return objects.refundOutcomeOf(objects.refund.parse(refund));
      });

      if (answer.kind === "answered") return answer.value;
      return answer.kind === "verdict" ? { kind: "declined", pspCode: answer.pspCode } : answer;
    },

    async findRefund(order, pspReference, deadline): Promise<RefundOutcome> {
      const answer = await call(apiKey, deadline, async (options) => {
        for await (const refund of stripe.refunds.list({ ...paymentOf(order), limit: 100 }, options)) {
          if (pspReference ? refund.id === pspReference : refund.metadata?.[objects.REFUND_ID_KEY] === order.refundId) {
            return objects.refundOutcomeOf(objects.refund.parse(refund));
          }
        }
        return NOT_FOUND;
      });
      return foundIn(answer);
    },

    readWebhook: (body, headers) => readStripeWebhook(body, headers["stripe-signature"] ?? "", webhookSecrets),
  };
}

function intentFor(order: ChargeOrder): Stripe.PaymentIntentCreateParams {
  return {
    amount: toStripeAmount(order),
    currency: order.currency.toLowerCase(),
    confirm: true,
    capture_method: order.capture ? undefined : "manual",
    customer: order.customer,
    off_session: order.offSession || undefined,
    return_url: order.returnUrl,
    allowed_payment_method_types: ["card"],
    metadata: { [objects.PAYMENT_ID_KEY]: order.paymentId, order_id: order.orderId },
    ...paymentMethodOf(String(order.source)),
  };
}

function paymentMethodOf(source: string): Partial<Stripe.PaymentIntentCreateParams> {
  if (source.startsWith("pm_")) return { payment_method: source };
  if (source.startsWith("ctoken_")) return { confirmation_token: source };
  // Stripe still takes a legacy card token in this form, but its SDK has no type for it.
  return {
    payment_method_data: {
      type: "card",
      card: { token: source },
    } as Stripe.PaymentIntentCreateParams.PaymentMethodData,
  };
}

/** A payment repaired from a report without intent ids is known by its charge. */
function paymentOf({ paymentReference }: RefundOrder): { payment_intent: string } | { charge: string } {
  return paymentReference.startsWith("pi_") ? { payment_intent: paymentReference } : { charge: paymentReference };
}

/** Stripe refuses a search where it offers none, as in India. */
function foundIn<Outcome>(answer: Answer<Outcome>): Outcome | NoNews {
  if (answer.kind === "answered") return answer.value;
  return answer.kind === "rejected" || answer.kind === "verdict" ? NOT_FOUND : answer;
}
