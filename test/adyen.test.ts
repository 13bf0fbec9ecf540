import { expect } from "vitest";
import { localSecrets } from "../infra/local/home.ts";
import { notificationOf } from "../infra/local/psp/adyen/notifications.ts";
import { CHARGE_AT, daysFromNow, test } from "./support/cuadre.ts";
import { fault } from "./support/wiretap.ts";

const it = test.extend({
  shop: ({ cuadre }, use) => use(cuadre.adyenShop),
  payment: async ({ shop }, use) => use((await shop.pay()).body),
});

const refusal = (status, errorCode) => async () => ({ status, body: JSON.stringify({ status, errorCode }) });

function notification({ home }, item, keys = {}) {
  const defaults = {
    pspReference: "X1",
    merchantReference: "",
    success: true,
    at: (Date.now() / 1000) >> 0,
    amount: { value: 100_000, currency: "EUR" },
  };
  const body = JSON.stringify(notificationOf({ ...defaults, ...item }, { ...localSecrets(home).adyen, ...keys }));
  return { method: "POST", url: "/v1/webhooks/adyen", body };
}

async function refundOf(cuadre, payment, amount) {
  const { body: refund } = await cuadre.adyenShop.refund(payment, { amount });
  await cuadre.settle();
  return refund;
}

it("a decline is an HTTP 200, and gets the code that Stripe's would", async ({ shop }) => {
  expect((await shop.pay({ source: "tok_chargeDeclinedInsufficientFunds" })).body).toMatchObject({
    status: 402,
    declineCode: "insufficient_funds",
    pspDeclineCode: "Not enough balance",
  });
});

it.for([
  ["ISK", 500, 50_000],
  ["CLP", 500, 50_000],
  ["IDR", 1_500_000, 15_000],
  ["CVE", 300, 3],
  ["UGX", 5, 5],
  ["KWD", 1_251, 1_251],
])(
  "%s has Adyen's own decimals on the wire, and ISO's in the books",
  async ([currency, amount, value], { cuadre, shop }) => {
    await shop.pay({ currency, amount });
    await cuadre.settle();
    await cuadre.upload(await cuadre.pspReport("adyen"), "adyen/report.csv");

    expect(JSON.parse(cuadre.psp.callsTo(CHARGE_AT.adyen)[0].body).amount).toEqual({ currency, value });
    expect([(await cuadre.books()).charges, await cuadre.reconcile(daysFromNow(10))]).toMatchObject([[{ amount }], []]);
  },
);

it("an amount that Adyen cannot express is a 400 before anything is written", async ({ cuadre, shop }) => {
  expect((await shop.pay({ currency: "IDR", amount: 150 })).body).toMatchObject({ status: 400, field: "amount" });
  expect(await cuadre.count("idempotency_keys")).toBe(0);

  const { body: hold } = await shop.pay({ currency: "IDR", amount: 200, capture: false });
  expect((await shop.capture(hold, { amount: 150 })).body).toMatchObject({ status: 400, field: "amount" });
  expect((await shop.payment(hold)).pendingOperation).toBeNull();
});

it.for([
  ["a key in use", refusal(422, "704"), 202],
  ["a key store that is down", refusal(503, "703"), 202],
  ["a 422 that is not Adyen's", async () => ({ status: 422, body: "<html>" }), 202],
  ["a validation error", refusal(422, "137"), 402],
  ["throttling", refusal(429, "000"), 503],
])("%s is sorted by what it proves", async ([, answer, status], { cuadre, shop }) => {
  cuadre.psp.on(CHARGE_AT.adyen, answer);

  expect((await shop.pay()).status).toBe(status);
});

it.for(["slow", "webhookFirst", "timeoutLost", "errorCharged"])(
  "tok_sim_%s ends in one capture, with no lookup",
  async (card, { cuadre, shop }) => {
    const { body: payment } = await shop.pay({ source: `tok_sim_${card}` });
    await cuadre.recoverAfter();
    await cuadre.settle();

    expect([await shop.eventTypes(payment), (await cuadre.books()).charges.length]).toEqual([["PaymentCaptured"], 1]);
    expect(cuadre.psp.calls.filter(({ method }) => method === "GET")).toEqual([]);
  },
);

it("a capture's failure, though its success is true, reverses it, and Adyen's second try captures it again in any order", async ({
  cuadre,
  shop,
  payment,
}) => {
  const failure = await cuadre.surprise(payment, "take-back", { willRetry: true });
  expect(failure.body).toContain('"success": "true"');
  await cuadre.deliver(failure);
  await cuadre.deliver(await cuadre.webhook("AUTHORISATION"));
  expect([(await shop.payment(payment)).status, (await shop.pay()).status]).toEqual(["REVERSED", 409]);

  await cuadre.hearOf(payment, "charge");
  const secondFailure = await cuadre.surprise(payment, "take-back", { willRetry: true });
  await cuadre.hearOf(payment, "charge");
  await cuadre.deliver(secondFailure);
  expect([(await shop.payment(payment)).status, await cuadre.bothBalances(payment)]).toEqual([
    "CAPTURED",
    [100_000, 100_000],
  ]);
});

