import { describe, expect } from "vitest";
import { ACCOUNTS, CHARGE, CHARGE_AT, test } from "../support/cuadre.ts";
import { ANY, atOnce, gist, rule, screenings, setRules, shopWith, tally } from "../support/risk.ts";

const DECLINED = { source: "tok_chargeDeclined" };
const CHALLENGED = { source: "tok_threeDSecure2Required", returnUrl: "https://shop.example/back" };
const customerIp = "203.0.113.7";

async function decline(shop, times, changesOf) {
  const answers = [];
  for (let n = 0; n < times; n++) answers.push(await shop.pay({ ...DECLINED, orderId: `bad-${n}`, ...changesOf(n) }));
  return answers;
}

describe.for(ACCOUNTS)("at %s", (account) => {
  test("of 150 cards on one order, and 150 from one address, 50 at a time, the PSP sees only the first few", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    await cuadre.setFaults({ latencyMs: 30 });
    const sent = () => cuadre.psp.callsTo(CHARGE_AT[account]).length;

    // While one is at the PSP, the others find the order taken.
    await atOnce(50, 150, () => shop.pay(DECLINED));
    expect(gist((await decline(shop, 6, () => ({ orderId: "ORD-1" }))).at(-1))).toBe("402 blocked");
    expect(sent()).toBe(5);

    const answers = await atOnce(50, 150, (n) => shop.pay({ ...DECLINED, orderId: `order-${n}`, customerIp }));
    expect([tally(answers.map(gist)), sent()]).toEqual([{ "402 card_declined": 8, "402 blocked": 142 }, 13]);
  });

  test("customers behind one address, of whom one in ten is declined, are never blocked, nor by a bot among them", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    await cuadre.setFaults({ latencyMs: 30 });
    const answers = await atOnce(50, 120, (n) =>
      shop.pay({ ...(n % 10 === 0 && DECLINED), orderId: `order-${n}`, customerIp }),
    );
    expect(tally(answers.map(gist))).toEqual({ "201 CAPTURED": 108, "402 card_declined": 12 });

    await decline(shop, 12, () => ({ customerIp }));
    expect(gist(await shop.pay({ customerIp }))).toBe("201 CAPTURED");
  });

  test("a bot earns no more tries by saving a good card, by leaving payments open, or by a list that is half good", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    const bot = { customerId: "bot", customerIp };
    await atOnce(1, 21, () => shop.post("/payment-methods", { ...bot, source: "tok_visa" }));
    await atOnce(1, 21, (n) => shop.pay({ ...bot, ...CHALLENGED, orderId: `open-${n}` }));
    expect(tally((await decline(shop, 8, () => bot)).map(gist))).toEqual({ "402 card_declined": 6, "402 blocked": 2 });

    const list = await atOnce(1, 40, (n) =>
      shop.pay({ ...(n % 2 && DECLINED), orderId: `list-${n}`, customerIp: "203.0.113.8" }),
    );
    expect(tally(list.map(gist))).toEqual({ "201 CAPTURED": 15, "402 card_declined": 15, "402 blocked": 10 });
  });

  test("an address is blocked neither while its customers authenticate, nor for two unlucky ones", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    await decline(shop, 8, (n) => ({ customerIp, customerId: `unlucky-${n % 2}` }));
    const answers = await atOnce(1, 50, (n) =>
      shop.pay({ ...(n % 5 ? CHALLENGED : DECLINED), orderId: `order-${n}`, customerId: `c-${n}`, customerIp }),
    );
    expect(tally(answers.map(gist))).toEqual({ "201 REQUIRES_ACTION": 40, "402 card_declined": 10 });
  });

  test("cards that a rule refuses count as declines, and a source that is no card does not", async ({ cuadre }) => {
    const shop = await shopWith(cuadre, account, rule("abroad", { cardCountry: { in: ["BR"] } }, "block"));
    await atOnce(1, 6, () => shop.buy({ source: "tok_nonsense", customerId: "ann" }));
    const before = cuadre.psp.callsTo(CHARGE_AT[account]).length;
    await atOnce(1, 8, () => shop.buy({ source: "tok_br", customerId: "ann" }));
    expect(cuadre.psp.callsTo(CHARGE_AT[account]).length - before).toBe(5);
  });

  test("a renewal run's declines block neither the run nor the customer who comes to pay", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const who = { customerId: "ann", customerEmail: "ann@example.com", customerIp };
    const { paymentMethod } = await cuadre.captured({ ...who, source: "tok_sim_declinesLater", save: true }, account);

    const answers = await decline(shop, 10, () => ({
      ...who,
      orderId: "renewal",
      source: paymentMethod.id,
      offSession: true,
    }));
    expect(tally(answers.map(gist))).toEqual({ "402 insufficient_funds": 10 });
    expect(gist(await shop.pay({ ...who, orderId: "renewal" }))).toBe("201 CAPTURED");
  });

  test("cards that are only saved count, and are stopped too", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const save = (n) => shop.post("/payment-methods", { ...DECLINED, customerId: `bot-${n}`, customerIp });

    expect(tally((await atOnce(12, 12, save)).map(gist))).toEqual({ "402 card_declined": 8, "402 blocked": 4 });
    expect(gist(await shop.pay({ customerIp }))).toBe("402 blocked");
  });
});

