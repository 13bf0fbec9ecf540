import { describe, expect } from "vitest";
import { ACCOUNTS, test } from "../support/cuadre.ts";
import { ANY, atOnce, gist, MERCHANT_AT, rule, setRules, shopWith } from "../support/risk.ts";

const ANN = { customerId: "ann-1984", customerEmail: "ann@example.com" };
const metadata = { name: "Ann Smith" };
const reason = "Request 17";

async function tablesWith(cuadre, pattern) {
  const tables = await cuadre.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1");
  const found = [];
  for (const { tablename } of tables)
    if (await cuadre.count(`${tablename} t WHERE t::text ~ '${pattern}'`)) found.push(tablename);
  return found;
}

describe.for(ACCOUNTS)("at %s", (account) => {
  test("an erased customer is in no table, answer or event, and the money is whole", async ({ cuadre }) => {
    const watch = rule("watch", { ...ANY, metadata: { name: { notIn: ["x"] } } }, "block", { isShadow: true });
    const shop = await shopWith(
      cuadre,
      account,
      watch,
      rule("friends", { customerId: { in: [ANN.customerId] } }, "allow"),
    );
    const erase = (request) => cuadre.ops.post(`/merchants/${MERCHANT_AT[account]}/erasures`, { reason, ...request });
    const first = { ...ANN, orderId: "first", customerIp: "203.0.113.7", metadata, save: true };
    const { body: paid } = await shop.pay(first, "key");
    const { body: hold } = await shop.buy({ customerEmail: "Ann+shop@example.com", metadata, capture: false });
    await shop.buy({ orderId: "nameless", metadata, source: "tok_chargeDeclined" });
    await shop.post("/payment-methods", { ...ANN, source: "tok_br" });
    await shop.refund(paid, { amount: 100, reason: "Ann Smith moved house" }, "refund");
    await cuadre.settle();

    expect((await erase(ANN)).body).toMatchObject({ code: "customer_in_use", paymentId: hold.id });
    await shop.cancel(hold);
    await cuadre.hearAll();
    expect((await erase(ANN)).body.detail).toContain("rule");
    await setRules(cuadre, [watch], MERCHANT_AT[account]);

    const hashes = await cuadre.sql("SELECT DISTINCT risk_key::text AS key, to_hex(risk_key) AS hex FROM tries");
    const cards = await cuadre.sql(
      `SELECT DISTINCT (card_signals)."cardFingerprint" FROM payments WHERE status = 'CAPTURED'`,
    );
    const personal = ["ann-1984", "Ann Smith", 'last4"+: ?"', ...[...hashes, ...cards].flatMap(Object.values)].join(
      "|",
    );
    expect(await tablesWith(cuadre, personal)).toEqual(
      expect.arrayContaining(["idempotency_keys", "outbox", "rule_sets", "screenings", "tries"]),
    );
    const balances = await cuadre.balances();

    expect((await erase({ ...ANN, orderIds: ["nameless"] })).body).toEqual({ payments: 3, paymentMethods: 2 });
    await cuadre.recoverAfter();
    await cuadre.hearAll();
    expect([await tablesWith(cuadre, personal), await cuadre.count("payment_methods WHERE token IS NOT NULL")]).toEqual(
      [[], 0],
    );
    expect(await cuadre.balances()).toEqual(balances);
    expect((await cuadre.ops.get("/audit?action=customer_erased")).body.data).toMatchObject([
      { evidence: { reason, payments: 3 } },
    ]);
    expect(gist(await shop.refund(paid, { amount: 100, reason: "Ann Smith left" }))).toBe("202 PENDING");
    expect(await tablesWith(cuadre, personal)).toEqual([]);
    expect(await shop.pay(first, "key")).toMatchObject({
      status: 201,
      body: { id: paid.id, amount: paid.amount, customerId: null },
    });
  });
});

test("an erasure that might reach another customer, or miss one, is refused", async ({ cuadre, shop }) => {
  const erase = async (request) => (await cuadre.ops.post("/merchants/shop-1/erasures", { reason, ...request })).body;
  const bobs = await cuadre.captured({ customerId: "bob", customerEmail: ANN.customerEmail, metadata });
  const { body: elsewhere } = await cuadre.otherShop.pay({ ...ANN, metadata });
  await atOnce(1, 21, () => cuadre.captured({ customerEmail: "guest@example.com" }));

  expect([
    await erase(ANN),
    await erase({ orderIds: [bobs.orderId] }),
    await erase({ customerEmail: "guest@example.com" }),
    await erase({ orderIds: [elsewhere.orderId] }),
    await erase({}),
    await erase({ ...ANN, reason: "For ANN-1984" }),
    await erase({ customerId: ANN.customerId }),
  ]).toMatchObject([
    { customerId: "bob" },
    { customerId: "bob" },
    { code: "customer_in_use" },
    { field: "orderIds" },
    { field: "customerId" },
    { field: "reason" },
    { payments: 0 },
  ]);
  expect([await shop.payment(bobs), await cuadre.otherShop.payment(elsewhere)]).toEqual([bobs, elsewhere]);
});
