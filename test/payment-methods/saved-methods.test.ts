import { describe, expect } from "vitest";
import { approve, CHALLENGED, press } from "../support/challenges.ts";
import { ACCOUNTS, CHARGE_AT, intentOf, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

const VISA = { brand: "visa", last4: "4242", expMonth: 12, expYear: 2034 };
const SAVE_AT = { stripe: "POST /v1/setup_intents", adyen: CHARGE_AT.adyen };

const save = (shop, changes, key) =>
  shop.post("/payment-methods", { customerId: "ann", source: "tok_visa", ...changes }, key);
const listed = async (shop) => (await shop.get("/payment-methods?customerId=ann")).body.data;
const renew = (shop, { id }, changes, key) =>
  shop.pay({ orderId: "RENEWAL", customerId: "ann", source: id, offSession: true, ...changes }, key);
const tokensAt = (cuadre, account) => cuadre.simulator.accounts[account].acquirer.vault.stored.all();

describe.for(ACCOUNTS)("at %s", (account) => {
  const lastCharge = (cuadre) => {
    const { body } = cuadre.psp.callsTo(CHARGE_AT[account]).at(-1);
    return account === "adyen" ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  };

  test("a card is saved while paying, and renewed with the schemes' flags", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    expect((await cuadre.captured({}, account)).paymentMethod).toEqual({ id: null, ...VISA });
    const { paymentMethod: method } = await cuadre.captured({ customerId: "ann", save: true }, account);
    await cuadre.hearAll();
    expect(await listed(shop)).toMatchObject([{ ...VISA, id: method.id, pspAccount: account, status: "ACTIVE" }]);

    const flags = [];
    for (const recurring of ["subscription", "unscheduled"]) {
      const { body } = await renew(shop, method, { orderId: recurring, recurring });
      expect(body).toMatchObject({ status: "CAPTURED", customerId: "ann", paymentMethod: method });
      const { off_session, shopperInteraction, recurringProcessingModel } = lastCharge(cuadre);
      flags.push(off_session ?? `${shopperInteraction} ${recurringProcessingModel}`);
    }
    expect(flags).toEqual(
      { stripe: ["recurring", "one_off"], adyen: ["ContAuth Subscription", "ContAuth UnscheduledCardOnFile"] }[account],
    );

    await cuadre.hearAll();
    await cuadre.relayAll();
    const [{ token }] = await cuadre.sql("SELECT token FROM payment_methods");
    const told = [cuadre.published, await listed(shop), await cuadre.sql("SELECT * FROM payments, webhook_inbox")];
    expect(JSON.stringify(told)).not.toContain(token);
  });

  test("a card is saved with no charge, once for each key, and removed at the PSP too", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { status, body: method } = await save(shop, {}, "key");
    expect([status, method, (await save(shop, {}, "key")).body.id]).toMatchObject([201, VISA, method.id]);
    expect((await save(shop, { customerId: "bob" }, "key")).status).toBe(422);
    await cuadre.hearAll();
    expect([(await cuadre.books()).charges, tokensAt(cuadre, account).length, await cuadre.openBreaks()]).toEqual([
      [],
      1,
      [],
    ]);

    const paid = await renew(shop, method, {}, "renewal");
    expect((await shop.delete(`/payment-methods/${method.id}`)).body.status).toBe("REMOVED");
    expect([tokensAt(cuadre, account), await listed(shop)]).toEqual([[], []]);
    expect((await renew(shop, method, {}, "renewal")).body.id).toBe(paid.body.id);
  });

  test("another merchant or customer cannot use it, nor anybody once it is removed", async ({ cuadre }) => {
    const [shop, { otherShop }] = [cuadre.shopAt(account), cuadre];
    const [{ body: method }, { body: removed }] = [await save(shop), await save(shop)];
    await shop.delete(`/payment-methods/${removed.id}`);
    cuadre.psp.calls.length = 0;

    const answers = [
      await renew(otherShop, method),
      await renew(shop, method, { customerId: "bob" }),
      await renew(shop, removed),
      await renew(shop, method, { customerId: undefined }),
      await otherShop.get(`/payment-methods/${method.id}`),
      await otherShop.delete(`/payment-methods/${method.id}`),
    ];
    expect(answers.map(({ status, body }) => body.field ?? status)).toEqual([
      "source",
      "source",
      "source",
      "customerId",
      404,
      404,
    ]);
    expect([cuadre.psp.calls, await cuadre.count("payments"), await listed(otherShop)]).toEqual([[], 0, []]);
  });

  test.for(["its webhook", "recovery"])(
    "a save whose answer is lost is settled by %s, as one method",
    async (by, { cuadre }) => {
      const shop = cuadre.shopAt(account);
      cuadre.psp.on(SAVE_AT[account], fault.after(fault.status(500)));
      expect(await save(shop, {}, "key")).toMatchObject({ status: 202, body: { status: "PROCESSING" } });
      expect((await save(shop, {}, "key")).status).toBe(202);

      await (by === "recovery" ? cuadre.recoverAfter() : cuadre.hearAll());
      await cuadre.recoverAfter();
      expect(await listed(shop)).toMatchObject([{ status: "ACTIVE" }]);
      await cuadre.hearAll();
      await cuadre.recoverAfter();
      expect([await listed(shop), tokensAt(cuadre, account).length]).toMatchObject([[VISA], 1]);
    },
  );

  test("a save that needs authentication waits for it, and is not saved if that fails", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const [{ body: passed }, { body: failed }] = [await save(shop, CHALLENGED), await save(shop, CHALLENGED)];
    expect([passed.status, (await renew(shop, passed)).status]).toEqual(["REQUIRES_ACTION", 400]);

    expect((await shop.post(`/payment-methods/${passed.id}/details`, await approve(passed))).body.status).toBe(
      "ACTIVE",
    );
    await press(failed, "fail");
    await cuadre.hearAll();
    expect((await shop.get(`/payment-methods/${failed.id}`)).body).toMatchObject({
      status: "FAILED",
      declineCode: "authentication_failed",
    });
    expect([await listed(shop), (await renew(shop, passed)).body.status]).toMatchObject([
      [{ id: passed.id }],
      "CAPTURED",
    ]);
  });

  test("a save that its customer abandons fails, and a token that comes after that is forgotten", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    const { body: method } = await save(shop, CHALLENGED);
    await cuadre.recoverAfter("1 day");
    expect((await shop.get(`/payment-methods/${method.id}`)).body).toMatchObject({
      status: "FAILED",
      declineCode: "abandoned",
    });

    await press(method, "approve");
    await cuadre.hearAll();
    await cuadre.recoverAfter("1 hour");
    expect([await listed(shop), tokensAt(cuadre, account)]).toEqual([[], []]);
  });

  test("a payment that needs authentication saves its card when the customer never comes back", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: payment } = await shop.pay({ ...CHALLENGED, customerId: "ann", save: true });
    await press(payment, "approve");
    await cuadre.hearAll();
    await cuadre.recoverAfter();

    const [method] = await listed(shop);
    expect([method, await shop.payment(payment)]).toMatchObject([
      VISA,
      { status: "CAPTURED", paymentMethod: { ...VISA, id: method.id } },
    ]);
  });

  test("a declined card is not saved, and a saved one may be declined later", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const declined = { source: "tok_chargeDeclined" };
    const answers = [await save(shop, declined), await shop.pay({ ...declined, customerId: "ann", save: true })];
    await cuadre.hearAll();
    expect([answers.map(({ status }) => status), await listed(shop)]).toEqual([[402, 402], []]);

    const { body: method } = await save(shop, { source: "tok_sim_declinesLater" });
    expect((await renew(shop, method)).body.declineCode).toBe("insufficient_funds");
  });

  test("a card that is removed while the PSP is down is removed there later", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: method } = await save(shop);
    await cuadre.setFaults({ down: true });
    await shop.delete(`/payment-methods/${method.id}`);
    await cuadre.setFaults({});
    expect([await listed(shop), tokensAt(cuadre, account).length]).toEqual([[], 1]);

    await cuadre.recoverAfter();
    expect(tokensAt(cuadre, account)).toEqual([]);
  });

  test("a renewal that is under way when its card is removed is finished first", async ({ cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: method } = await save(shop);
    cuadre.psp.on(CHARGE_AT[account], fault.status(500));
    const { body: renewal } = await renew(shop, method);
    await shop.delete(`/payment-methods/${method.id}`);
    expect([renewal.status, tokensAt(cuadre, account).length]).toEqual(["UNKNOWN", 1]);

    for (const _ of [1, 2]) await cuadre.recoverAfter();
    expect([(await shop.payment(renewal)).status, tokensAt(cuadre, account)]).toEqual(["CAPTURED", []]);
  });

  test("a description and a statement descriptor reach the PSP, and a hold says when it expires", async ({
    cuadre,
  }) => {
    const shop = cuadre.shopAt(account);
    const { body: hold } = await shop.pay({ capture: false, description: "Two mugs", statementDescriptor: "MUGS 42" });
    expect(lastCharge(cuadre)).toMatchObject(
      account === "adyen"
        ? { metadata: { description: "Two mugs" }, shopperStatement: "MUGS 42" }
        : { description: "Two mugs", statement_descriptor_suffix: "MUGS 42" },
    );
    expect(Math.round((Date.parse(hold.holdExpiresAt) - Date.now()) / 86_400_000)).toBeGreaterThanOrEqual(5);
    expect(
      (
        await shop
          .cancel(hold)
          .then(() => cuadre.hearAll())
          .then(() => shop.payment(hold))
      ).holdExpiresAt,
    ).toBe(null);
  });
});

