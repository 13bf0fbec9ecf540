import { expect } from "vitest";
import { refusal } from "../support/adyen.ts";
import { ACCOUNTS, CHARGE, CHARGE_AT, operationRoute, REFUND, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

async function errorsOf({ ops }, id) {
  return (await ops.get(`/payments/${id}`)).body.timeline.filter(({ httpStatus }) => httpStatus);
}

test("a card brand that the Adyen account does not take frees the order, and the breaker stays closed", async ({
  cuadre: { adyenShop: shop, psp },
}) => {
  for (let customer = 0; customer < 12; customer++) {
    psp.on(CHARGE_AT.adyen, refusal(500, "905_1", "configuration"));
    expect((await shop.pay()).body).toMatchObject({ status: 402, pspDeclineCode: "905_1" });
  }

  expect((await shop.pay()).status).toBe(201);
});

test("each of Adyen's kinds of error is sorted by what it proves", async ({ cuadre: { adyenShop: shop, psp } }) => {
  const transient = async () => ({
    ...(await refusal(500, "905", "configuration")()),
    headers: { "transient-error": "true" },
  });
  const cases = [
    [refusal(500, "907", "configuration"), 402],
    [refusal(500, "702", "validation"), 402],
    [refusal(403, "800", "validation"), 402],
    [refusal(400, "702", "validation"), 402],
    [refusal(403, "901", "security"), 503],
    [refusal(401, "000", "security"), 503],
    [refusal(404, "000", "validation"), 503],
    [refusal(500, "903", "internal"), 202],
    [refusal(500, "904"), 202],
    [refusal(503, "703", "configuration"), 202],
    [refusal(409, "704", "validation"), 202],
    [refusal(408, "000", "validation"), 202],
    [transient, 202],
  ];
  for (const [place, [answer, status]] of cases.entries()) {
    psp.on(CHARGE_AT.adyen, answer);
    expect((await shop.pay({ orderId: `${place}` })).status, `case ${place}`).toBe(status);
    // So that the breaker stays closed.
    await shop.pay({ orderId: `sound ${place}` });
  }
});

test("a configuration error that answers a second call proves nothing about the first", async ({ cuadre }) => {
  cuadre.psp.on(CHARGE_AT.adyen, fault.after(fault.status(502)), refusal(500, "905_1", "configuration"));
  const { body: payment } = await cuadre.adyenShop.pay();
  await cuadre.recoverAfter();

  expect((await cuadre.adyenShop.payment(payment)).status).toBe("UNKNOWN");
});

test("each of Stripe's kinds of error is sorted by what it proves", async ({ cuadre, shop }) => {
  const cases = [
    [400, "invalid_request_error", 402],
    [400, "card_error", 402],
    [402, "card_error", 402],
    [404, "invalid_request_error", 402],
    [401, "invalid_request_error", 503],
    [403, "invalid_request_error", 503],
    [429, "invalid_request_error", 503],
    [400, "idempotency_error", 202],
    [409, "invalid_request_error", 202],
    [424, "api_error", 202],
    [500, "api_error", 202],
  ];
  for (const [given, type, status] of cases) {
    cuadre.psp.on(CHARGE, fault.status(given, { type }));
    expect((await shop.pay({ orderId: `${given} ${type}` })).status, `${given} ${type}`).toBe(status);
  }
});

test.for([undefined, "https://shop.example/back"])(
  "a confirmation token from a Payment Element with default settings is charged, with the return address %s",
  async (returnUrl, { shop }) => {
    expect((await shop.pay({ source: "ctoken_visa", returnUrl })).body.status).toBe("CAPTURED");
  },
);

test.for(ACCOUNTS)(
  "support sees the code and the request id with which %s refused a charge",
  async (account, { cuadre }) => {
    const { body: problem } = await cuadre.shopAt(account).pay({ source: "tok_sim_unsupported" });

    expect(await errorsOf(cuadre, problem.paymentId)).toMatchObject([
      account === "adyen"
        ? { httpStatus: 500, code: "905_1", requestId: expect.stringMatching(/^\w{16}$/) }
        : { httpStatus: 402, code: "card_not_supported", requestId: expect.stringMatching(/^req_/) },
    ]);
  },
);

test("a refused capture, cancel or refund shows too, by its type if it has no code, and a repeat adds nothing", async ({
  cuadre,
  shop,
}) => {
  const refuse = (status, id) => async () => ({
    ...(await fault.status(status, { type: "invalid_request_error", message: "No such token: tok_1" })()),
    headers: { "request-id": id },
  });
  const { body: hold } = await shop.pay({ capture: false });
  cuadre.psp.on(operationRoute(hold, "capture"), refuse(400, "req_1"), refuse(400, "req_2"));
  for (const _ of [1, 2, 3]) await shop.capture(hold);
  cuadre.psp.on(REFUND, refuse(400, "req_3"));
  const { body: refund } = await shop.refund(hold);
  await cuadre.sendRefunds();
  const { body: other } = await shop.pay({ orderId: "other", capture: false });
  cuadre.psp.on(operationRoute(other, "cancel"), refuse(400, "req_4"));
  await shop.cancel(other);

  expect([await errorsOf(cuadre, hold.id), await errorsOf(cuadre, other.id)]).toMatchObject([
    [
      { call: "capture", code: "invalid_request_error", requestId: "req_1", refundId: null },
      { call: "refund", requestId: "req_3", refundId: refund.refundId },
    ],
    [{ call: "cancel", requestId: "req_4" }],
  ]);
});

test("120,000,000 VND is for Stripe to judge", async ({ shop }) => {
  expect((await shop.pay({ amount: 120_000_000, currency: "VND" })).body.status).toBe("CAPTURED");
  expect((await shop.pay({ orderId: "2", amount: 999_999_999_999, currency: "UGX" })).body.declineCode).toBe(
    "amount_not_accepted",
  );
});
