import {
  advanceSequence,
  type CuadreEvent,
  isPaymentEvent,
  once,
  type Payment,
  type PaymentEvent,
} from "../../sdk/index.ts";
import { type Database, inTransaction, type Queryable, select } from "./database.ts";
import { lockOrder, moveOrder } from "./orders.ts";
import { type Order, statusGiven } from "./status.ts";

const POINTS_PER_ORDER = 100;

const EFFECTS_OF_PAYING: Record<string, (transaction: Queryable, order: Order) => Promise<unknown>> = {
  async ship(transaction, order) {
    await transaction.query("INSERT INTO shipments (order_id) VALUES ($1)", [order.id]);
    await moveOrder(transaction, order, "fulfilled");
  },
  receipt: (transaction, { id }) =>
    transaction.query("INSERT INTO emails (order_id, template) VALUES ($1, 'receipt')", [id]),
  points: (transaction, { id }) =>
    transaction.query("INSERT INTO point_grants (order_id, points) VALUES ($1, $2)", [id, POINTS_PER_ORDER]),
};

/** Each step commits alone. If one throws, the event's next delivery does what is left. */
export async function handle(db: Database, merchantId: string, event: CuadreEvent): Promise<void> {
  if (!isPaymentEvent(event) || event.merchantId !== merchantId) return;
  await inTransaction(db, (transaction) => followPayment(transaction, event));

  for (const [name, effect] of Object.entries(EFFECTS_OF_PAYING)) {
    await inTransaction(db, async (transaction) => {
      const order = await lockOrder(transaction, event.payment.orderId);
      if (order?.status !== "paid" && order?.status !== "fulfilled") return;
      await once(transaction, `${name}:${order.id}`, () => effect(transaction, order));
    });
  }
}

async function followPayment(transaction: Queryable, event: PaymentEvent): Promise<void> {
  const { payment, sequence } = event;
  const order = await lockOrder(transaction, payment.orderId);
  if ((await advanceSequence(transaction, event)) === "stale") return;

  await transaction.query(
    `INSERT INTO payments (id, order_id, sequence, state) VALUES ($1, $2, $3, $4)
     ON CONFLICT (id) DO UPDATE SET sequence = excluded.sequence, state = excluded.state`,
    [payment.id, payment.orderId, sequence, JSON.stringify(payment)],
  );
  if (!order) return;

  const rows = await select<{ state: Payment }>(transaction, "SELECT state FROM payments WHERE order_id = $1", [
    order.id,
  ]);
  const payments = rows.map(({ state }) => state);
  await moveOrder(transaction, order, statusGiven(order, payments));
}
