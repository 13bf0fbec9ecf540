import { describe, expect } from "vitest";
import { approve, CHALLENGED } from "../support/challenges.ts";
import { ACCOUNTS, CHARGE, CHARGE_AT, test } from "../support/cuadre.ts";
import { ANY, gist, REVIEW_ALL, rule, screenings, setRules, shopWith } from "../support/risk.ts";
import { fault } from "../support/wiretap.ts";

const RULES = "/merchants/shop-1/risk-rules";
const FROM_BRAZIL = { cardCountry: { in: ["br"] } };
const BLOCKED = "402 blocked";
const PAID = "201 CAPTURED";

test("each condition on the request holds only for its signal, and is false if that is missing", async ({ cuadre }) => {
  const cases = [
    [
      { amount: { atLeast: 500, atMost: 600 }, currency: { in: ["eur"] } },
      { amount: 500 },
      { amount: 499 },
      { amount: 601 },
      { amount: 500, currency: "USD" },
    ],
    [
      { metadata: { "a.b:c": { notIn: ["gold"] } } },
      { metadata: { "a.b:c": "tin" } },
      { metadata: { "a.b:c": "gold" } },
      {},
    ],
    [{ customerId: { notIn: ["ann"] } }, { customerId: "bob" }, { customerId: "ann" }, {}],
    [
      { customerEmail: { in: ["Bob@Example.com"] } },
      { customerEmail: "bob+1@example.COM" },
      { customerEmail: "ob@example.com" },
      {},
    ],
    [{ customerIp: { in: ["2001:DB8::1"] } }, { customerIp: "2001:db8:0:0::2" }, { customerIp: "2001:db8:0:1::1" }, {}],
    [{ deviceId: { in: ["d1"] }, offSession: { is: false } }, { deviceId: "d1" }, { deviceId: "d2" }, {}],
    [{ paymentsByDevice: { atMost: 0, minutes: 5 } }, { deviceId: "new" }, { deviceId: "d2" }, {}],
  ];
  for (const [when, hit, ...misses] of cases) {
    const { buy } = await shopWith(cuadre, "stripe", rule("it", when, "block"));
    const answers = await Promise.all([hit, ...misses].map((changes) => buy(changes)));
    expect(answers.map(gist), JSON.stringify(when)).toEqual([BLOCKED, ...misses.map(() => PAID)]);
  }
});

test("counts go by their window, and the timeline has them as they were", async ({ cuadre }) => {
  const when = { paymentsByEmail: { atLeast: 2, minutes: 60 }, declinesByCustomer: { atLeast: 1, minutes: 10 } };
  const { buy } = await shopWith(cuadre, "stripe", rule("fast", when, "block"));
  const who = { customerId: "ann", customerEmail: "ann@example.com" };
  const answers = [await buy({ ...who, source: "tok_chargeDeclined" }), await buy(who), await buy(who)];
  await cuadre.passTime("10 minutes");

  expect([...answers, await buy(who)].map(gist)).toEqual(["402 card_declined", PAID, BLOCKED, PAID]);
  expect(await screenings(cuadre, answers[2].body)).toMatchObject([
    {
      version: 1,
      hits: [{ rule: "fast", isShadow: false }],
      signals: { "paymentsByEmail:60": 2, "declinesByCustomer:10": 1, customerId: "ann" },
    },
  ]);
});

