import type { DeliveryAttempt, EndpointWithSecret, Resent, WebhookEndpoint } from "../functions/contract/endpoints.ts";
import type { PaymentEvent } from "../functions/contract/events.ts";
import type { Input } from "../functions/contract/merchant-api/index.ts";
import type {
  CheckoutAccount,
  Dispute,
  ExternalReceipts,
  ListedDispute,
  Order,
  Page,
  Payment,
  PaymentMethod,
  Refund,
} from "../functions/contract/resources.ts";
import { type ClientOptions, NoAnswer, send } from "./transport.ts";

export { type ClientOptions, isRefusal, NoAnswer, type Problem, Refusal } from "./transport.ts";
export { BadWebhook, verifyWebhook } from "./webhooks.ts";
export type {
  CheckoutAccount,
  DeliveryAttempt,
  Dispute,
  ExternalReceipts,
  ListedDispute,
  Order,
  Page,
  Payment,
  PaymentEvent,
  PaymentMethod,
  Refund,
  WebhookEndpoint,
};

export interface Keyed {
  /** Yours to choose and to store before the call, so that a retry after your own crash is safe too. */
  idempotencyKey: string;
}

const POLL_MS = 500;
const UNDECIDED = ["CREATED", "PROCESSING", "UNKNOWN"];

type Filter<Name extends "listPayments" | "listRefunds" | "listAllDisputes"> = Omit<Input<Name>, "limit" | "cursor">;

/** The merchant's API. Each method throws a Refusal or a NoAnswer. */
export class Cuadre {
  // Not a property, which a log of the client would show.
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  /** Look at the status: an UNKNOWN or PROCESSING payment may yet go either way. A decline is a Refusal. */
  pay(request: Input<"createPayment">, key: Keyed): Promise<Payment> {
    return this.#post("/payments", request, key);
  }

  capture(paymentId: string, request: Input<"capturePayment">, key: Keyed): Promise<Payment> {
    return this.#post(pathOf(paymentId, "/capture"), request, key);
  }

  cancel(paymentId: string, key: Keyed): Promise<Payment> {
    return this.#post(pathOf(paymentId, "/cancel"), {}, key);
  }

  submitDetails(paymentId: string, request: Input<"submitDetails">, key: Keyed): Promise<Payment> {
    return this.#post(pathOf(paymentId, "/details"), request, key);
  }

  refund(paymentId: string, request: Input<"createRefund">, key: Keyed): Promise<Refund> {
    return this.#post(pathOf(paymentId, "/refunds"), request, key);
  }

  getPayment(paymentId: string): Promise<Payment> {
    return this.#get(pathOf(paymentId));
  }

  /**
   * Reads the payment until it has an outcome, or needs its customer, and no capture or cancel is under way. If the time runs
   * out, it throws a NoAnswer: the payment may still go either way.
   */
  async waitForOutcome(paymentId: string, { timeoutMs = 60_000 } = {}): Promise<Payment> {
    for (const giveUpAt = Date.now() + timeoutMs; ; await pause()) {
      const payment = await this.getPayment(paymentId);
      if (!UNDECIDED.includes(payment.status) && !payment.pendingOperation) return payment;
      if (Date.now() >= giveUpAt) throw new NoAnswer(`The payment is still ${payment.status}.`);
    }
  }

