import { setTimeout as sleep } from "node:timers/promises";
import type { Journal, Table } from "./journal.ts";
import { isOpen, type Payment, type StripeBooks } from "./stripe-books.ts";
import { smallestStep } from "./stripe-money.ts";
import type { StripeSurprises } from "./stripe-surprises.ts";
import type { Delivery, StripeWebhooks } from "./stripe-webhooks.ts";

export interface Call {
  method: string;
  path: string;
  params: URLSearchParams;
  idempotencyKey: string;
}

export interface Reply {
  status: number;
  body: object;
  isReplay?: boolean;
}

/** What a call did at once, and what stands between that and its answer. */
interface Execution extends Reply {
  delay?: () => Promise<unknown>;
}

const KEY_LIFETIME_MS = 24 * 3_600_000;
const DISPUTE_OPENS_AFTER_MS = 200;
const BANK_RETURNS_AFTER_MS = 3_000;

const DECLINES: Record<string, { code: string; decline_code: string }> = {
  chargeDeclined: { code: "card_declined", decline_code: "generic_decline" },
  chargeDeclinedInsufficientFunds: { code: "card_declined", decline_code: "insufficient_funds" },
  threeDSecure2Required: { code: "authentication_required", decline_code: "authentication_required" },
};
const CHARGES =
  /^(visa|mastercard|refundFail|createDispute|sim_(slow|webhookFirst|timeoutCharged|timeoutLost|errorCharged))$/;

const never = (): Promise<never> => new Promise(() => {});

export function stripeError(status: number, type: string, message: string, details: object = {}): Reply {
  return { status, body: { error: { type, message, ...details } } };
}

function invalid(message: string, code: string, status = 400): Reply {
  return stripeError(status, "invalid_request_error", message, { code });
}

/** The part of Stripe's API that Cuadre calls. */
export class StripeApi {
  private readonly keys: Table<{ request: string; reply: Reply; expiresAt: number }>;
  private readonly droppedKeys: Table<true>;
  private readonly keysInUse = new Set<string>();

  constructor(
    journal: Journal,
    private readonly books: StripeBooks,
    private readonly webhooks: StripeWebhooks,
    private readonly surprises: StripeSurprises,
  ) {
    this.keys = journal.table("keys");
    this.droppedKeys = journal.table("droppedKeys");
  }

  async answer(call: Call): Promise<Reply> {
    const { method, path, params } = call;
    switch (`${method} ${path}`) {
      case "POST /v1/payment_intents":
        return this.createIntent(call);
      case "POST /v1/refunds":
        return this.createRefund(call);
      case "GET /v1/payment_intents/search":
        return this.search(params.get("query") ?? "");
      case "GET /v1/refunds":
        return { status: 200, body: { object: "list", has_more: false, data: this.paymentIn(params)?.refunds ?? [] } };
      default: {
        const payment =
          method === "GET" ? this.books.payments.get(path.replace("/v1/payment_intents/", "")) : undefined;
        return payment
          ? { status: 200, body: payment.intent }
          : invalid(`No such object: ${path}`, "resource_missing", 404);
      }
    }
  }

  /** Once a call has begun to run, its reply is kept under its key, even a 500. */
  private async once({ path, params, idempotencyKey: key }: Call, execute: () => Execution): Promise<Reply> {
    const request = `${path}?${params}`;
    const earlier = this.keys.get(key);
    if (this.keysInUse.has(key))
      return invalid("Another request with this key is running.", "idempotency_key_in_use", 409);
    if (earlier && earlier.expiresAt > Date.now()) {
      if (earlier.request === request) return { ...earlier.reply, isReplay: true };
      return stripeError(400, "idempotency_error", "This key was first used with other parameters.");
    }

    const { delay, ...reply } = execute();
    this.keys.set(key, { request, reply, expiresAt: Date.now() + KEY_LIFETIME_MS });
    if (delay !== never) this.keysInUse.add(key);
    await delay?.();
    this.keysInUse.delete(key);
    return reply;
  }

