import { describe, expect } from "vitest";
import { ACCOUNTS, CHARGE, intentOf, operationRoute, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

async function declareNotMoved(cuadre) {
  await cuadre.recoverAfter("24 hours");
  const [{ id }] = await cuadre.breaks();
  expect((await cuadre.ops.post(`/breaks/${id}/declare-not-moved`, { reason: "Not there" })).status).toBe(200);
}

describe("a hold ends if its capture was taken back before we heard of it", () => {
  test.for(ACCOUNTS)("at %s, once our capture is declared not made", async (account, { cuadre }) => {
    const shop = cuadre.shopAt(account);
    const { body: hold } = await shop.pay({ capture: false });
    cuadre.psp.on(operationRoute(hold, "capture"), fault.after(fault.status(500)));
    await shop.capture(hold);
    await cuadre.hearOf(hold, "take-back");
    await declareNotMoved(cuadre);

    expect([(await shop.payment(hold)).status, await cuadre.bothBalances(hold)]).toEqual(["FAILED", [0, 0]]);
  });

  test("by a lookup, if it was captured in the dashboard", async ({ cuadre, shop }) => {
    const { body: hold } = await shop.pay({ capture: false });
    await cuadre.surprise(hold, "charge");
    await cuadre.hearOf(hold, "take-back");
    await cuadre.recoverAfter("8 days");

    expect([(await shop.payment(hold)).status, await cuadre.bothBalances(hold)]).toEqual(["FAILED", [0, 0]]);
  });
});

test.for([
  ["is a break", ["requires_capture"], 1],
  ["is none once the PSP has ended it", ["requires_capture", "canceled"], 0],
  ["is none if we heard of its end first", ["canceled", "requires_capture"], 0],
])("a hold that turns up after it was declared not made %s", async ([, statuses, open], { cuadre, shop }) => {
  cuadre.psp.on(CHARGE, fault.status(500));
  const { body: payment } = await shop.pay({ capture: false });
  await declareNotMoved(cuadre);
  for (const status of statuses) {
    const type = status === "canceled" ? status : "amount_capturable_updated";
    const intent = intentOf(payment, { status, amount_received: 0, amount_capturable: payment.amount });
    await cuadre.deliver(cuadre.signedWebhook(`payment_intent.${type}`, intent));
  }

  expect((await cuadre.breaks()).filter(({ status }) => status !== "RESOLVED")).toHaveLength(open);
});

describe("a second hold under a payment's id", () => {
  async function holdWithTwin(cuadre, shop) {
    const { body: hold } = await shop.pay({ capture: false });
    const tell = (type, changes) =>
      cuadre.deliver(cuadre.signedWebhook(`payment_intent.${type}`, intentOf(hold, { ...changes, id: "pi_second" })));
    await tell("amount_capturable_updated", {
      status: "requires_capture",
      amount_received: 0,
      amount_capturable: hold.amount,
    });
    return [hold, tell];
  }

  test("leaves the first to be captured, although it is cancelled", async ({ cuadre, shop }) => {
    const [hold, tell] = await holdWithTwin(cuadre, shop);
    await tell("canceled", { status: "canceled", amount_received: 0 });
    await shop.capture(hold);

    expect([(await shop.payment(hold)).status, await cuadre.bothBalances(hold)]).toEqual([
      "CAPTURED",
      [100_000, 100_000],
    ]);
  });

  test("is booked, with a break, if it is captured too", async ({ cuadre, shop }) => {
    const [hold, tell] = await holdWithTwin(cuadre, shop);
    await shop.capture(hold);
    await tell("succeeded", { latest_charge: "ch_second" });

    expect([(await cuadre.bothBalances(hold))[0], await cuadre.breaks()]).toMatchObject([
      200_000,
      [{ reason: "DUPLICATE_AT_PSP" }],
    ]);
  });
});
