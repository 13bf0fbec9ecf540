import { createHmac } from "node:crypto";
import * as z from "zod";
import { Acquirer, isKnownCard } from "../acquirer.ts";
import type { Bank } from "../bank.ts";
import { challengeUrl } from "../challenge.ts";
import { type Call, csvReply, type Dialect, type Reply } from "../dialect.ts";
import type { Table, Tables } from "../journal.ts";
import { type Execution, Keys } from "../keys.ts";
import { type Entry, nowInSeconds, type Order, type Payment } from "../records.ts";
import { lookOf } from "../vault.ts";
import { Webhooks } from "../webhooks.ts";
import {
  type AdyenKeys,
  amountOf,
  type Item,
  itemsOf,
  methodOf,
  modification,
  newReference,
  notificationOf,
  REFUSALS,
  riskDataOf,
  tokenEventsOf,
  units,
  type WebhookSettings,
  webhookSettings,
} from "./notifications.ts";
import { SettlementDetails } from "./reports.ts";

const amount = z.object({ value: z.int(), currency: z.string().regex(/^[A-Z]{3}$/) });

const paymentRequest = z.object({
  amount,
  reference: z.string().max(80),
  returnUrl: z.url(),
  paymentMethod: z.object({
    type: z.string(),
    storedPaymentMethodId: z.string().optional(),
    encryptedCardNumber: z.string().optional(),
  }),
  merchantOrderReference: z.string().optional(),
  additionalData: z.object({ manualCapture: z.string().optional() }).optional(),
  authenticationData: z.object({ attemptAuthentication: z.string().optional() }).optional(),
  shopperReference: z.string().optional(),
  recurringProcessingModel: z.string().optional(),
  shopperInteraction: z.string().optional(),
  storePaymentMethod: z.boolean().optional(),
});
const detailsRequest = z.object({ details: z.object({ redirectResult: z.string() }) });
const moneyRequest = z.object({ amount, reference: z.string().optional() });

function failure(status: number, errorCode: string, message: string, errorType = "validation"): Reply {
  return { status, body: { status, errorCode, message, errorType, pspReference: newReference() } };
}

const OTHER_METHODS = new Map([
  ["paypal", "sim_wallet"],
  ["sepadirectdebit", "sim_bankDebit"],
]);

const NO_SUCH_PAYMENT = failure(422, "167", "Original pspReference required for this operation");

/** The part of Adyen's Checkout API that Cuadre calls, and its report downloads. */
export class Adyen implements Dialect {
  readonly paths = /^\/(v72|reports)\//;
  readonly unavailable = failure(503, "703", "Required resource temporarily unavailable", "internal");
  readonly throttled = failure(429, "705", "Too many requests", "security");
  readonly allowsSecondTry = false;
  readonly retriesRefunds = true;
  readonly acquirer: Acquirer;
  private readonly keys: Keys;
  private readonly reports: SettlementDetails;
  private readonly published: Table<string>;
  private readonly chosen: Table<WebhookSettings>;

  constructor(
    tables: Tables,
    private readonly secrets: AdyenKeys,
    private readonly ownUrl: () => string,
    bank: Bank,
  ) {
    const habits = { units, newId: newReference, secondsBetweenChanges: 1, challengeSeconds: 12 * 3_600 };
    const signWhole = (body: string): Record<string, string> =>
      body.includes("notificationItems")
        ? {}
        : { hmacsignature: createHmac("sha256", Buffer.from(secrets.hmacKey, "hex")).update(body).digest("base64") };
    this.acquirer = new Acquirer(tables, habits, new Webhooks(tables, signWhole), (news) => [
      ...itemsOf(news, this.settings).map((item) => notificationOf(item, secrets)),
      ...tokenEventsOf(news, secrets.merchantAccount),
    ]);
    this.reports = new SettlementDetails(tables, secrets.merchantAccount, bank);
    this.published = tables("published");
    this.chosen = tables("settings");
    this.keys = new Keys(tables, {
      lifetimeMs: 7 * 86_400_000,
      inUse: failure(422, "704", "Request already processed or in progress"),
      replay: (first) => first,
    });
  }

  get settings(): WebhookSettings {
    return this.chosen.get("webhooks") ?? webhookSettings.parse({});
  }

  set settings(settings: WebhookSettings) {
    this.chosen.set("webhooks", settings);
  }

  returnQuery({ id }: Payment): Record<string, string> {
    return { redirectResult: Buffer.from(id).toString("base64url") };
  }

  report(entries: Entry[]): string {
    return this.reports.write(entries).csv;
  }

