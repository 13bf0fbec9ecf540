import { randomUUID } from "node:crypto";

export const MERCHANT_AT = { stripe: "shop-1", adyen: "shop-3" };

export const rule = (name, when, then, more) => ({ name, when, then, ...more });

export const ANY = { amount: { atLeast: 1 } };
export const REVIEW_ALL = rule("all", ANY, "review");

export async function setRules(cuadre, rules, merchantId = "shop-1", more = {}) {
  const { status, body } = await cuadre.ops.put(`/merchants/${merchantId}/risk-rules`, { rules, ...more });
  if (status !== 200) throw new Error(body.detail);
  return body;
}

/** Sets the rules of the account's merchant, has Adyen tell of cards, and returns a way to pay for new orders. */
export async function shopWith(cuadre, account, ...rules) {
  cuadre.simulator.accounts.adyen.settings = { riskData: true };
  await setRules(cuadre, rules, MERCHANT_AT[account]);
  const shop = cuadre.shopAt(account);
  return { ...shop, buy: (changes, key) => shop.pay({ orderId: randomUUID(), ...changes }, key) };
}

/** Such as "402 blocked" or "201 CAPTURED". */
export const gist = ({ status, body }) => `${status} ${body.declineCode ?? body.code ?? body.status}`;

export async function screenings(cuadre, { id, paymentId = id }) {
  return (await cuadre.ops.get(`/payments/${paymentId}`)).body.timeline.filter(({ kind }) => kind === "screening");
}

export const decide = (ops, { id }, decision) =>
  ops.post(`/payments/${id}/${decision}`, { reason: "Called the customer" });

/** Each call's result, with this many under way at once. */
export async function atOnce(callers, times, call) {
  const results = [];
  let next = 0;
  async function work() {
    while (next < times) results.push(await call(next++));
  }
  await Promise.all(Array.from({ length: callers }, work));
  return results;
}

export function tally(items) {
  return items.reduce((counts, item) => Object.assign(counts, { [item]: (counts[item] ?? 0) + 1 }), {});
}
