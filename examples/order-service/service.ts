import type { CuadreEvent } from "../../sdk/index.ts";
import { type Checkout, type CheckoutResult, cancel, checkout, type NewOrder, place } from "./commands.ts";
import type { ApiAccess } from "./cuadre-api.ts";
import type { Database } from "./database.ts";
import { findOrder } from "./orders.ts";
import { handle } from "./reactions.ts";
import { requestRefunds } from "./refunds.ts";
import { report } from "./reports.ts";
import type { Order } from "./status.ts";

export interface OrderServiceOptions extends ApiAccess {
  /** The service's own, with the tables of `createTables`. */
  db: Database;
  merchantId: string;
}

/** Any method may be repeated after it throws, and may run beside any other. */
export interface OrderService {
  place(order: NewOrder): ReturnType<typeof place>;
  checkout(orderId: string, request: Checkout): Promise<CheckoutResult>;
  cancel(orderId: string): ReturnType<typeof cancel>;
  find(orderId: string): Promise<Order | undefined>;
  /** Never calls Cuadre, so that an outage there sends no event to the dead-letter queue. */
  handle(event: CuadreEvent): Promise<void>;
  requestRefunds(): Promise<number>;
  report(): Promise<number>;
}

export function createOrderService({ db, merchantId, ...api }: OrderServiceOptions): OrderService {
  return {
    place: (order) => place(db, order),
    checkout: (orderId, request) => checkout(db, api, orderId, request),
    cancel: (orderId) => cancel(db, orderId),
    find: (orderId) => findOrder(db, orderId),
    handle: (event) => handle(db, merchantId, event),
    requestRefunds: () => requestRefunds(db, api),
    report: () => report(db, api),
  };
}
