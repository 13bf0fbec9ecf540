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
