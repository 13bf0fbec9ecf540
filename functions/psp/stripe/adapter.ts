import Stripe from "stripe";
import * as z from "zod";
import type { PspCall } from "../../contract/console.ts";
import type { ChargeOrder, ChargeOutcome, NoResult, Operation, Psp, RefundOrder, RefundOutcome } from "../port.ts";
import { toStripeAmount, whyStripeCannotExpress } from "./amounts.ts";
import { type Answer, call, foundIn, outcomeOfAttempt } from "./calls.ts";
import { metadataOfCustomer, paramsOfSource } from "./methods.ts";
import * as objects from "./objects.ts";
import { stripeReports } from "./report-runs.ts";
import { stripeSaving } from "./saving.ts";
import { readStripeWebhook } from "./webhooks.ts";

export const stripeCredentials = z.object({
  provider: z.literal("stripe"),
  apiKey: z.string().min(1),
  webhookSecrets: z.array(z.string().min(1)).min(1),
  apiUrl: z.url().default("https://api.stripe.com"),
  filesUrl: z.url().default("https://files.stripe.com"),
});

// Only the charge says how it was paid.
const expand = ["latest_charge"];
const OFF_SESSION = { subscription: "recurring", unscheduled: "one_off" } as const;
const NOT_FOUND: NoResult = { kind: "not_found" };
// A refund that lies behind more than these is settled by its webhook, or by sending it again under its key.
const REFUNDS_LOOKED_THROUGH = 300;
const CLOCK_ALLOWANCE_MS = 5 * 60_000;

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
    name: PspCall,
    deadline: number,
    send: (options: Stripe.RequestOptions) => Promise<unknown>,
  ): Promise<Answer<ChargeOutcome>> {
    return call(name, apiKey, deadline, async (options) =>
      objects.chargeOutcomeOf(objects.paymentIntent.parse(await send(options))),
    );
  }

  async function retrieve({ pspReference }: Operation, deadline: number): Promise<ChargeOutcome> {
    return foundIn(
      await askAboutIntent("lookup", deadline, (options) =>
        stripe.paymentIntents.retrieve(pspReference ?? "", { expand }, options),
      ),
    );
  }

  /** A confirmation token does not show its method. */
  async function refusalUnlessCard(source: string, deadline: number): Promise<ChargeOutcome | undefined> {
    if (!source.startsWith("ctoken_")) return undefined;
    const answer = await call("lookup", apiKey, deadline, (options) =>
      stripe.confirmationTokens.retrieve(source, {}, options),
    );
    if (answer.kind === "answered") {
      const isCard = answer.value.payment_method_preview?.type === "card";
      return isCard ? undefined : { kind: "rejected", declineCode: "blocked", pspCode: null };
    }
    const { error } = answer;
    return "cause" in answer
      ? { kind: "not_received", cause: answer.cause, error }
      : { kind: "rejected", declineCode: "invalid_source", pspCode: answer.pspCode, error };
  }

  /** Refunds cannot be searched, only listed, newest first. */
  async function lookThroughRefunds(
    order: RefundOrder,
    ageMs: number,
    options: Stripe.RequestOptions,
  ): Promise<unknown> {
    const created = { gte: Math.floor((Date.now() - ageMs - CLOCK_ALLOWANCE_MS) / 1000) };
    let left = REFUNDS_LOOKED_THROUGH;
    for await (const refund of stripe.refunds.list({ ...paymentOf(order), created, limit: 100 }, options)) {
      if (refund.metadata?.[objects.REFUND_ID_KEY] === order.refundId) return refund;
      if (--left === 0) break;
    }
    return undefined;
  }

  return {
    ...stripeReports(stripe, apiKey, filesUrl),
    ...stripeSaving(stripe, apiKey),
    provider: "stripe",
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

    mayBeCard: ({ savedType = "card" }) => savedType === "card",

    async charge(order, deadline): Promise<ChargeOutcome> {
      const refusal = order.hold === "required" && (await refusalUnlessCard(String(order.source), deadline));
      if (refusal) return refusal;

      const answer = await askAboutIntent("charge", deadline, (options) =>
        stripe.paymentIntents.create(intentFor(order), { ...options, idempotencyKey: order.paymentId }),
      );

      return outcomeOfAttempt(answer);
    },

    // Stripe has the result already.
    submitDetails: (operation, _, deadline) => retrieve(operation, deadline),

    async capture(operation, deadline): Promise<ChargeOutcome> {
      const { pspReference, operationId: idempotencyKey } = operation;
      const answer = await askAboutIntent("capture", deadline, (options) =>
        stripe.paymentIntents.capture(
          pspReference ?? "",
          { amount_to_capture: toStripeAmount(operation) },
          { ...options, idempotencyKey },
        ),
      );
      if (answer.kind !== "rejected" && answer.kind !== "declined") return foundIn(answer);

      // Stripe also refuses an intent that is captured or cancelled already.
      const state = await retrieve(operation, deadline);
      return state.kind === "authorized" ? { ...answer, kind: "capture_refused", pspReference } : state;
    },

    async cancel(operation, deadline): Promise<ChargeOutcome> {
      const { pspReference, operationId: idempotencyKey } = operation;
      const answer = await askAboutIntent("cancel", deadline, (options) =>
        stripe.paymentIntents.cancel(pspReference ?? "", {}, { ...options, idempotencyKey }),
      );
      if (answer.kind !== "rejected" && answer.kind !== "declined") return foundIn(answer);
      return { ...(await retrieve(operation, deadline)), error: answer.error };
    },

    async findCharge(paymentId, pspReference, deadline): Promise<ChargeOutcome> {
      const answer = await call("lookup", apiKey, deadline, async (options) => {
        const query = `metadata['${objects.PAYMENT_ID_KEY}']:'${paymentId}'`;
        const intents = pspReference
          ? [await stripe.paymentIntents.retrieve(pspReference, { expand }, options)]
          : (await stripe.paymentIntents.search({ query, expand: ["data.latest_charge"] }, options)).data;
        const outcomes = intents.map((intent) => objects.chargeOutcomeOf(objects.paymentIntent.parse(intent)));
        return outcomes.find(({ kind }) => kind === "succeeded") ?? outcomes[0] ?? NOT_FOUND;
      });
      return foundIn(answer);
    },

    async refund(order, deadline): Promise<RefundOutcome> {
      const answer = await call("refund", apiKey, deadline, async (options) => {
        const metadata = { [objects.REFUND_ID_KEY]: order.refundId };
        const refund = await stripe.refunds.create(
          { ...paymentOf(order), amount: toStripeAmount(order), metadata },
          { ...options, idempotencyKey: order.refundId },
        );
        return objects.refundOutcomeOf(objects.refund.parse(refund));
      });

      return answer.kind === "answered" ? answer.value : answer;
    },

    async findRefund(order, pspReference, deadline): Promise<RefundOutcome> {
      const answer = await call("lookup", apiKey, deadline, async (options) => {
        const refund = await (pspReference
          ? stripe.refunds.retrieve(pspReference, {}, options)
          : lookThroughRefunds(order, order.msSinceFirstAttempt, options));
        return refund ? objects.refundOutcomeOf(objects.refund.parse(refund)) : NOT_FOUND;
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
    capture_method: order.capture || order.hold ? undefined : "manual",
    // Asked of cards alone, a hold leaves a Payment Element its other methods.
    payment_method_options: {
      card: { capture_method: order.hold && "manual", request_three_d_secure: order.authenticate && "any" },
    },
    radar_options: { session: order.riskData?.radarSession },
    customer: order.customer,
    off_session: order.offSession ? (order.recurring ? OFF_SESSION[order.recurring] : true) : undefined,
    setup_future_usage: order.save ? "off_session" : undefined,
    description: order.description,
    statement_descriptor_suffix: order.statementDescriptor,
    expand,
    return_url: order.returnUrl,
    metadata: { [objects.PAYMENT_ID_KEY]: order.paymentId, order_id: order.orderId, ...metadataOfCustomer(order) },
    ...paramsOfSource(order),
  };
}

/** A payment repaired from a report without intent ids is known by its charge. */
function paymentOf({ paymentReference }: RefundOrder): { payment_intent: string } | { charge: string } {
  return paymentReference.startsWith("pi_") ? { payment_intent: paymentReference } : { charge: paymentReference };
}
