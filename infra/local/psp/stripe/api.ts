import { createHmac } from "node:crypto";
import { Acquirer, isKnownCard } from "../acquirer.ts";
import type { Bank } from "../bank.ts";
import { balanceOf } from "../books.ts";
import { type Call, csvReply, type Dialect, type Reply } from "../dialect.ts";
import type { Tables } from "../journal.ts";
import { type Execution, Keys } from "../keys.ts";
import { isoDecimals } from "../money.ts";
import { type Entry, nowInSeconds, type Order, type Payment } from "../records.ts";
import { lookOf } from "../vault.ts";
import { Webhooks } from "../webhooks.ts";
import { detailsOf, eventsOf, intentOf, newId, refundOf, setupOf, units } from "./objects.ts";
import { payOut, REPORT_TYPE, ReportRuns, stripeReport } from "./reports.ts";

export interface StripeKeys {
  apiKey: string;
  webhookSecret: string;
}

interface Request {
  params: URLSearchParams;
  key: string;
  once(execute: () => Execution): Promise<Reply>;
}

const PREFIXES = { payment: "pi", check: "seti", token: "pm", charge: "ch", refund: "re", dispute: "du", entry: "txn" };

function failure(status: number, type: string, message: string, details: object = {}): Reply {
  return { status, body: { error: { type, message, ...details } } };
}

function invalid(message: string, code: string, status = 400): Reply {
  return failure(status, "invalid_request_error", message, { code });
}

const ok = (body: object): Reply => ({ status: 200, body });
const list = (data: object[], object = "list", has_more = false): Reply => ok({ object, has_more, data });
const MISSING = invalid("There is no such object.", "resource_missing", 404);
const BAD_AMOUNT = invalid("Invalid amount.", "parameter_invalid_integer");
const WRONG_STATE = invalid("The intent's status does not allow this.", "payment_intent_unexpected_state");

/** The part of Stripe's API that Cuadre calls. */
export class Stripe implements Dialect {
  readonly paths = /^\/v1\//;
  readonly unavailable = failure(503, "api_error", "Stripe is unavailable.");
  readonly throttled = failure(429, "invalid_request_error", "Too many requests.", { code: "rate_limit" });
  readonly allowsSecondTry = true;
  readonly retriesRefunds = false;
  readonly acquirer: Acquirer;
  private readonly keys: Keys;
  private readonly reports: ReportRuns;

  constructor(
    tables: Tables,
    private readonly secrets: StripeKeys,
    private readonly ownUrl: () => string,
    private readonly bank: Bank,
  ) {
    const webhooks = new Webhooks(tables, (body) => {
      const time = nowInSeconds();
      return {
        "stripe-signature": `t=${time},v1=${createHmac("sha256", secrets.webhookSecret).update(`${time}.${body}`).digest("hex")}`,
      };
    });
    const habits = { units, newId: (kind: keyof typeof PREFIXES) => newId(PREFIXES[kind]), secondsBetweenChanges: 0 };
    this.acquirer = new Acquirer(tables, habits, webhooks, (news) => eventsOf(news, ownUrl()));
    this.reports = new ReportRuns(tables);
    this.keys = new Keys(tables, {
      lifetimeMs: 24 * 3_600_000,
      inUse: invalid("Another request with this key is running.", "idempotency_key_in_use", 409),
      replay: (first, isSameRequest) =>
        isSameRequest
          ? { ...first, headers: { "idempotent-replayed": "true" } }
          : failure(400, "idempotency_error", "This key was first used with other parameters."),
    });
  }

  returnQuery({ id, state, amount }: Payment): Record<string, string> {
    return {
      [amount ? "payment_intent" : "setup_intent"]: id,
      redirect_status: state === "declined" ? "failed" : "succeeded",
    };
  }

  report(entries: Entry[]): string {
    payOut(this.bank, entries);
    return stripeReport([{ id: newId("po"), entries }]);
  }

  publish(entries: Entry[]): void {
    payOut(this.bank, entries);
    this.reports.publish(entries);
  }

  async answer(call: Call): Promise<Reply> {
    const reply = await this.route(call);
    return { ...reply, headers: { ...reply.headers, "request-id": newId("req") } };
  }