  publish(entries: Entry[]): void {
    const { number, csv } = this.reports.write(entries);
    const name = `settlement_detail_report_batch_${number}.csv`;
    const path = `/reports/download/MerchantAccount/${this.secrets.merchantAccount}/${name}`;
    this.published.set(path, csv);
    const blank = { merchantReference: "", amount: { value: 0, currency: "EUR" }, success: true, at: nowInSeconds() };
    this.notify({ ...blank, eventCode: "REPORT_AVAILABLE", pspReference: name, reason: this.ownUrl() + path });
  }

  async answer({ method, url: { pathname, searchParams }, headers, body }: Call): Promise<Reply> {
    const { apiKey, reportsApiKey, merchantAccount } = this.secrets;
    if (headers["x-api-key"] !== (method === "GET" ? reportsApiKey : apiKey))
      return failure(401, "000", "HTTP Status Response - Unauthorized", "security");
    if (method === "DELETE")
      return this.forget(pathname.replace("/v72/storedPaymentMethods/", ""), searchParams.get("shopperReference"));
    const report = method === "GET" && this.published.get(pathname);
    if (method !== "POST") return report ? csvReply(report) : failure(404, "000", "Not found");

    const request = JSON.parse(body);
    const key = String(headers["idempotency-key"] ?? newReference());
    const once = (execute: () => Execution): Promise<Reply> => this.keys.once(key, "", execute);
    if (pathname !== "/v72/payments/details" && request.merchantAccount !== merchantAccount)
      return failure(403, "901", "Invalid Merchant Account", "security");

    try {
      if (pathname === "/v72/payments") return await this.pay(paymentRequest.parse(request), key, once);
      return await once(() => this.follow(pathname, request));
    } catch (error) {
      if (!(error instanceof z.ZodError)) throw error;
      return failure(422, "702", `Structure of the request is not valid: ${error.issues[0]?.path.join(".")}`);
    }
  }

  private forget(token: string, customer: string | null): Reply {
    const { stored } = this.acquirer.vault;
    if (stored.get(token)?.customer !== customer) return failure(422, "800", "Contract not found");
    stored.delete(token);
    return { status: 204, body: "" };
  }

  private async pay(
    request: z.output<typeof paymentRequest>,
    key: string,
    once: (execute: () => Execution) => Promise<Reply>,
  ): Promise<Reply> {
    const { type, storedPaymentMethodId, encryptedCardNumber = "" } = request.paymentMethod;
    const { value, currency } = request.amount;
    const order: Order = this.acquirer.vault.redeem(storedPaymentMethodId ?? "", {
      ourId: request.reference,
      orderId: request.merchantOrderReference,
      amount: units.read(value, currency) ?? 0,
      currency,
      // What a component has encrypted cannot be read here, so it is a good card.
      card: (
        storedPaymentMethodId ??
        (encryptedCardNumber.startsWith("tok_") ? encryptedCardNumber : (OTHER_METHODS.get(type) ?? "visa"))
      ).replace("tok_", ""),
      isHold: request.additionalData?.manualCapture === "true",
      authenticates: request.authenticationData?.attemptAuthentication === "always",
      customer: request.shopperReference,
      isOffSession: request.shopperInteraction === "ContAuth" && request.recurringProcessingModel !== "CardOnFile",
      returnUrl: request.returnUrl,
      saves: Boolean(request.storePaymentMethod && request.shopperReference),
    });
    if (order.saves && !request.recurringProcessingModel)
      return failure(422, "217", "Field 'recurringProcessingModel' is missing");
    if (!order.amount && !(value === 0 && order.saves)) return failure(422, "137", "Invalid amount specified");
    if (!isKnownCard(order)) return failure(422, "800", "Contract not found");
    if (order.card === "sim_unsupported")
      return failure(500, "905_1", "Could not find an acquirer account for this card brand", "configuration");
    if (order.card === "sim_timeoutLost") await this.keys.dropFirstCall(key);
    return once(() =>
      this.acquirer.pay(order, (payment) => this.resultOf(payment), failure(500, "903", "Internal error", "internal")),
    );
  }

