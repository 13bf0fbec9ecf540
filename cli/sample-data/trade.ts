import type { OrderStatus } from "../../functions/contract/resources.ts";
import type { Calls } from "./calls.ts";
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

export async function sell(calls: Calls, sale: Sale): Promise<Deed> {
  const { merchant, orderId, amount, currency, fate, at } = sale;
  const offsetMs = at - Date.now();
  const { id, paymentId = id } = await calls.asMerchant<{ id: string; paymentId?: string }>(
    merchant,
    "POST",
    "/payments",
    {
      orderId,
      amount,
      currency,
      source: SOURCES[fate] ?? "tok_visa",
      capture: fate !== "held" && fate !== "released",
    },
  );
  await reportOrder(calls, sale, ORDER_STATUSES[fate] ?? "paid", at);
  return { sale, paymentId, offsetMs };
}

/** What follows a sale on the next day, if anything does. */
export async function followUp(calls: Calls, { sale, paymentId }: Deed, at: number): Promise<Deed[]> {
  const deed = { sale, paymentId, offsetMs: at - Date.now() };
  const post = (action: string, body?: object) =>
    calls.asMerchant(sale.merchant, "POST", `/payments/${paymentId}/${action}`, body);

  switch (sale.fate) {
    case "held":
      await post("capture");
      await reportOrder(calls, sale, "fulfilled", at);
      return [deed];
    case "released":
      await post("cancel");
      await reportOrder(calls, sale, "cancelled", at);
      return [deed];
    case "refunded":
      await post("refunds", { reason: "Returned within 14 days" });
      await reportOrder(calls, sale, "refunded", at);
      return [deed];
    case "part refunded":
      await post("refunds", { amount: Math.ceil(sale.amount / 400) * 100, reason: "One item was out of stock" });
      return [deed];
    case "disputed":
      await calls.atPsp(`/payments/${paymentId}/dispute`);
      return [deed];
    default:
      return [];
  }
}

function reportOrder(
  calls: Calls,
  { merchant, orderId, amount, currency }: Sale,
  status: OrderStatus,
  at: number,
): Promise<unknown> {
  return calls.asMerchant(merchant, "PUT", `/orders/${orderId}`, { status, amount, currency, updatedAt: new Date(at) });
}