describe.for(ACCOUNTS)("at %s", (account) => {
  test("allow beats block, which beats review, and a shadow rule is only recorded", async ({ cuadre }) => {
    const above = (amount) => ({ amount: { atLeast: amount } });
    const shadow = rule("shadow", FROM_BRAZIL, "block", { isShadow: true });
    const { buy } = await shopWith(
      cuadre,
      account,
      rule("r", above(200), "review"),
      rule("b", above(300), "block"),
      rule("a", above(400), "allow"),
      shadow,
    );
    const answers = [];
    for (const amount of [100, 200, 300, 400]) answers.push(await buy({ amount, source: "tok_br" }));

    expect(answers.map(gist)).toEqual([PAID, "202 IN_REVIEW", BLOCKED, PAID]);
    expect(cuadre.psp.calls.map(({ route }) => route)).toEqual(Array(3).fill(CHARGE_AT[account]));
    expect(await screenings(cuadre, answers[0].body)).toMatchObject([
      { isAboutCard: true, hits: [{ rule: "shadow", isShadow: true }], signals: { cardCountry: "BR" } },
    ]);
  });

  test("a rule about the card holds the money, and then captures or releases it", async ({ cuadre }) => {
    const shop = await shopWith(
      cuadre,
      account,
      rule("abroad", FROM_BRAZIL, "block"),
      rule("prepaid", { cardFunding: { in: ["prepaid"] } }, "review"),
      rule("risky", { riskLevel: { notIn: ["normal"] }, authentication: { in: ["none"] } }, "review"),
    );
    const answers = [];
    for (const card of ["visa", "br", "mastercard_prepaid", "riskLevelElevated"])
      answers.push(await shop.buy({ orderId: card, source: `tok_${card}` }, card));
    expect(answers.map(gist)).toEqual([
      account === "stripe" ? PAID : "202 AUTHORIZED",
      BLOCKED,
      "202 IN_REVIEW",
      "202 IN_REVIEW",
    ]);

    await cuadre.hearAll();
    const [good, bad] = answers.map(({ body }) => ({ id: body.id ?? body.paymentId }));
    expect([await shop.eventTypes(good), await shop.eventTypes(bad)]).toEqual([
      ["PaymentAuthorized", "PaymentCaptured"],
      ["PaymentFailed"],
    ]);
    expect([cuadre.atPsp({ ...bad, pspAccount: account }).state, (await cuadre.books()).charges.length]).toEqual([
      "cancelled",
      1,
    ]);
    expect([gist(await shop.buy({ orderId: "visa" }, "visa")), (await shop.payment(bad)).declineCode]).toEqual([
      PAID,
      "blocked",
    ]);
    expect((await shop.buy({ orderId: "br" })).status).toBeLessThan(300);
  });

  test("a card's payments and declines are counted by its fingerprint, and a card that is blocked is not saved", async ({
    cuadre,
  }) => {
    const shop = await shopWith(
      cuadre,
      account,
      rule("busy card", { paymentsByCard: { atLeast: 1, minutes: 60 } }, "block"),
    );
    await shop.buy();
    expect(gist(await shop.buy({ customerId: "ann", save: true }))).toBe(BLOCKED);
    expect((await shop.buy({ source: "tok_mastercard" })).status).toBeLessThan(300);
    await cuadre.hearAll();
    await cuadre.recoverAfter();
    expect([
      (await shop.get("/payment-methods?customerId=ann")).body.data,
      cuadre.simulator.accounts[account].acquirer.vault.stored.all(),
    ]).toEqual([[], []]);

    for (const _ of [1, 2]) await shop.buy({ source: "tok_chargeDeclined" });
    const merchantId = account === "stripe" ? "shop-1" : "shop-3";
    const declined = rule("declined card", { declinesByCard: { atLeast: 1, minutes: 60 } }, "block");
    expect(
      (await cuadre.ops.post(`/merchants/${merchantId}/risk-rules/preview`, { rule: declined })).body.totals,
    ).toMatchObject([{ count: 1, captured: 0 }]);
  });

  test("authenticate asks for 3-D Secure, whose result a later rule can go by", async ({ cuadre }) => {
    const passed = rule("passed", { authentication: { in: ["authenticated"] } }, "allow");
    const shop = await shopWith(cuadre, account, rule("3ds", ANY, "authenticate"), REVIEW_ALL, passed);
    const { body: payment } = await shop.buy({ returnUrl: CHALLENGED.returnUrl });
    expect(payment.status).toBe("REQUIRES_ACTION");

    expect(gist(await shop.post(`/payments/${payment.id}/details`, await approve(payment)))).toBe(
      account === "stripe" ? "200 CAPTURED" : "202 AUTHORIZED",
    );
    await cuadre.hearAll();
    expect((await shop.payment(payment)).status).toBe("CAPTURED");
  });

  test("a method that cannot be held is blocked instead of reviewed, unless the rule lets it through", async ({
    cuadre,
  }) => {
    const debit = { source: account === "stripe" ? "ctoken_sim_bankDebit" : { type: "sepadirectdebit" } };
    const refused = await (await shopWith(cuadre, account, REVIEW_ALL)).buy(debit);
    expect([gist(refused), cuadre.psp.callsTo(CHARGE_AT[account])]).toEqual([BLOCKED, []]);
    expect((await screenings(cuadre, refused.body))[0].hits.map((hit) => hit.rule)).toEqual([
      "all",
      "cuadre.cannotHold",
    ]);

    const shop = await shopWith(
      cuadre,
      account,
      { ...REVIEW_ALL, ifCannotHold: "allow" },
      rule("abroad", FROM_BRAZIL, "block"),
    );
    const { body: payment } = await shop.buy(debit);
    await cuadre.hearOf(payment, "approve");
    expect((await shop.payment(payment)).status).toBe("CAPTURED");
    expect(gist(await shop.buy({ source: account === "stripe" ? "ctoken_visa" : "tok_visa" }))).toBe("202 IN_REVIEW");
  });

  test.for(["the PSP's call", "the decision"])(
    "if the process dies before %s, recovery sends no blocked charge and captures nothing undecided",
    async (moment, { cuadre }) => {
      const shop = await shopWith(
        cuadre,
        account,
        rule("small", { amount: { atMost: 100 } }, "block"),
        rule("abroad", FROM_BRAZIL, "block"),
        rule("large", { amount: { atLeast: 500 } }, "review"),
      );
      for (const changes of [{ amount: 100 }, { amount: 200, source: "tok_br" }, { amount: 300 }, { amount: 500 }]) {
        if (moment === "the PSP's call" && changes.amount > 100) cuadre.psp.on(CHARGE_AT[account], fault.status(500));
        if (changes.amount > 100) cuadre.dieBefore("finish_payment_request");
        await shop.buy(changes);
      }
      await setRules(cuadre, [], account === "stripe" ? "shop-1" : "shop-3");
      for (const _ of [1, 2, 3]) await cuadre.hearAll().then(() => cuadre.recoverAfter());
      await cuadre.hearAll();

      expect((await cuadre.sql("SELECT status FROM payments ORDER BY amount")).map(({ status }) => status)).toEqual([
        "FAILED",
        "FAILED",
        "CAPTURED",
        "IN_REVIEW",
      ]);
      expect(
        cuadre.simulator.accounts[account].acquirer.books.payments
          .all()
          .map(({ amount, state }) => `${amount} ${state}`)
          .sort(),
      ).toEqual(["200 cancelled", "300 captured", "500 held"]);
    },
  );
});