test("a token that comes only by a later webhook gives one saved method, with an event", async ({ cuadre }) => {
  const shop = cuadre.adyenShop;
  const payment = await cuadre.captured({ source: "tok_sim_lateToken", customerId: "ann", save: true }, "adyen");
  expect([payment.paymentMethod.id, await listed(shop)]).toEqual([null, []]);

  const webhook = await cuadre.webhook("recurring.token.created");
  await cuadre.hearAll();
  await cuadre.deliver(webhook);
  expect([await listed(shop), await shop.eventTypes(payment)]).toMatchObject([
    [VISA],
    ["PaymentCaptured", "PaymentMethodSaved"],
  ]);

  const { status, body: method } = await save(shop, { source: "tok_sim_lateToken" });
  await cuadre.hearAll();
  expect([status, (await renew(shop, method)).status]).toEqual([202, 201]);
});

test("a token's webhook with no signature saves nothing", async ({ cuadre }) => {
  await cuadre.captured({ source: "tok_sim_lateToken", customerId: "ann", save: true }, "adyen");
  await cuadre.deliver({ ...(await cuadre.webhook("recurring.token.created")), headers: {} });
  expect(await listed(cuadre.adyenShop)).toEqual([]);
});

test.for(["intent charge", "charge intent"])(
  "iDEAL is saved as the SEPA debit that Stripe makes of it, on hearing of its %s",
  async (order, { cuadre, shop }) => {
    const { body: payment } = await shop.pay({ ...CHALLENGED, customerId: "ann", save: true });
    const intent = intentOf(payment, { payment_method: "pm_ideal", setup_future_usage: "off_session" });
    const details = { type: "ideal", ideal: { generated_sepa_debit: "pm_debit" } };
    const charge = {
      ...intent,
      id: "ch_1",
      amount: payment.amount,
      payment_intent: intent.id,
      payment_method_details: details,
    };
    const webhooks = {
      intent: cuadre.signedWebhook("payment_intent.succeeded", intent),
      charge: cuadre.signedWebhook("charge.succeeded", charge),
    };
    for (const name of order.split(" ")) await cuadre.deliver(webhooks[name]);

    await renew(shop, (await listed(shop))[0]);
    expect(decodeURIComponent(cuadre.psp.calls.at(-1).body)).toMatch(
      /payment_method=pm_debit&allowed_payment_method_types\[0]=sepa_debit/,
    );
  },
);

