import { expect } from "vitest";
import { CHARGE, CHARGE_AT, test } from "../support/cuadre.ts";

const use = (cuadre, ...pspAccounts) => cuadre.ops.patch("/merchants/shop-1", { pspAccounts });

async function advice(shop, currency = "EUR") {
  const { data } = (await shop.get(`/psp-accounts?currency=${currency}`)).body;
  return data.map(({ name, isAvailable }) => (isAvailable ? name : `no ${name}`));
}

async function openBreaker(cuadre) {
  await cuadre.setFaults({ down: true, account: "stripe" });
  for (let count = 0; (await advice(cuadre.shop))[0] === "stripe"; count++) {
    expect(count).toBeLessThan(100);
    await cuadre.shop.pay({ orderId: `TRY-${count}` });
  }
}

test("accounts go by preference and currency, and a pause moves the next one up", async ({ cuadre, shop }) => {
  await use(cuadre, { name: "adyen", currencies: ["EUR"] }, "stripe");
  expect([await advice(shop), await advice(shop, "USD")]).toEqual([["adyen", "stripe"], ["stripe"]]);
  const paid = [
    await cuadre.captured(),
    await cuadre.captured({ currency: "USD" }),
    await cuadre.captured({ pspAccount: "stripe" }),
  ];
  expect(paid.map(({ pspAccount }) => pspAccount)).toEqual(["adyen", "stripe", "stripe"]);

  await cuadre.ops.put("/psp-accounts/adyen", { isPaused: true });
  expect(await advice(shop)).toEqual(["stripe", "no adyen"]);
  // The token of a checkout that had begun is Adyen's.
  expect((await cuadre.captured()).pspAccount).toBe("adyen");
});

test("an account that the merchant may not use is refused", async ({ cuadre, shop }) => {
  await use(cuadre, { name: "stripe", currencies: ["EUR"] });
  const answers = [
    await shop.pay({ pspAccount: "adyen" }),
    await shop.pay({ currency: "USD" }),
    await use(cuadre, "stripe", "adyn"),
  ];

  expect(answers.map(({ status, body }) => `${status} ${body.field}`)).toEqual([
    "400 pspAccount",
    "400 currency",
    "400 pspAccounts",
  ]);
  expect([cuadre.psp.calls, await cuadre.count("payments")]).toEqual([[], 0]);
});

test("an order that is UNKNOWN at one PSP cannot be paid at the other", async ({ cuadre, shop }) => {
  await use(cuadre, "stripe", "adyen");
  const { id } = await cuadre.unknown();

  expect(await shop.pay({ pspAccount: "adyen" })).toMatchObject({ status: 409, body: { paymentId: id } });
  await cuadre.recoverAfter();
  expect([cuadre.psp.callsTo(CHARGE_AT.adyen), (await cuadre.books()).charges.length]).toEqual([[], 1]);
});

test("in an outage new checkouts move on, and a renewal waits for the account that holds its card", async ({
  cuadre,
  shop,
}) => {
  await use(cuadre, "stripe", "adyen");
  const { paymentMethod } = await cuadre.captured({ customerId: "ann", save: true });
  await openBreaker(cuadre);
  expect(await advice(shop)).toEqual(["adyen", "no stripe"]);

  const renewal = { customerId: "ann", source: paymentMethod.id, offSession: true };
  expect([(await shop.pay(renewal)).status, (await shop.pay({ ...renewal, pspAccount: "adyen" })).status]).toEqual([
    503, 400,
  ]);
  expect(cuadre.psp.callsTo(CHARGE_AT.adyen)).toEqual([]);
  expect((await shop.pay({ pspAccount: "adyen" })).body).toMatchObject({ status: "CAPTURED", pspAccount: "adyen" });
});

test("a saved card is charged where it is held, after its merchant has switched", async ({ cuadre, shop }) => {
  const { paymentMethod } = await cuadre.captured({ customerId: "ann", save: true });
  await use(cuadre, "adyen");
  const fresh = await cuadre.anotherInstance();

  const { body } = await fresh.shop.pay({ customerId: "ann", source: paymentMethod.id, offSession: true });
  expect([body.pspAccount, cuadre.psp.callsTo(CHARGE).length, (await shop.payment(body)).status]).toEqual([
    "stripe",
    2,
    "CAPTURED",
  ]);
});
