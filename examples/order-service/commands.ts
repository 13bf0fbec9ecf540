import { type ApiAccess, callCuadre } from "./cuadre-api.ts";
import { type Database, inTransaction, select } from "./database.ts";
import { lockOrder, moveOrder } from "./orders.ts";
import type { Order } from "./status.ts";

export type NewOrder = Pick<Order, "id" | "amount" | "currency">;

export interface Checkout {
  source: string;
  /** The same for a retry, and new after a decline. */
  idempotencyKey: string;
  /** Without it, the whole order is paid. */
  part?: { name: string; amount: number };
}

export interface CheckoutResult {
  outcome: "submitted" | "declined" | "already_has_payment" | "not_payable";
  paymentId?: string;
}

export async function place(db: Database, { id, amount, currency }: NewOrder): Promise<"placed" | "already_exists"> {
  const placed = await select(
    db,
    "INSERT INTO orders (id, amount, currency) VALUES ($1, $2, upper($3)) ON CONFLICT DO NOTHING RETURNING id",
    [id, amount, currency],
  );
  return placed.length > 0 ? "placed" : "already_exists";
}

/** The answer is for the customer. It can be lost, so only events make an order paid. */
export async function checkout(
  db: Database,
  api: ApiAccess,
  orderId: string,
  { source, idempotencyKey, part }: Checkout,
): Promise<CheckoutResult> {
  const order = await inTransaction(db, async (transaction) => {
    const order = await lockOrder(transaction, orderId);
    if (order?.status !== "created" && order?.status !== "payment_pending") return undefined;
    await moveOrder(transaction, order, "payment_pending");
    return order;
  });
  if (!order) return { outcome: "not_payable" };

  const { id, code, paymentId } = await callCuadre(api, {
    method: "POST",
    path: "/payments",
    body: { orderId, part: part?.name, amount: part?.amount ?? order.amount, currency: order.currency, source },
    idempotencyKey,
    refusals: ["payment_declined", "order_already_has_payment"],
  });
  if (!code) return { outcome: "submitted", paymentId: id };
  return { outcome: code === "payment_declined" ? "declined" : "already_has_payment", paymentId };
}

/** It does not wait for a payment that is under way: whatever is charged, now or later, is refunded. */
export function cancel(db: Database, orderId: string): Promise<"cancelled" | "already_shipped" | "not_found"> {
  return inTransaction(db, async (transaction) => {
    const order = await lockOrder(transaction, orderId);
    if (!order) return "not_found";
    if (order.isShipped) return "already_shipped";
    await moveOrder(transaction, order, "cancelled");
    return "cancelled";
  });
}
