import { describe, expect } from "vitest";
import { ACCOUNTS, operationRoute, test } from "../support/cuadre.ts";
import { decide, gist, MERCHANT_AT, REVIEW_ALL, setRules, shopWith } from "../support/risk.ts";
import { fault } from "../support/wiretap.ts";

async function inReview(cuadre, account, changes) {
  const shop = await shopWith(cuadre, account, REVIEW_ALL);
  const { body: payment } = await shop.pay(changes, "key");
  expect(payment.status).toBe("IN_REVIEW");
  return { shop, payment };
}

/** Ours, and the PSP's. */
async function ending(cuadre, payment) {
  for (const _ of [1, 2]) await cuadre.hearAll().then(() => cuadre.recoverAfter());
  await cuadre.hearAll();
  const { status, declineCode } = await cuadre.shopAt(payment.pspAccount).payment(payment);
  return `${declineCode ?? status} ${cuadre.atPsp(payment).state}`;
}

describe.for(ACCOUNTS)("at %s", (account) => {
  test("a payment under review is only held, until support approves it", async ({ cuadre }) => {
    const { shop, payment } = await inReview(cuadre, account);
    await cuadre.hearAll();
    await cuadre.recoverAfter("2 days");
    expect([gist(await shop.capture(payment)), gist(await shop.pay()), gist(await shop.pay({}, "key"))]).toEqual([
      "409 payment_in_wrong_state",
      "409 order_already_has_payment",
      "202 IN_REVIEW",
    ]);
    expect([cuadre.atPsp(payment).state, await cuadre.openBreaks()]).toEqual(["held", []]);

    const sam = await cuadre.operator("sam", "support");
    expect(gist(await decide(sam, payment, "approve"))).toBe(account === "stripe" ? "200 CAPTURED" : "202 AUTHORIZED");
    expect(await ending(cuadre, payment)).toBe("CAPTURED captured");
    expect(await shop.eventTypes(payment)).toEqual(["PaymentInReview", "PaymentAuthorized", "PaymentCaptured"]);
    expect([
      gist(await decide(sam, payment, "approve")),
      gist(await decide(sam, payment, "reject")),
      gist(await shop.pay({}, "key")),
    ]).toEqual(["200 CAPTURED", "409 payment_in_wrong_state", "201 CAPTURED"]);
    expect((await cuadre.ops.get("/audit?actor=sam")).body.data).toMatchObject([
      { action: "review_approved", evidence: { reason: "Called the customer" } },
    ]);
  });

  test("a merchant's own hold stays a hold once it is approved", async ({ cuadre }) => {
    const { shop, payment } = await inReview(cuadre, account, { capture: false });

    expect(gist(await decide(cuadre.ops, payment, "approve"))).toBe("200 AUTHORIZED");
    expect(await ending(cuadre, payment)).toBe("AUTHORIZED held");
    await shop.capture(payment, { amount: 500 });
    expect(await ending(cuadre, payment)).toBe("CAPTURED captured");
  });

  test.for([
    ["approve", "201 CAPTURED"],
    ["cancel", "400 invalid_request"],
  ])("a card that it saves pays for nothing before the decision to %s", async ([move, afterwards], { cuadre }) => {
    const { shop, payment } = await inReview(cuadre, account, { save: true, customerId: "eve" });
    await setRules(cuadre, [], MERCHANT_AT[account]);
    await cuadre.hearAll();
    const { id: source } = (await shop.payment(payment)).paymentMethod;
    const renew = async () => gist(await shop.buy({ source, customerId: "eve", offSession: true }));
    expect(await renew()).toBe("400 invalid_request");

    await MOVES[move](cuadre, payment);
    await ending(cuadre, payment);
    expect([await renew(), await cuadre.count("payment_methods WHERE status = 'PROCESSING'")]).toEqual([afterwards, 0]);
  });

  test("a capture at the PSP that goes round the review is booked, and is a break", async ({ cuadre }) => {
    const { payment } = await inReview(cuadre, account);
    await cuadre.surprise(payment, "charge");

    expect(await ending(cuadre, payment)).toBe("CAPTURED captured");
    expect(await cuadre.openBreaks()).toMatchObject([{ reason: "STATUS_MISMATCH", paymentId: payment.id }]);
  });

  const MOVES = {
    approve: ({ ops }, payment) => decide(ops, payment, "approve"),
    reject: ({ ops }, payment) => decide(ops, payment, "reject"),
    cancel: (cuadre, payment) => cuadre.shopAt(account).cancel(payment),
    capture: (cuadre, payment) => cuadre.shopAt(account).capture(payment),
  };

  test.for([
    ["approve", "reject", "CAPTURED captured"],
    ["reject", "approve", "rejected_in_review cancelled"],
    ["approve", "cancel", "CAPTURED captured"],
    ["cancel", "approve", "cancelled cancelled"],
    ["approve", "capture", "CAPTURED captured"],
  ])("of %s and %s at once, the first wins", async ([first, second, end], { cuadre }) => {
    const { payment } = await inReview(cuadre, account);
    const lock = await cuadre.lockPayment(payment);
    const winner = MOVES[first](cuadre, payment);
    await lock.untilBlocking(1);
    const loser = MOVES[second](cuadre, payment);
    await lock.releaseOnceBlocking(2);

    expect([(await winner).status < 300, (await loser).status, await ending(cuadre, payment)]).toEqual([
      true,
      409,
      end,
    ]);
    expect(cuadre.atPsp(payment).captures).toBe(first === "approve" ? 1 : 0);
  });

  test("an approval that comes as the hold expires captures nothing, and frees the order", async ({ cuadre }) => {
    const { shop, payment } = await inReview(cuadre, account);
    await cuadre.surprise(payment, "expire");
    await decide(cuadre.ops, payment, "approve");

    expect(await ending(cuadre, payment)).toMatch(/^(released|processing_error) cancelled$/);
    expect(gist(await shop.pay())).toBe("202 IN_REVIEW");
  });

  test("an approval whose capture is lost is carried out by recovery", async ({ cuadre }) => {
    const { payment } = await inReview(cuadre, account);
    cuadre.psp.on(operationRoute(payment, "capture"), fault.status(503));

    expect([gist(await decide(cuadre.ops, payment, "approve")), await ending(cuadre, payment)]).toEqual([
      "202 AUTHORIZED",
      "CAPTURED captured",
    ]);
  });

  test("what nobody decides raises an alarm after three days, and is released after four", async ({ cuadre }) => {
    const { payment } = await inReview(cuadre, account);
    const dueSoon = async () => (await cuadre.sql("SELECT value FROM gauges WHERE name = 'ReviewsDueSoon'"))[0].value;
    await cuadre.hearAll();
    await cuadre.recoverAfter("71 hours");
    expect(await dueSoon()).toBe(0);
    await cuadre.recoverAfter("24 hours");
    expect([await dueSoon(), cuadre.atPsp(payment).state]).toEqual([1, "held"]);

    await cuadre.recoverAfter("1 hour");
    expect([
      gist(await decide(cuadre.ops, payment, "approve")),
      await ending(cuadre, payment),
      await dueSoon(),
    ]).toEqual(["409 payment_in_wrong_state", "review_expired cancelled", 0]);
  });
});

