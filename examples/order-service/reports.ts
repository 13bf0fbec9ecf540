import { type ApiAccess, callCuadre } from "./cuadre-api.ts";
import { type Database, select } from "./database.ts";
import type { Order } from "./status.ts";

const REPORTS_PER_CALL = 100;

type Report = Omit<Order, "isShipped"> & { updatedAt: Date };

/** Tells Cuadre of the orders that have changed, oldest first, and returns how many. */
export async function report(db: Database, api: ApiAccess): Promise<number> {
  const reports = await select<Report>(
    db,
    `SELECT id, status, to_json(amount) AS amount, currency, updated_at AS "updatedAt"
       FROM orders WHERE NOT is_reported ORDER BY updated_at, id LIMIT $1`,
    [REPORTS_PER_CALL],
  );

  for (const { id, ...body } of reports) {
    // An order that Cuadre can never take, as in a made-up currency, must not hold up the others.
    const { detail: refusal = null } = await callCuadre(api, {
      method: "PUT",
      path: `/orders/${id}`,
      body,
      refusals: ["invalid_request"],
    });
    // An order that changed meanwhile is still to be reported.
    await db.query("UPDATE orders SET is_reported = true, report_refusal = $3 WHERE id = $1 AND updated_at = $2", [
      id,
      body.updatedAt,
      refusal,
    ]);
  }
  return reports.length;
}