test("a payment that the PSP turned away unread is still held when its key comes again", async ({ cuadre }) => {
  const { pay } = await shopWith(cuadre, "stripe", REVIEW_ALL);
  cuadre.psp.on(CHARGE, fault.status(429));

  expect([gist(await pay({}, "key")), gist(await pay({}, "key"))]).toEqual(["503 psp_unavailable", "202 IN_REVIEW"]);
});

test("with Adyen's default settings the card's signals are missing, so a rule about them does not hold", async ({
  cuadre,
}) => {
  await setRules(cuadre, [rule("abroad", { cardCountry: { notIn: ["US"] } }, "block")], "shop-3");
  const { body } = await cuadre.adyenShop.pay({ source: "tok_br" });
  await cuadre.hearAll();
  await cuadre.recoverAfter();
  await cuadre.hearAll();

  expect((await cuadre.adyenShop.payment(body)).status).toBe("CAPTURED");
  expect(await screenings(cuadre, body)).toMatchObject([{ hits: [{ rule: "cuadre.cardUnknown" }] }]);
});

test("a card that Adyen describes only by webhook is not captured before that", async ({ cuadre }) => {
  const shop = await shopWith(cuadre, "adyen", rule("home", { cardCountry: { in: ["US"] } }, "block"));
  const { body } = await shop.buy({ source: "tok_sim_lateToken" });
  await cuadre.recoverAfter();
  for (const _ of [1, 2]) await cuadre.hearAll().then(() => cuadre.recoverAfter());

  expect([body.status, (await shop.payment(body)).declineCode, cuadre.atPsp(body).state]).toEqual([
    "PROCESSING",
    "blocked",
    "cancelled",
  ]);
});

