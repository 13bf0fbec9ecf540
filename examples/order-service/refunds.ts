import { type ApiAccess, callCuadre } from "./cuadre-api.ts";
import { type Database, select } from "./database.ts";

const REFUNDS_PER_CALL = 100;

/**
 * Asks Cuadre to return what is held for cancelled orders, and returns how many payments it asked about. A refusal, as
 * during a dispute, stands until the payment's next event.
 */
export async function requestRefunds(db: Database, api: ApiAccess): Promise<number> {
  const owed = await select<{ id: string; sequence: number }>(
    db,
    `SELECT payments.id, sequence FROM payments JOIN orders ON orders.id = order_id
      WHERE status = 'cancelled' AND refund_asked_at_sequence < sequence
        AND (state->>'capturedAmount')::bigint > (state->>'refundedAmount')::bigint
      ORDER BY updated_at, order_id, state->>'part' LIMIT $1`,
    [REFUNDS_PER_CALL],
  );

  for (const { id, sequence } of owed) {
    // The key and the body never vary, so there is one refund however often we ask. With no amount, it is for the rest.
    await callCuadre(api, {
      method: "POST",
      path: `/payments/${id}/refunds`,
      body: { reason: "The order was cancelled." },
      idempotencyKey: `refund-cancelled-order:${id}`,
      refusals: ["payment_not_refundable", "refund_exceeds_remaining"],
    });
    await db.query("UPDATE payments SET refund_asked_at_sequence = $2 WHERE id = $1", [id, sequence]);
  }
  return owed.length;
}
