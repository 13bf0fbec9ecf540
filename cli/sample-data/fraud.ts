import type { RiskRule } from "../../functions/contract/rules.ts";
import type { LocalSettings } from "../../infra/local/home.ts";
import { ask } from "../client.ts";
import { asMerchant } from "../local-calls.ts";

const BOT_TRIES = 30;

const rule = (name: string, when: RiskRule["when"], then: RiskRule["then"], isShadow?: true): RiskRule => ({
  name,
  when,
  then,
  isShadow,
});

const RULES = [
  rule("Large order", { amount: { atLeast: 100_000 }, currency: { in: ["EUR"] } }, "review"),
  rule(
    "Prepaid card, large order",
    { amount: { atLeast: 30_000 }, currency: { in: ["EUR"] }, cardFunding: { in: ["prepaid"] } },
    "review",
  ),
  rule("Many orders in an hour", { paymentsByCustomer: { atLeast: 2, minutes: 60 } }, "authenticate", true),
];

const ORDERS: [customerId: string, amount: number, source: string][] = [
  ["customer-311", 8_900, "tok_mastercard"],
  ["customer-311", 12_400, "tok_mastercard"],
  ["customer-311", 149_900, "tok_mastercard"],
  ["customer-782", 45_000, "tok_chargeDeclined"],
  ["customer-782", 45_000, "tok_mastercard_prepaid"],
  ["customer-905", 239_000, "tok_br"],
  ["customer-126", 310_000, "tok_riskLevelElevated"],
];

/** Just now, at the first shop: a bot that tries stolen cards, and some orders that its rules hold for review. */
export async function addFraud(system: LocalSettings): Promise<void> {
  const [merchant] = system.merchants;
  if (!merchant) return;
  let orders = 50_000;
  const pay = (order: object) =>
    asMerchant<{ id: string }>(system, "POST /payments", {
      merchant,
      body: { orderId: `WEB-${++orders}`, currency: "EUR", ...order },
    });

  for (let tries = 0; tries < BOT_TRIES; tries++) {
    await pay({
      amount: 100,
      source: "tok_chargeDeclined",
      customerIp: "203.0.113.66",
      customerEmail: `buyer${tries}@example.com`,
    });
  }

  await ask(system, "putRiskRules", { rules: RULES }, merchant.id);
  let lastId = "";
  for (const [customerId, amount, source] of ORDERS) lastId = (await pay({ customerId, amount, source })).body.id;
  await ask(
    system,
    "rejectPayment",
    { reason: "The PSP rates it as risky, and the customer cannot be reached." },
    lastId,
  );
}