test("a charge that a settlement file settles has its card saved by the charge's webhook", async ({ cuadre, shop }) => {
  await cuadre.unknown({ customerId: "ann", save: true });
  await cuadre.upload(await cuadre.pspReport());
  await cuadre.openBreaks();
  await cuadre.deliver(await cuadre.webhook("charge.succeeded"));
  expect(await listed(shop)).toMatchObject([VISA]);
});

test("a method that is detached in Stripe's dashboard is removed", async ({ cuadre, shop }) => {
  await save(shop);
  const [{ token }] = await cuadre.sql("SELECT token FROM payment_methods");
  await cuadre.deliver(cuadre.signedWebhook("payment_method.detached", { id: token }));
  expect(await listed(shop)).toEqual([]);
});

test.for([
  ["customerId", { save: true }],
  ["save", { save: true, customerId: "ann", offSession: true }],
  ["recurring", { recurring: "subscription" }],
  ["recurring", { recurring: "monthly", customerId: "ann", save: true }],
  ["statementDescriptor", { statementDescriptor: "<b>Shop</b>" }],
  ["description", { description: "Card 4242 4242 4242 4242" }],
])("a bad %s is refused, with nothing written or sent", async ([field, changes], { cuadre, shop }) => {
  expect(await shop.pay(changes)).toMatchObject({ status: 400, body: { field } });
  expect([cuadre.psp.calls, await cuadre.count("payments"), await cuadre.count("psp_customers")]).toEqual([[], 0, 0]);
});