it("a failed refund that Adyen may still pay keeps its amount, with a break, until it is paid", async ({
  cuadre,
  shop,
  payment,
}) => {
  const refund = await refundOf(cuadre, payment, 60_000);
  await cuadre.hearOf(payment, "stall-refund");

  expect(await shop.refundState(refund)).toMatchObject({ status: "PENDING", pspFailureCode: "REFUND_FAILED" });
  expect((await shop.refund(payment, { amount: 60_000 })).body.code).toBe("refund_exceeds_remaining");
  expect([await cuadre.breaks(), await cuadre.bothBalances(payment)]).toMatchObject([
    [{ status: "OPEN", refundId: refund.refundId }],
    [100_000, 100_000],
  ]);

  await cuadre.hearOf(payment, "retry-refund");
  await cuadre.upload(await cuadre.pspReport("adyen"), "adyen/report.csv");
  expect([(await shop.refundState(refund)).status, await cuadre.bothBalances(payment)]).toEqual([
    "SUCCEEDED",
    [40_000, 40_000],
  ]);
  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);
});

it("a refund's failure that overtakes its lost answer and its success is not taken for another refund", async ({
  cuadre,
  shop,
  payment,
}) => {
  cuadre.psp.on(`POST /v72/payments/${payment.pspReference}/refunds`, fault.after(fault.status(500)));
  await shop.refund(payment, { amount: 500 });
  await cuadre.sendRefunds();
  await cuadre.hearOf(payment, "stall-refund");
  await cuadre.deliver(await cuadre.webhook("REFUND"));
  await cuadre.recoverAfter();

  expect((await shop.get("/refunds")).body.data).toMatchObject([{ origin: "API", status: "PENDING" }]);
});

it("a refund that Adyen receives and then refuses frees its amount", async ({ cuadre, shop, payment }) => {
  await cuadre.surprise(payment, "refund", { amount: 60_000 });
  const { body: refund } = await shop.refund(payment, { amount: 60_000 });
  await cuadre.sendRefunds();
  expect((await shop.refundState(refund)).status).toBe("PENDING");

  await cuadre.settle();
  expect([(await shop.refundState(refund)).status, (await shop.payment(payment)).refundedAmount]).toEqual([
    "FAILED",
    60_000,
  ]);
});

it("a capture that Adyen refuses by webhook leaves the hold, and says so", async ({ cuadre, shop }) => {
  const { body: hold } = await shop.pay({ capture: false });
  cuadre.psp.on(`POST /v72/payments/${hold.pspReference}/captures`, async () => ({
    status: 201,
    body: '{"pspReference":"X1","status":"received"}',
  }));
  await shop.capture(hold, {}, "key");
  await cuadre.deliver(
    notification(cuadre, { eventCode: "CAPTURE", originalReference: hold.pspReference, success: false, reason: "No" }),
  );

  expect((await shop.capture(hold, {}, "key")).body).toMatchObject({
    status: 409,
    paymentStatus: "AUTHORIZED",
    pspDeclineCode: "No",
  });
  expect(await shop.eventTypes(hold)).toEqual(["PaymentAuthorized", "PaymentAuthorized"]);
});

it("the release of a partial capture's rest does not cancel it, even if it comes first", async ({ cuadre, shop }) => {
  const { body: hold } = await shop.pay({ capture: false });
  await shop.capture(hold, { amount: 60_000 });
  await cuadre.deliver(
    notification(cuadre, {
      eventCode: "EXPIRE",
      pspReference: hold.pspReference,
      amount: { value: 40_000, currency: "EUR" },
    }),
  );
  await cuadre.settle();

  expect(await shop.eventTypes(hold)).toEqual(["PaymentAuthorized", "PaymentCaptured"]);
});

it("a dispute is followed through its reversal and its second chargeback", async ({ cuadre, shop, payment }) => {
  const statuses = [];
  for (const [name, status] of [
    ["dispute", "warning_needs_response"],
    ...["needs_response", "won", "lost"].map((next) => ["move-dispute", next]),
  ]) {
    await cuadre.hearOf(payment, name, { status });
    statuses.push(...(await shop.get(`/payments/${payment.id}/disputes`)).body.data.map((dispute) => dispute.status));
  }
  await cuadre.upload(await cuadre.pspReport("adyen"), "adyen/report.csv");

  expect([statuses, await cuadre.reconcile(daysFromNow(10))]).toEqual([["INQUIRY", "OPEN", "WON", "LOST"], []]);
});

it("a webhook with a wrong signature is refused, and one of another merchant account is passed over", async ({
  cuadre,
  shop,
  payment,
}) => {
  const chargeback = { eventCode: "CHARGEBACK", originalReference: payment.pspReference };
  const genuine = notification(cuadre, chargeback);
  const answers = [];
  for (const webhook of [
    notification(cuadre, chargeback, { hmacKey: "00" }),
    { ...genuine, body: genuine.body.replace("100000", "1") },
    notification(cuadre, chargeback, { merchantAccount: "Other" }),
  ]) {
    answers.push((await cuadre.deliver(webhook)).status);
  }

  expect([answers, await shop.payment(payment)]).toEqual([[400, 400, 200], payment]);
});

it("a report is fetched only from the account's own folder on its own host", async ({ cuadre }) => {
  const { pspUrl } = cuadre.settings;
  const elsewhere = cuadre.aws.secrets.get("psp").adyen.apiUrl.replace("/v72", "");
  const folder = "/reports/download/MerchantAccount/SimulatedECOM";
  for (const base of [elsewhere + folder, `${pspUrl}${folder}/../Other`]) {
    await cuadre.deliver(
      notification(cuadre, { eventCode: "REPORT_AVAILABLE", reason: `${base}/settlement_detail_report_batch_1.csv` }),
    );
  }
  await cuadre.lambdas.invoke("fetch-reports", {});

  const refused = { status: "WAITING", failure: expect.stringContaining("does not lie under") };
  expect((await cuadre.ops.get("/report-fetches")).body.data).toMatchObject([refused, refused]);
  expect(cuadre.psp.calls.filter(({ url }) => url.includes("download"))).toEqual([]);
});