  private resultOf(payment: Payment): Reply {
    const { id: pspReference, ourId: merchantReference, state, decline } = payment;
    const [named, look] = [{ pspReference, merchantReference }, lookOf(payment)];
    if (state === "challenged") {
      const action = {
        type: "redirect",
        method: "GET",
        paymentMethodType: look.kind === "card" ? "scheme" : methodOf(payment),
        url: challengeUrl(this.ownUrl(), payment),
      };
      return { status: 200, body: { resultCode: "RedirectShopper", action } };
    }
    if (state === "pending") return { status: 200, body: { ...named, resultCode: "Received" } };
    if (state === "abandoned") return failure(422, "15_017", "The authentication began more than 12 hours ago");
    if (state === "cancelled") return { status: 200, body: { ...named, resultCode: "Cancelled" } };
    if (decline && !payment.captures)
      return {
        status: 200,
        body: {
          ...named,
          resultCode: "Refused",
          ...REFUSALS[decline],
          additionalData: riskDataOf(payment, this.settings),
        },
      };

    const paymentMethod =
      look.kind === "card" ? { type: "scheme", brand: methodOf(payment) } : { type: methodOf(payment) };
    const card = look.kind === "card" && { cardSummary: look.last4, expiryDate: `${look.expMonth}/${look.expYear}` };
    // As for an account that has not asked for this additional data, so that only the webhooks have it.
    const additionalData =
      payment.card === "sim_lateToken"
        ? undefined
        : { ...card, ...riskDataOf(payment, this.settings), "tokenization.storedPaymentMethodId": payment.token };
    return {
      status: 200,
      body: {
        ...named,
        resultCode: "Authorised",
        amount: amountOf(payment, payment.amount),
        paymentMethod,
        additionalData,
      },
    };
  }

  private follow(path: string, request: { paymentReference?: string }): Reply {
    const { books } = this.acquirer;
    if (path === "/v72/payments/details") {
      const payment = books.payments.get(
        Buffer.from(detailsRequest.parse(request).details.redirectResult, "base64url").toString(),
      );
      return payment ? this.resultOf(payment) : failure(422, "14_002", "The provided details could not be read");
    }
    if (path === "/v72/cancels") {
      const [payment] = books.paymentsWith(request.paymentReference ?? "");
      return payment
        ? this.received({ paymentReference: payment.ourId, pspReference: this.cancelByOurReference(payment) })
        : NO_SUCH_PAYMENT;
    }

    const [, id = "", action] = /^\/v72\/payments\/(\w+)\/(captures|cancels|refunds)$/.exec(path) ?? [];
    const payment = books.payments.get(id);
    if (!payment) return NO_SUCH_PAYMENT;
    if (action === "cancels")
      return this.received({ paymentPspReference: id, pspReference: this.cancel(payment, "CANCELLATION") });

    const asked = moneyRequest.parse(request);
    const amount = asked.amount.currency === payment.currency && units.read(asked.amount.value, payment.currency);
    if (!amount) return failure(422, "137", "Invalid amount specified");
    const pspReference =
      action === "captures" ? this.capture(payment, amount) : this.refund(payment, amount, asked.reference);
    return this.received({ ...asked, paymentPspReference: id, pspReference });
  }

  /** A modification is always received. Only its webhook says whether it was made. */
  private received(members: object): Reply {
    return { status: 201, body: { merchantAccount: this.secrets.merchantAccount, status: "received", ...members } };
  }

  private capture(payment: Payment, amount: number): string {
    if (payment.state === "held" && amount <= payment.amount)
      return this.acquirer.books.capture(payment, amount).chargeId;
    return this.refuse(modification("CAPTURE", payment, amount), "Insufficient balance on payment");
  }

  /** Until it is authorised or refused, an attempt is only an offer, which this does not find. */
  private cancelByOurReference(payment: Payment): string {
    const isFound = !["challenged", "abandoned"].includes(payment.state) && nowInSeconds() < payment.created + 86_400;
    if (isFound) return this.cancel(payment, "TECHNICAL_CANCEL");
    return this.refuse(
      { ...modification("TECHNICAL_CANCEL", payment, 0), originalReference: undefined },
      "No payment found",
    );
  }

  private cancel(payment: Payment, eventCode: string): string {
    if (payment.state !== "held")
      return this.refuse(modification(eventCode, payment, payment.amount), "No balance to cancel");
    this.acquirer.books.cancel(payment);
    return newReference();
  }

  private refund(payment: Payment, amount: number, ourId = ""): string {
    const refund = this.acquirer.refund(payment, amount, ourId || undefined);
    if (typeof refund === "object") return refund.id;
    const reason =
      refund === "disputed"
        ? "Already partially disputed, new requested refund amount too high"
        : "Requested refund amount too high";
    return this.refuse({ ...modification("REFUND", payment, amount), merchantReference: ourId }, reason);
  }

  private refuse(item: Item, reason: string): string {
    this.notify({ ...item, success: false, reason });
    return item.pspReference;
  }

  private notify(item: Item): void {
    this.acquirer.webhooks.schedule(notificationOf(item, this.secrets));
  }
}
