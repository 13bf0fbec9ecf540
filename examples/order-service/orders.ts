import { type Queryable, select } from "./database.ts";
import type { Order, OrderStatus } from "./status.ts";

export async function findOrder(db: Queryable, id: string): Promise<Order | undefined> {
  const [order] = await select<Order>(
    db,
    `SELECT id, to_json(amount) AS amount, currency, status,
            EXISTS (SELECT FROM shipments WHERE order_id = orders.id) AS "isShipped"
       FROM orders WHERE id = $1`,
    [id],
  );
  return order;
}

/** Every change to an order starts here. */
export async function lockOrder(transaction: Queryable, id: string): Promise<Order | undefined> {
  const locked = await select(transaction, "SELECT FROM orders WHERE id = $1 FOR NO KEY UPDATE", [id]);
  // Read apart, to see a shipment that committed while we waited.
  return locked.length > 0 ? findOrder(transaction, id) : undefined;
}

/** The change and the duty to report it are one write. Its time always advances, as Cuadre keeps the latest report. */
export async function moveOrder(transaction: Queryable, { id }: Order, status: OrderStatus): Promise<void> {
  await transaction.query(
    `UPDATE orders SET status = $2, updated_at = greatest(now(), updated_at + interval '1 ms'), is_reported = false
      WHERE id = $1 AND status <> $2`,
    [id, status],
  );
}