test.for([
  ["customer", 5, () => ({ customerId: "ann" })],
  ["email", 5, (n) => ({ customerEmail: n % 2 ? `Ann+${n}@Example.com ` : "ann@example.com" })],
  ["ip", 8, (n) => ({ customerIp: `2001:db8:0:1::${n + 1}` })],
  ["ip", 8, (n) => ({ customerIp: n % 2 ? customerIp : `::ffff:${customerIp}` })],
])(
  "declines under one %s block it for half an hour, however it is spelled, and for one merchant",
  async ([name, allowed, who], { cuadre, shop }) => {
    const answers = await decline(shop, allowed + 1, who);
    expect(answers.map(gist)).toEqual([...Array(allowed).fill("402 card_declined"), "402 blocked"]);
    expect(answers.at(-1).text).not.toContain("cardTesting");
    expect(await screenings(cuadre, answers.at(-1).body)).toMatchObject([
      { version: 0, hits: [{ rule: `cardTesting.${name}` }] },
    ]);
    expect(gist(await cuadre.otherShop.pay(who(0)))).toBe("201 CAPTURED");

    await cuadre.passTime("29 minutes");
    expect(gist(await shop.pay(who(0)))).toBe("402 blocked");
    await cuadre.passTime("1 minute");
    expect(gist(await shop.pay(who(0)))).toBe("201 CAPTURED");
  },
);

test("a bot at one address is stopped though its e-mail has no limit, or it leaves nameless challenges open", async ({
  cuadre,
  shop,
}) => {
  await setRules(cuadre, [], "shop-1", { cardTesting: { email: null } });
  await atOnce(1, 10, (n) => shop.pay({ ...CHALLENGED, orderId: `open-${n}`, customerIp }));
  const answers = await decline(shop, 13, () => ({ customerIp, customerEmail: "guest@example.com" }));
  expect(tally(answers.map(gist))).toEqual({ "402 card_declined": 11, "402 blocked": 2 });
});

test("a block has its event and its replay, and an order that is paid says so instead", async ({ cuadre, shop }) => {
  await shop.pay({ orderId: "paid" });
  await decline(shop, 5, () => ({ customerId: "ann" }));
  const [first, again] = [await shop.pay({ customerId: "ann" }, "key"), await shop.pay({ customerId: "ann" }, "key")];

  expect([gist(first), again.text, first.headers["idempotent-replayed"], again.headers["idempotent-replayed"]]).toEqual(
    ["402 blocked", first.text, undefined, "true"],
  );
  expect(await shop.eventTypes({ id: first.body.paymentId })).toEqual(["PaymentFailed"]);
  expect(gist(await shop.pay({ orderId: "paid", customerId: "ann" }))).toBe("409 order_already_has_payment");
  expect(cuadre.psp.callsTo(CHARGE)).toHaveLength(6);
});

test("an operator changes the figures or turns one off, and an allow rule lets a customer through", async ({
  cuadre,
  shop,
}) => {
  await setRules(cuadre, [], "shop-1", { cardTesting: { ip: 2, customer: null } });
  expect(gist((await decline(shop, 7, () => ({ customerId: "ann" }))).at(-1))).toBe("402 card_declined");
  expect(gist((await decline(shop, 3, () => ({ customerIp }))).at(-1))).toBe("402 blocked");

  await setRules(cuadre, [rule("office", { customerIp: { in: [customerIp] } }, "allow")]);
  const { cardTesting } = await setRules(cuadre, undefined, "shop-1", { cardTesting: { minutes: 60 } });
  expect([cardTesting.ip, gist(await shop.pay({ customerIp }))]).toEqual([2, "201 CAPTURED"]);
});

