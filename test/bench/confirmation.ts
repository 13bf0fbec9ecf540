import { createHmac, randomBytes } from "node:crypto";

/** Stripe's signed webhook that a payment of the stub's has succeeded. */
export function confirmationOf({ id, pspReference, amount }, secret) {
  const object = {
    ...{ id: pspReference, latest_charge: pspReference.replace("pi_", "ch_"), status: "succeeded" },
    ...{ amount_received: amount, currency: "eur", metadata: { cuadre_payment_id: id } },
  };
  const [eventId, created] = [`evt_${randomBytes(12).toString("hex")}`, Math.floor(Date.now() / 1000)];
  const body = JSON.stringify({ id: eventId, type: "payment_intent.succeeded", created, data: { object } });
  const signature = createHmac("sha256", secret).update(`${created}.${body}`).digest("hex");
  return { headers: { "stripe-signature": `t=${created},v1=${signature}` }, body };
}