  private async route({ method, url, headers, body }: Call): Promise<Reply> {
    if (headers.authorization !== `Bearer ${this.secrets.apiKey}`)
      return failure(401, "invalid_request_error", "Invalid API key.");
    const params = method === "GET" ? url.searchParams : new URLSearchParams(body);
    const key = String(headers["idempotency-key"] ?? newId("none"));
    const request: Request = {
      params,
      key,
      once: (execute) => this.keys.once(key, `${url.pathname}?${params}`, execute),
    };

    const [id = ""] = /\b(pi|seti|pm|re|file|ctoken)_\w+/.exec(url.pathname) ?? [];
    const route = `${method} ${id ? url.pathname.replace(id, "{id}") : url.pathname}`;
    const payment = this.acquirer.books.payments.get(id);
    switch (route) {
      case "POST /v1/payment_intents":
        return this.createIntent(
          request,
          amountIn(params.get("amount"), params.get("currency")?.toUpperCase() ?? "") || undefined,
        );
      case "POST /v1/setup_intents":
        return this.createIntent(request, 0);
      case "GET /v1/confirmation_tokens/{id}":
        return ok({
          id,
          object: "confirmation_token",
          payment_method_preview: detailsOf({ card: id.replace("ctoken_", "") }),
        });
      case "POST /v1/customers":
        return request.once(() => ok({ id: newId("cus"), object: "customer" }));
      case "POST /v1/payment_methods/{id}/detach":
        return this.detach(id);
      case "GET /v1/payment_intents/search":
        return this.search(params);
      case "GET /v1/payment_intents/{id}":
      case "GET /v1/setup_intents/{id}":
        return payment ? this.show(payment, params) : MISSING;
      case "POST /v1/payment_intents/{id}/capture":
        return payment ? request.once(() => this.capture(payment, params)) : MISSING;
      case "POST /v1/payment_intents/{id}/cancel":
        return payment ? request.once(() => this.cancel(payment)) : MISSING;
      case "POST /v1/refunds":
        return this.createRefund(request);
      case "GET /v1/refunds":
        return this.listRefunds(params);
      case "GET /v1/refunds/{id}": {
        const found = this.acquirer.books.payments.findRefund(id);
        return found ? ok(refundOf(...found)) : MISSING;
      }
      default:
        return this.answerAboutReports(route, id, params);
    }
  }

  private answerAboutReports(route: string, id: string, params: URLSearchParams): Reply {
    switch (route) {
      case `GET /v1/reporting/report_types/${REPORT_TYPE}`:
        return ok(this.reports.availability());
      case "GET /v1/reporting/report_runs":
        return list(this.reports.list());
      case "POST /v1/reporting/report_runs": {
        const run = this.reports.create(params);
        return run ? ok(run) : invalid("The type, the interval or a column is not available.", "parameter_unknown");
      }
      default: {
        const file = route === "GET /v1/files/{id}/contents" && this.reports.file(id);
        return file ? csvReply(file) : MISSING;
      }
    }
  }

  private shown(payment: Payment, params?: URLSearchParams): object {
    return (payment.amount ? intentOf : setupOf)(payment, this.ownUrl(), params?.has("expand[0]"));
  }

  private show(payment: Payment, params?: URLSearchParams): Reply {
    return ok(this.shown(payment, params));
  }

  private detach(token: string): Reply {
    const { stored } = this.acquirer.vault;
    if (!stored.get(token)) return failure(400, "invalid_request_error", "This method is not attached to a customer.");
    stored.delete(token);
    return ok({ id: token, object: "payment_method", customer: null });
  }

  /** With an amount of zero it is a SetupIntent. */
  private async createIntent({ params, key, once }: Request, amount: number | undefined): Promise<Reply> {
    if (amount === undefined) return BAD_AMOUNT;
    const given = (name: string): string | undefined => params.get(name) ?? undefined;
    const token =
      given("payment_method") ?? given("confirmation_token") ?? given("payment_method_data[card][token]") ?? "";
    const currency = (given("currency") ?? "").toUpperCase();
    const card = token.replace(/^(tok|ctoken|pm_card)_/, "");
    const cardOption = (name: string): string | undefined =>
      lookOf({ card }).kind === "card" ? given(`payment_method_options[card][${name}]`) : undefined;
    const order: Order = this.acquirer.vault.redeem(token, {
      ourId: given("metadata[cuadre_payment_id]") ?? given("metadata[cuadre_method_id]"),
      orderId: given("metadata[order_id]"),
      amount,
      currency,
      card,
      isHold: (cardOption("capture_method") ?? given("capture_method")) === "manual",
      authenticates: ["any", "challenge"].includes(cardOption("request_three_d_secure") ?? ""),
      customer: given("customer"),
      isOffSession: ["true", "recurring", "one_off"].includes(given("off_session") ?? ""),
      returnUrl: given("return_url"),
      saves: params.has("customer") && (!amount || params.has("setup_future_usage")),
    });
    if (Number(given("amount")) >= 1e12) return invalid("The amount has more than 12 digits.", "amount_too_large");
    const conflict = conflictOfMethods(params);
    if (conflict) return failure(400, "invalid_request_error", conflict);
    if (!isKnownCard(order)) return invalid(`No such token: '${token}'`, "resource_missing");
    if (order.card === "sim_timeoutLost") await this.keys.dropFirstCall(key);

    const replyTo = (payment: Payment): Reply => {
      const [name, error] = amount
        ? ["payment_intent", intentOf(payment, this.ownUrl()).last_payment_error]
        : ["setup_intent", setupOf(payment, this.ownUrl()).last_setup_error];
      return error
        ? failure(402, "card_error", "Your card was declined.", {
            ...error,
            payment_method: detailsOf(payment),
            [name]: this.shown(payment),
          })
        : this.show(payment, params);
    };
    return once(() =>
      this.acquirer.pay(order, replyTo, failure(500, "api_error", "Something went wrong on Stripe's end.")),
    );
  }