  /** The first is the one to check out with. */
  async pspAccounts(currency?: string): Promise<CheckoutAccount[]> {
    return (await this.#get<Page<CheckoutAccount>>("/psp-accounts", { currency })).data;
  }

  savePaymentMethod(request: Input<"savePaymentMethod">, key: Keyed): Promise<PaymentMethod> {
    return this.#post("/payment-methods", request, key);
  }

  submitMethodDetails(methodId: string, request: Input<"submitMethodDetails">): Promise<PaymentMethod> {
    return this.#post(`/payment-methods/${segment(methodId)}/details`, request, ownKey());
  }

  getPaymentMethod(methodId: string): Promise<PaymentMethod> {
    return this.#get(`/payment-methods/${segment(methodId)}`);
  }

  paymentMethodsOf(customerId: string): AsyncIterable<PaymentMethod> {
    return this.#all("/payment-methods", { customerId });
  }

  removePaymentMethod(methodId: string): Promise<PaymentMethod> {
    return send(this.#options, { method: "DELETE", path: `/payment-methods/${segment(methodId)}` });
  }

  createEndpoint(request: Input<"createEndpoint">, key = ownKey()): Promise<EndpointWithSecret> {
    return this.#post("/webhook-endpoints", request, key);
  }

  endpoints(): AsyncIterable<WebhookEndpoint> {
    return this.#all("/webhook-endpoints");
  }

  updateEndpoint(endpointId: string, changes: Input<"updateEndpoint">): Promise<WebhookEndpoint> {
    return send(this.#options, { method: "PATCH", path: endpointPath(endpointId), body: changes });
  }

  removeEndpoint(endpointId: string): Promise<WebhookEndpoint> {
    return send(this.#options, { method: "DELETE", path: endpointPath(endpointId) });
  }

  rotateSecret(endpointId: string, request: Input<"rotateSecret"> = {}, key = ownKey()): Promise<EndpointWithSecret> {
    return this.#post(endpointPath(endpointId, "/rotate-secret"), request, key);
  }

  deliveriesTo(endpointId: string): AsyncIterable<DeliveryAttempt> {
    return this.#all(endpointPath(endpointId, "/deliveries"));
  }

  resend(endpointId: string, request: Input<"resendDeliveries">): Promise<Resent> {
    return this.#post(endpointPath(endpointId, "/resend"), request, ownKey());
  }

  disputes(filter: Filter<"listAllDisputes"> = {}): AsyncIterable<ListedDispute> {
    return this.#all("/disputes", filter);
  }

  getRefund(refundId: string): Promise<Refund> {
    return this.#get(`/refunds/${segment(refundId)}`);
  }

  payments(filter: Filter<"listPayments"> = {}): AsyncIterable<Payment> {
    return this.#all("/payments", filter);
  }

  refunds(filter: Filter<"listRefunds"> = {}): AsyncIterable<Refund> {
    return this.#all("/refunds", filter);
  }

  disputesOf(paymentId: string): AsyncIterable<Dispute> {
    return this.#all(pathOf(paymentId, "/disputes"));
  }

  eventsOf(paymentId: string): AsyncIterable<PaymentEvent> {
    return this.#all(pathOf(paymentId, "/events"));
  }

  /** An empty page has no cursor: keep your last one, and ask again later. */
  feed(cursor?: string): Promise<Page<PaymentEvent>> {
    return this.#get("/events", { cursor });
  }

  /** Resolves once it has its place, so it misses nothing that happens afterwards. It goes on until you stop reading, or abort. */
  async follow({
    cursor = "now",
    signal,
  }: {
    cursor?: string;
    signal?: AbortSignal;
  } = {}): Promise<AsyncIterable<PaymentEvent>> {
    return this.#eventsAfter(cursor === "now" ? ((await this.feed(cursor)).nextCursor ?? "0") : cursor, signal);
  }

  async *#eventsAfter(first: string, signal: AbortSignal | undefined): AsyncGenerator<PaymentEvent> {
    for (let cursor = first; !signal?.aborted; ) {
      const { data, nextCursor } = await this.feed(cursor);
      yield* data;
      if (nextCursor) cursor = nextCursor;
      else await pause();
    }
  }

  reportOrders(orders: Input<"reportOrders">["orders"]): Promise<{ received: number; stored: number }> {
    return send(this.#options, { method: "PUT", path: "/orders", body: { orders } });
  }

  /** Look at each outcome: one record that cannot be booked does not stop the others. */
  reportExternalRecords(records: Input<"reportExternalRecords">): Promise<ExternalReceipts> {
    return send(this.#options, { method: "PUT", path: "/external-records", body: records });
  }

  /** `id` is that of a reported payment or refund. */
  withdrawExternalRecord(id: string, request: Input<"withdrawExternalRecord">): Promise<Payment> {
    return send(this.#options, { method: "PUT", path: `/external-records/${segment(id)}/withdrawal`, body: request });
  }

  #post<Answer>(path: string, body: object, key?: Keyed): Promise<Answer> {
    return send(this.#options, { method: "POST", path, body, idempotencyKey: key?.idempotencyKey });
  }

  #get<Answer>(path: string, query: object = {}): Promise<Answer> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    return send(this.#options, { method: "GET", path: `${path}?${new URLSearchParams(given)}` });
  }

  async *#all<Item>(path: string, filter: object = {}): AsyncGenerator<Item> {
    let cursor: string | undefined;
    do {
      const page = await this.#get<Page<Item>>(path, { ...filter, cursor });
      yield* page.data;
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
  }
}

function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

/** For a call that moves no money, so that only the client's own retries need to be told apart. */
function ownKey(): Keyed {
  return { idempotencyKey: crypto.randomUUID() };
}

function endpointPath(endpointId: string, rest = ""): string {
  return `/webhook-endpoints/${segment(endpointId)}${rest}`;
}

function pathOf(paymentId: string, rest = ""): string {
  return `/payments/${segment(paymentId)}${rest}`;
}

/** API Gateway undoes escapes before it routes. No id of Cuadre's needs one, so any other is made to name nothing. */
function segment(id: string): string {
  return /^[\w-]+$/.test(id) ? id : "-";
}