test("the queue is oldest first, with the signals and the customer's other payments, and each rule counts its reviews", async ({
  cuadre,
}) => {
  const who = { customerEmail: "ann@example.com" };
  await cuadre.captured({ ...who, orderId: "earlier", source: "tok_mastercard" });
  const { buy } = await shopWith(cuadre, "stripe", REVIEW_ALL);
  const payments = [];
  for (const changes of [{ ...who, source: "tok_br" }, {}, {}]) payments.push((await buy(changes)).body);

  const { data, nextCursor } = (await cuadre.ops.get("/reviews?limit=2")).body;
  expect(data).toMatchObject([
    {
      payment: { id: payments[0].id },
      rules: ["all"],
      signals: { cardCountry: "BR" },
      otherPayments: [{ orderId: "earlier" }],
    },
    { payment: { id: payments[1].id }, otherPayments: [{ id: payments[2].id }] },
  ]);
  expect((await cuadre.ops.get(`/reviews?cursor=${nextCursor}`)).body.data).toMatchObject([
    { payment: { id: payments[2].id } },
  ]);

  await decide(cuadre.ops, payments[0], "approve");
  await decide(cuadre.ops, payments[1], "reject");
  const RULES = "/merchants/shop-1/risk-rules";
  expect((await cuadre.ops.get(`${RULES}/hits`)).body.data[0]).toMatchObject({
    rule: "all",
    hits: 3,
    approved: 1,
    rejected: 1,
  });
  expect([
    (await cuadre.ops.get(`${RULES}/payments?rule=all`)).body.data.length,
    (await cuadre.ops.get("/reviews")).body.data.length,
  ]).toEqual([3, 1]);
});
