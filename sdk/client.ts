import type { PaymentEvent } from "../functions/contract/events.ts";
import type { Input } from "../functions/contract/merchant-api/index.ts";
import type { Dispute, ExternalReceipts, Order, Page, Payment, Refund } from "../functions/contract/resources.ts";
import { type ClientOptions, send } from "./transport.ts";

export { type ClientOptions, NoAnswer, type Problem, Refusal } from "./transport.ts";
export type { Dispute, ExternalReceipts, Order, Page, Payment, PaymentEvent, Refund };

export interface Keyed {
  /** Yours to choose and to store before the call, so that a retry after your own crash is safe too. */
  idempotencyKey: string;
}

type Filter<Name extends "listPayments" | "listRefunds"> = Omit<Input<Name>, "limit" | "cursor">;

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

function pathOf(paymentId: string, rest = ""): string {
  return `/payments/${segment(paymentId)}${rest}`;
}

/** API Gateway undoes escapes before it routes. No id of Cuadre's needs one, so any other is made to name nothing. */
function segment(id: string): string {
  return /^[\w-]+$/.test(id) ? id : "-";
}
