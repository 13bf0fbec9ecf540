import { createHmac, randomBytes } from "node:crypto";

/** Each payment of the stub's is by a card of its own. */
export function chargeOf(intentId) {
  const card = { brand: "visa", last4: "4242", exp_month: 12, exp_year: 2034, country: "ES", funding: "credit" };
  return {
    id: intentId.replace("pi_", "ch_"),
    outcome: { risk_level: "normal" },
    payment_method_details: { type: "card", card: { ...card, fingerprint: intentId.slice(-16) } },
  };
}

/** The two that the endpoint of docs/psps.md gets when a payment of the stub's succeeds. */
export function webhooksOf({ id, pspReference, amount }, secret) {
  const [charge, both] = [chargeOf(pspReference), { currency: "eur", metadata: { cuadre_payment_id: id } }];
  const intent = { id: pspReference, latest_charge: charge.id, status: "succeeded", amount_received: amount };
  return [
    signed("charge.succeeded", { ...charge, ...both, payment_intent: pspReference, captured: true, amount }, secret),
    signed("payment_intent.succeeded", { ...intent, ...both }, secret),
  ];
}

function signed(type, object, secret) {
  const [id, created] = [`evt_${randomBytes(12).toString("hex")}`, Math.floor(Date.now() / 1000)];
  const body = JSON.stringify({ id, type, created, data: { object } });
  const signature = createHmac("sha256", secret).update(`${created}.${body}`).digest("hex");
  return { headers: { "stripe-signature": `t=${created},v1=${signature}` }, body };
}