  private capture(payment: Payment, params: URLSearchParams): Reply {
    const amount = params.has("amount_to_capture")
      ? amountIn(params.get("amount_to_capture"), payment.currency)
      : payment.amount;
    if (payment.state !== "held") return WRONG_STATE;
    if (amount > payment.amount) return invalid("That is more than is held.", "amount_too_large");
    return amount ? this.show(this.acquirer.books.capture(payment, amount)) : BAD_AMOUNT;
  }

  private cancel(payment: Payment): Reply {
    return ["challenged", "declined", "held"].includes(payment.state)
      ? this.show(this.acquirer.books.cancel(payment))
      : WRONG_STATE;
  }

  private async createRefund({ params, once }: Request): Promise<Reply> {
    const payment = this.paymentIn(params);
    if (!payment) return invalid("No such payment.", "resource_missing");
    const amount = params.has("amount") ? amountIn(params.get("amount"), payment.currency) : payment.captured;
    if (!amount) return BAD_AMOUNT;

    return once(() => {
      const refund = this.acquirer.refund(payment, amount, params.get("metadata[cuadre_refund_id]") ?? undefined);
      if (refund === "disputed") return invalid("This charge is disputed.", "charge_disputed");
      if (refund !== "too_large") return ok(refundOf(payment, refund));
      return invalid(
        "That is more than is left.",
        balanceOf(payment) > 0 ? "amount_too_large" : "charge_already_refunded",
      );
    });
  }

  /** Newest first, a page at a time. */
  private listRefunds(params: URLSearchParams): Reply {
    const payment = this.paymentIn(params);
    if (!payment) return invalid("No such payment.", "resource_missing");
    const [since, limit] = [Number(params.get("created[gte]")), Math.min(Number(params.get("limit") ?? 10), 100)];
    const refunds = payment.refunds.filter(({ created = payment.changed }) => created >= since).reverse();
    const start = refunds.findIndex(({ id }) => id === params.get("starting_after")) + 1;
    const page = refunds.slice(start, start + limit).map((refund) => refundOf(payment, refund));
    return list(page, "list", start + limit < refunds.length);
  }

  private search(params: URLSearchParams): Reply {
    const [, ourId] = /^metadata\['cuadre_payment_id'\]:'([^']+)'$/.exec(params.get("query") ?? "") ?? [];
    if (!ourId) return invalid("This query is not understood.", "parameter_invalid_empty");
    return list(
      this.acquirer.books.paymentsWith(ourId).map((payment) => this.shown(payment, params)),
      "search_result",
    );
  }

  private paymentIn(params: URLSearchParams): Payment | undefined {
    const { payments } = this.acquirer.books;
    const charge = params.get("charge");
    return charge
      ? payments.all().find(({ chargeId }) => chargeId === charge)
      : payments.get(params.get("payment_intent") ?? "");
  }
}

/** Every confirmation token counts as one from a Payment Element with default settings. These errors have no code. */
function conflictOfMethods(params: URLSearchParams): string | undefined {
  if (!params.has("confirmation_token")) return undefined;
  if (params.has("allowed_payment_method_types[0]")) return "The token was made with automatic payment methods.";
  const mayRedirect = params.get("automatic_payment_methods[allow_redirects]") !== "never";
  return mayRedirect && !params.has("return_url") ? "Some methods redirect, so a return_url is required." : undefined;
}

/** Zero unless Stripe takes it. Of three decimals, the last must be zero. */
function amountIn(text: string | null | undefined, currency: string): number {
  const amount = units.read(Number(text), currency) ?? 0;
  return isoDecimals(currency) === 3 && amount % 10 ? 0 : amount;
}