  private async createIntent(call: Call): Promise<Reply> {
    const { params, idempotencyKey } = call;
    const token = params.get("payment_method") ?? params.get("payment_method_data[card][token]") ?? "";
    const source = token.replace(/^(tok|pm_card)_/, "");
    const amount = Number(params.get("amount"));
    const currency = params.get("currency") ?? "";

    if (!isAmount(amount, currency)) return invalid("Invalid amount.", "parameter_invalid_integer");
    if (!CHARGES.test(source) && !Object.hasOwn(DECLINES, source))
      return invalid(`No such token: '${token}'`, "resource_missing");
    if (source === "sim_timeoutLost" && !this.droppedKeys.get(idempotencyKey)) {
      this.droppedKeys.set(idempotencyKey, true);
      return never();
    }

    return this.once(call, () => {
      const decline = DECLINES[source];
      const last_payment_error = decline ? ({ type: "card_error", ...decline } as const) : null;
      return this.charge(
        this.books.open({ amount, currency, metadata: metadataIn(params), last_payment_error }, source),
      );
    });
  }

  private charge(payment: Payment): Execution {
    const { source, intent: unpaid } = payment;
    if (unpaid.last_payment_error) {
      this.webhooks.schedule("payment_intent.payment_failed", unpaid);
      return stripeError(402, "card_error", "Your card was declined.", {
        ...unpaid.last_payment_error,
        payment_intent: unpaid,
      });
    }

    const intent = this.books.capture(payment);
    const charged = { status: 200, body: intent };
    const announce = (delayMs?: number): Delivery =>
      this.webhooks.schedule("payment_intent.succeeded", intent, delayMs);
    if (source === "createDispute")
      this.surprises.plan(intent.id, { disputeIntent: intent.id, dueAt: Date.now() + DISPUTE_OPENS_AFTER_MS });

    switch (source) {
      case "sim_timeoutCharged":
        return { ...charged, delay: never };
      case "sim_errorCharged":
        announce(2_000);
        return stripeError(500, "api_error", "Something went wrong on Stripe's end.");
      case "sim_slow":
        announce(2_050);
        return { ...charged, delay: () => sleep(2_000) };
      case "sim_webhookFirst": {
        const delivery = announce(2_000);
        return { ...charged, delay: () => this.webhooks.deliver(delivery).then(() => this.webhooks.deliver(delivery)) };
      }
      default:
        announce();
        return charged;
    }
  }

  private async createRefund(call: Call): Promise<Reply> {
    const payment = this.paymentIn(call.params);
    if (!payment) return invalid("No such payment.", "resource_missing");
    const amount = Number(call.params.get("amount") ?? payment.intent.amount);
    if (!isAmount(amount, payment.intent.currency)) return invalid("Invalid amount.", "parameter_invalid_integer");

    return this.once(call, () => {
      const left = this.books.balanceOf(payment);
      if (payment.disputes.some(isOpen)) return invalid("This charge is disputed.", "charge_disputed");
      if (amount > left)
        return invalid("That is more than is left.", left > 0 ? "amount_too_large" : "charge_already_refunded");

      const refund = this.books.refund(payment, amount, metadataIn(call.params));
      this.webhooks.schedule("refund.created", refund);
      if (payment.source === "refundFail") {
        this.surprises.plan(refund.id, { returnRefund: refund, dueAt: Date.now() + BANK_RETURNS_AFTER_MS });
      }
      return { status: 200, body: refund };
    });
  }

  private search(query: string): Reply {
    const [, paymentId] = /^metadata\['cuadre_payment_id'\]:'([^']+)'$/.exec(query) ?? [];
    if (!paymentId) return invalid("This query is not understood.", "parameter_invalid_empty");
    const data = this.books.paymentsWith(paymentId).map(({ intent }) => intent);
    return { status: 200, body: { object: "search_result", has_more: false, data } };
  }

  private paymentIn(params: URLSearchParams): Payment | undefined {
    const charge = params.get("charge");
    if (charge) return this.books.payments.all().find(({ intent }) => intent.latest_charge === charge);
    return this.books.payments.get(params.get("payment_intent") ?? "");
  }
}

function isAmount(amount: number, currency: string): boolean {
  return Number.isSafeInteger(amount) && amount > 0 && amount % smallestStep(currency) === 0;
}

function metadataIn(params: URLSearchParams): Record<string, string> {
  return Object.fromEntries(
    [...params].flatMap(([name, value]) => (name.startsWith("metadata[") ? [[name.slice(9, -1), value]] : [])),
  );
}