test("tries under one key are counted one at a time, and a shared key is never waited for", async ({
  cuadre,
  shop,
}) => {
  await setRules(cuadre, [], "shop-1", { cardTesting: { ip: 1 } });
  const answer = cuadre.psp.hold(CHARGE);
  const insert = await cuadre.holding("LOCK tries IN SHARE MODE");
  const racing = [1, 2].map((n) => shop.pay({ ...DECLINED, orderId: `race-${n}`, customerIp: "203.0.113.9" }));
  await insert.releaseOnceBlocking(2);
  await answer.arrived;
  answer.release();
  expect((await Promise.all(racing)).map(gist).sort()).toEqual(["402 blocked", "402 card_declined"]);

  await atOnce(1, 21, () => cuadre.captured({ customerIp }));
  await cuadre.holding("SELECT pg_advisory_xact_lock(risk_key) FROM tries WHERE record_id IS NULL FOR UPDATE");
  expect([await cuadre.count("tries WHERE record_id IS NULL"), gist(await shop.pay({ customerIp }))]).toEqual([
    1,
    "201 CAPTURED",
  ]);
});

test("a try that has waited in vain gets 429, and keeps its key", async ({ cuadre, shop }) => {
  await setRules(cuadre, [], "shop-1", { cardTesting: { ip: 1 } });
  cuadre.dieBefore("finish_payment_request");
  await shop.pay({ orderId: "first", customerIp });
  expect(gist(await shop.pay({ customerIp }, "key"))).toBe("429 rate_limited");

  await cuadre.passTime("15 seconds");
  expect(gist(await shop.pay({ customerIp }, "key"))).toBe("201 CAPTURED");
});

test("a bot's thousandth try reads no more rows than its tenth", async ({ cuadre, shop }) => {
  await decline(shop, 8, (n) => ({ customerIp, orderId: n < 5 ? "one" : `other-${n}` }));
  const [{ risk_keys }] = await cuadre.sql("SELECT risk_keys::text FROM payments LIMIT 1");
  const tries = (order, times) => `SELECT count(*) FROM generate_series(1, ${times}) n, claim_payment(
    gen_random_uuid(), 'shop-1', 'stripe', n || '${order}${times}' || clock_timestamp(), '', 1000, '${order}', '', 100, 'EUR', false, '{}', '{}', '${risk_keys}')`;
  const READ =
    "SELECT sum(pg_stat_get_xact_tuples_returned(oid))::int FROM pg_class WHERE relnamespace = 'public'::regnamespace";
  const rowsReadBy = (sql) =>
    cuadre.lambdas.runtimes.api.db.transaction(async ({ query }) => {
      const [before, , after] = [
        await query(READ),
        await query(sql.replace("claim_", "release.claim_")),
        await query(READ),
      ];
      return after[0].sum - before[0].sum;
    });

  for (const order of ["one", "another"]) {
    await rowsReadBy(tries(order, 9));
    const tenth = await rowsReadBy(tries(order, 1));
    await rowsReadBy(tries(order, 990));
    expect(tenth).toBeGreaterThan(0);
    // It may read fewer: the first declines' dead rows stay in the indexes while any older transaction is open.
    expect(await rowsReadBy(tries(order, 1))).toBeLessThanOrEqual(tenth);
  }
  expect(await cuadre.count("payments WHERE decline_code = 'blocked'")).toBe(2_002);
});

test("an e-mail, an address and a device are stored only as keyed hashes", async ({ cuadre, shop }) => {
  const who = { customerEmail: "ann@example.com", customerIp, deviceId: "phone-of-ann" };
  await setRules(cuadre, [rule("watch", ANY, "block", { isShadow: true })]);
  const { body } = await shop.pay(who);
  await cuadre.hearAll();
  expect((await screenings(cuadre, body))[0].signals.customerEmail).toMatch(/^[0-9a-f]+$/);

  for (const { tablename } of await cuadre.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")) {
    expect(await cuadre.count(`${tablename} t WHERE t::text ~ '${Object.values(who).join("|")}'`), tablename).toBe(0);
  }
});

test("both PSPs are told the customer's address, e-mail and their own risk data", async ({ cuadre }) => {
  const told = { customerEmail: "ann@example.com", customerIp, riskData: { clientData: "abc", radarSession: "rse_1" } };
  for (const source of ["tok_visa", "ctoken_visa"]) await cuadre.captured({ ...told, source });
  await cuadre.captured(told, "adyen");

  const [token, element] = cuadre.psp.callsTo(CHARGE).map(({ body }) => Object.fromEntries(new URLSearchParams(body)));
  expect(token).toMatchObject({
    "payment_method_data[ip]": customerIp,
    "payment_method_data[billing_details][email]": told.customerEmail,
  });
  expect(element).toMatchObject({
    "metadata[customer_ip]": customerIp,
    "metadata[customer_email]": told.customerEmail,
    "radar_options[session]": "rse_1",
  });
  const { shopperIP, shopperEmail, riskData } = JSON.parse(cuadre.psp.callsTo(CHARGE_AT.adyen)[0].body);
  expect([shopperIP, shopperEmail, riskData]).toEqual([customerIp, told.customerEmail, { clientData: "abc" }]);
});
