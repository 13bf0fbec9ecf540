import type { OrderStatus } from "../../functions/contract/resources.ts";
import type { LocalSettings } from "../../infra/local/home.ts";
import { asMerchant, atPsp } from "../local-calls.ts";
import type { Fate, Sale } from "./plan.ts";

/** Something that was done to a payment just now, and belongs `offsetMs` from now. */
export interface Deed {
  sale: Sale;
  paymentId: string;
  offsetMs: number;
}

const SOURCES: Partial<Record<Fate, string>> = {
  declined: "tok_chargeDeclined",
  "no funds": "tok_chargeDeclinedInsufficientFunds",
};

const ORDER_STATUSES: Partial<Record<Fate, OrderStatus>> = {
  declined: "payment_pending",
  "no funds": "cancelled",
  held: "payment_pending",
  released: "payment_pending",
  "order unpaid": "payment_pending",
  "order cancelled": "cancelled",
};

export async function sell(system: LocalSettings, sale: Sale): Promise<Deed> {
  const { merchant, orderId, amount, currency, fate, at } = sale;
  const offsetMs = at - Date.now();
  const source = SOURCES[fate] ?? "tok_visa";
  const body = { orderId, amount, currency, source, capture: fate !== "held" && fate !== "released" };
  const answer = await asMerchant<{ id: string; paymentId?: string }>(system, "POST /payments", { merchant, body });
  const { id, paymentId = id } = answer.body;
  await reportOrder(system, sale, ORDER_STATUSES[fate] ?? "paid", at);
  return { sale, paymentId, offsetMs };
}

/** What follows a sale on the next day, if anything does. */
export async function followUp(system: LocalSettings, { sale, paymentId }: Deed, at: number): Promise<Deed[]> {
  const deed = { sale, paymentId, offsetMs: at - Date.now() };
  const post = (action: string, body?: object) =>
    asMerchant(system, `POST /payments/${paymentId}/${action}`, { merchant: sale.merchant, body });

  switch (sale.fate) {
    case "held":
      await post("capture");
      await reportOrder(system, sale, "fulfilled", at);
      return [deed];
    case "released":
      await post("cancel");
      await reportOrder(system, sale, "cancelled", at);
      return [deed];
    case "refunded":
      await post("refunds", { reason: "Returned within 14 days" });
      await reportOrder(system, sale, "refunded", at);
      return [deed];
    case "part refunded":
      await post("refunds", { amount: Math.ceil(sale.amount / 400) * 100, reason: "One item was out of stock" });
      return [deed];
    case "disputed":
      await atPsp(system, `/payments/${paymentId}/dispute`);
      return [deed];
    default:
      return [];
  }
}

function reportOrder(system: LocalSettings, sale: Sale, status: OrderStatus, at: number): Promise<unknown> {
  const { merchant, orderId, amount, currency } = sale;
  const body = { status, amount, currency, updatedAt: new Date(at) };
  return asMerchant(system, `PUT /orders/${orderId}`, { merchant, body });
}
