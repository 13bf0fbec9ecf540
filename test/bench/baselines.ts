import { hash, randomBytes, randomUUID } from "node:crypto";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { v7 as uuid } from "uuid";
import { newOrder } from "./rig.ts";

const MERCHANT = "merchant-0";

function instantPsp() {
  const name = randomBytes(12).toString("hex");
  return { id: `pi_${name}`, latest_charge: `ch_${name}` };
}

/** One plain HTTP call, on a connection that is kept. */
export function plainPsp(url) {
  return ({ amount, currency, source }, key) =>
    new Promise((resolve, reject) => {
      request(`${url}/v1/payment_intents`, { method: "POST", headers: { "idempotency-key": key } }, (response) =>
        resolve(json(response)),
      )
        .on("error", reject)
        .end(String(new URLSearchParams({ amount, currency, source })));
    });
}

/** Our two SQL calls, and nothing else but `charge` between them. */
export async function payBare(db, charge = instantPsp, riskKeys = undefined) {
  const [order, id, key] = [newOrder(), uuid(), randomUUID()];
  const { orderId, amount, currency, source } = order;
  const values = [
    ...[id, MERCHANT, "stripe", key, hash("sha256", orderId, "buffer"), 15_000],
    ...[orderId, "", amount, currency, false, { source, capture: true, offSession: false }, {}],
    ...(riskKeys ? [riskKeys] : []),
  ];
  await db.query(`SELECT * FROM release.claim_payment(${values.map((_, place) => `$${place + 1}`)})`, values);
  const { id: pspReference, latest_charge: chargeReference } = await charge(order, id);
  const outcome = { kind: "succeeded", pspReference, chargeReference, amount, currency };
  const [answer] = await db.query("SELECT * FROM release.finish_payment_request($1, $2, $3)", [id, key, outcome]);
  if (answer.outcome !== "accepted") throw new Error(`A payment was ${answer.outcome}`);
}

/** Five commits, each a single statement, which is the quickest way to write them. */
export async function payByTheBook(db) {
  const [{ orderId, amount, currency }, id, key] = [newOrder(), uuid(), randomUUID()];
  await db.query(
    "INSERT INTO textbook.keys (merchant_id, key, request_hash, status) VALUES ($1, $2, $3, 'IN_PROGRESS') ON CONFLICT DO NOTHING",
    [MERCHANT, key, hash("sha256", orderId, "buffer")],
  );
  await db.query(
    "INSERT INTO textbook.payments (id, merchant_id, order_id, amount, currency, status) VALUES ($1, $2, $3, $4, $5, 'CREATED')",
    [id, MERCHANT, orderId, amount, currency],
  );
  await db.query(
    "UPDATE textbook.payments SET status = 'PROCESSING', updated_at = now() WHERE id = $1 AND status = 'CREATED'",
    [id],
  );
  const [{ body }] = await db.query(
    `WITH captured AS (
       UPDATE textbook.payments SET status = 'CAPTURED', psp_reference = $2, updated_at = now()
        WHERE id = $1 AND status = 'PROCESSING' RETURNING *)
     INSERT INTO textbook.outbox (payment_id, type, body) SELECT id, 'PaymentCaptured', to_json(captured) FROM captured
     RETURNING body::text`,
    [id, instantPsp().id],
  );
  await db.query("UPDATE textbook.keys SET status = 'COMPLETED', response = $3 WHERE merchant_id = $1 AND key = $2", [
    MERCHANT,
    key,
    body,
  ]);
}