test("a bad rule gets 400 with its place, and the old rules stay", async ({ cuadre }) => {
  const saved = await setRules(cuadre, [REVIEW_ALL]);
  const refusal = async (...rules) => {
    const { status, body } = await cuadre.ops.put(RULES, { rules: [REVIEW_ALL, ...rules] });
    return `${status} ${body.detail}`;
  };
  const cases = [
    [rule("x", { amuont: ANY.amount }, "block"), "rules.1.when.amuont is not a known field"],
    [rule("x", { amount: { above: 5 } }, "block"), "rules.1.when.amount.above is not a known field"],
    [rule("x", { amount: { atLeast: 9.5 } }, "block"), "rules.1.when.amount.atLeast must be an integer"],
    [rule("x", { amount: { atLeast: 9, atMost: 8 } }, "block"), "rules.1.when.amount can never hold"],
    [rule("x", { cardCountry: { notIn: ["UK"] } }, "block"), "rules.1.when.cardCountry.notIn.0 must be a country's"],
    [rule("x", {}, "block"), "rules.1.when needs a condition"],
    [rule("x", { currency: {} }, "block"), "rules.1.when.currency needs `in`"],
    [rule("x", { currency: { in: ["EUR", "EURO"] } }, "block"), "rules.1.when.currency.in.1 must be an ISO 4217"],
    [
      rule("x", { customerEmail: { in: ["*@example.com"] } }, "block"),
      "rules.1.when.customerEmail.in.0 must be a whole",
    ],
    [rule("x", { customerIp: { in: ["10.0.0.0/8"] } }, "block"), "rules.1.when.customerIp.in.0 must be one IP"],
    [
      rule("x", { declinesByIp: { atLeast: 3 } }, "block"),
      "rules.1.when.declinesByIp.minutes must be an integer from 1 to 10080",
    ],
    [
      rule("x", { deviceId: { in: Array(5_001).fill("d") } }, "block"),
      "rules.1.when.deviceId.in must be a list of 1 to 5000",
    ],
    [rule("x", ANY, "deny"), "rules.1.then must be one of"],
    [rule("x", FROM_BRAZIL, "authenticate"), "rules.1.then cannot be authenticate"],
    [REVIEW_ALL, "rules.1.name is that of an earlier rule"],
  ];
  for (const [bad, told] of cases) expect(await refusal(bad)).toContain(`400 ${told}`);
  expect(await refusal(...Array.from({ length: 100 }, (_, n) => rule(`r${n}`, ANY, "block")))).toContain(
    "at most 100 rules",
  );
  expect((await cuadre.ops.get(RULES)).body).toEqual(saved);
});

test("rules are versioned and audited, and a change to a version that has been replaced is refused", async ({
  cuadre,
}) => {
  const { ops } = cuadre;
  const first = await setRules(cuadre, [rule("list", { customerIp: { in: ["2001:db8::1"] } }, "block")]);
  expect((await ops.put(RULES, first)).body).toEqual(first);
  await setRules(cuadre, [...first.rules, REVIEW_ALL]);

  expect(gist(await ops.put(RULES, { ...first, rules: [] }))).toBe("409 rules_changed");
  expect([(await ops.get(`${RULES}?version=1`)).body, (await ops.get(`${RULES}/versions`)).body.data]).toMatchObject([
    first,
    [{ version: 2, rules: 2 }, { version: 1 }],
  ]);
  expect(
    (await ops.get("/audit?action=risk_rules_changed")).body.data.map(({ evidence }) => evidence.changedRules),
  ).toEqual([["list"], ["all"]]);
  expect((await ops.put("/merchants/nobody/risk-rules", { rules: [] })).status).toBe(404);
});

test("a preview tells what a rule would have done to the last 30 days, a step at a time", async ({ cuadre }) => {
  const customerEmail = "ann@example.com";
  await cuadre.captured({ customerEmail });
  await cuadre.passTime("31 days");
  const payments = [];
  for (const amount of [100, 200, 400]) payments.push(await cuadre.captured({ amount, customerEmail }));
  await cuadre.captured({ amount: 800, currency: "USD", source: "tok_br" });
  await cuadre.hearOf(payments[2], "dispute");
  const preview = async (when) =>
    (await cuadre.ops.post(`${RULES}/preview`, { rule: rule("new", when, "block") })).body;

  expect(
    await preview({ customerEmail: { in: ["ANN@example.com"] }, paymentsByEmail: { atLeast: 1, minutes: 60 } }),
  ).toMatchObject({
    examined: 4,
    nextCursor: null,
    totals: [{ currency: "EUR", count: 2, amount: 600, captured: 2, disputed: 1 }],
  });
  expect((await preview(FROM_BRAZIL)).totals).toMatchObject([{ currency: "USD", count: 1 }]);

  const amounts = [];
  for (let cursor = null, step = 0; step === 0 || cursor; step++) {
    const [{ found }] = await cuadre.sql("SELECT preview_rule('shop-1', $1, 0, $2) AS found", [REVIEW_ALL, cursor]);
    amounts.push(...found.totals.map(({ amount }) => amount));
    cursor = found.nextCursor;
  }
  expect(amounts).toEqual([800, 400, 200, 100]);
});
