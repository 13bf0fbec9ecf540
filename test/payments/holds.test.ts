import { describe, expect } from "vitest";
import { ACCOUNTS, CHARGE_AT, daysFromNow, operationRoute, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

describe.for(ACCOUNTS)("at %s", (account) => {
  const it = test.extend({
    shop: ({ cuadre }, use) => use(cuadre.shopAt(account)),
    hold: async ({ shop }, use) => use((await shop.pay({ capture: false })).body),
  });

  it("a hold, a partial capture, a refund, a dispute, a timeout and the report reconcile with no break", async ({
    cuadre,
    shop,
    hold,
  }) => {
    expect(hold).toMatchObject({ status: "AUTHORIZED", capturedAmount: 0, pspAccount: account });
    expect((await shop.refund(hold)).body.code).toBe("payment_not_refundable");
    expect((await shop.capture(hold, { amount: 60_000 })).status).toBe(account === "adyen" ? 202 : 200);
    await cuadre.settle();
    expect((await shop.refund(hold, { amount: 60_001 })).body.remainingAmount).toBe(60_000);
    await shop.refund(hold, { amount: 10_000 });
    await cuadre.settle();
    await cuadre.hearOf(hold, "dispute", { amount: 50_000 });

    const { status, body: late } = await shop.pay({ orderId: "ORD-2", source: "tok_sim_timeoutCharged" });
    expect([status, late.status]).toEqual([202, "UNKNOWN"]);
    await cuadre.recoverAfter();

    await cuadre.publishReport(account);
    await cuadre.hearAll();
    for (const _ of [1, 2]) {
      await cuadre.lambdas.invoke("fetch-reports", {});
      await cuadre.passTime("10 seconds");
    }
    await cuadre.drain("settlement-files");

    expect(await cuadre.openBreaks(daysFromNow(10))).toEqual([]);
    expect(await shop.payment(hold)).toMatchObject({
      status: "CAPTURED",
      amount: 100_000,
      capturedAmount: 60_000,
      refundedAmount: 10_000,
      disputedAmount: 50_000,
    });
    expect(await shop.eventTypes(hold)).toEqual([
      "PaymentAuthorized",
      "PaymentCaptured",
      "RefundRequested",
      "RefundSucceeded",
      "DisputeOpened",
    ]);
    expect(await shop.payment(late)).toMatchObject({ status: "CAPTURED" });
    expect(await cuadre.batches()).toMatchObject([
      { charges: 160_000, refunds: 10_000, chargebacks: 50_000, remainder: 0 },
    ]);
    expect([(await cuadre.books()).charges.length, await cuadre.balance(`psp:${account}`)]).toEqual([2, 0]);
  });

  it("a capture above the hold, or in the wrong state, is a 409 that names the state", async ({
    cuadre,
    shop,
    hold,
  }) => {
    expect((await shop.capture(hold, { amount: 100_001 }, "key")).body).toMatchObject({
      status: 409,
      code: "capture_exceeds_hold",
      paymentStatus: "AUTHORIZED",
    });
    await shop.capture(hold, {}, "key");
    await cuadre.settle();

    for (const refused of [await shop.capture(hold), await shop.cancel(hold)]) {
      expect(refused.body).toMatchObject({
        status: 409,
        code: "payment_in_wrong_state",
        detail: "The payment is CAPTURED.",
      });
    }
    expect((await cuadre.otherShop.capture(hold)).status).toBe(404);
  });

  it("a capture's key gets its one answer, and no other request", async ({ cuadre, shop, hold }) => {
    await shop.capture(hold, { amount: 500 }, "key");
    await cuadre.settle();
    const first = await shop.capture(hold, { amount: 500 }, "key");
    await shop.refund(hold);

    expect(await shop.capture(hold, { amount: 500 }, "key")).toMatchObject({
      status: 200,
      text: first.text,
      headers: { "idempotent-replayed": "true" },
    });
    expect([
      (await shop.capture(hold, { amount: 600 }, "key")).status,
      (await shop.cancel(hold, "key")).status,
    ]).toEqual([422, 422]);
    expect(cuadre.psp.callsTo(operationRoute(hold, "capture"))).toHaveLength(1);
  });

  it("a capture's key that is still running gets 409", async ({ cuadre, shop, hold }) => {
    const call = cuadre.psp.hold(operationRoute(hold, "capture"));
    const first = shop.capture(hold, {}, "key");
    await call.arrived;
    const { body } = await shop.capture(hold, {}, "key");
    call.release();
    await first;

    expect(body.code).toBe("request_in_progress");
  });

  it("a partial capture that is taken back leaves nothing in the books", async ({ cuadre, shop, hold }) => {
    await shop.capture(hold, { amount: 60_000 });
    await cuadre.settle();
    await cuadre.hearOf(hold, "take-back");

    expect([(await shop.payment(hold)).status, await cuadre.bothBalances(hold)]).toEqual(["REVERSED", [0, 0]]);
  });

  it("a cancelled hold frees its order, but only once the PSP has released it", async ({ cuadre, shop, hold }) => {
    cuadre.psp.on(operationRoute(hold, "cancel"), fault.status(500));
    expect(await shop.cancel(hold)).toMatchObject({
      status: 202,
      body: { status: "AUTHORIZED", pendingOperation: "CANCEL" },
    });
    expect((await shop.pay()).status).toBe(409);

    await cuadre.recoverAfter("3 days");
    await cuadre.settle();
    expect([cuadre.atPsp(hold).state, await shop.eventTypes(hold)]).toEqual([
      "cancelled",
      ["PaymentAuthorized", "PaymentCancelled"],
    ]);
    expect((await shop.pay()).status).toBe(201);
  });

  it.for([
    ["is lost", fault.status(500)],
    ["lands, and its answer is lost", fault.after(fault.status(500))],
  ])("a capture that %s is finished once by recovery", async ([, failure], { cuadre, shop, hold }) => {
    cuadre.psp.on(operationRoute(hold, "capture"), failure);
    expect(await shop.capture(hold, { amount: 700 })).toMatchObject({
      status: 202,
      body: { pendingOperation: "CAPTURE" },
    });

    await cuadre.recoverAfter();
    await cuadre.settle();
    expect(await shop.payment(hold)).toMatchObject({ status: "CAPTURED", capturedAmount: 700, pendingOperation: null });
    expect(cuadre.atPsp(hold)).toMatchObject({ captures: 1, captured: 700 });
    expect(
      new Set(cuadre.psp.callsTo(operationRoute(hold, "capture")).map(({ headers }) => headers["idempotency-key"]))
        .size,
    ).toBe(1);
  });

  it("a capture that stays unknown is not sent after its key may be gone, and a person can give the hold back", async ({
    cuadre,
    shop,
    hold,
  }) => {
    cuadre.psp.on(operationRoute(hold, "capture"), fault.status(500));
    await shop.capture(hold);
    await cuadre.recoverAfter("24 hours");
    expect(cuadre.psp.callsTo(operationRoute(hold, "capture"))).toHaveLength(1);

    await cuadre.ops.post(`/breaks/${(await cuadre.breaks())[0].id}/declare-not-moved`, { reason: "Still held" });
    expect(await shop.payment(hold)).toMatchObject({ status: "AUTHORIZED", pendingOperation: null });
  });

  it("of a cancel and a capture that race, one wins, as the PSP's books have it", async ({ cuadre, shop, hold }) => {
    const lock = await cuadre.lockPayment(hold);
    const racing = Promise.all([shop.capture(hold), shop.cancel(hold)]);
    await lock.releaseOnceBlocking(2);
    const answers = await racing;
    await cuadre.settle();

    expect(answers.filter(({ status }) => status === 409)).toHaveLength(1);
    const winner = answers[0].status === 409 ? "CANCELLED" : "CAPTURED";
    expect([(await shop.payment(hold)).status, cuadre.atPsp(hold).state]).toEqual([winner, winner.toLowerCase()]);
  });

  it("a hold that expires is cancelled, even while its capture is on the way", async ({ cuadre, shop, hold }) => {
    const capture = cuadre.psp.hold(operationRoute(hold, "capture"));
    const capturing = shop.capture(hold, { amount: 5 }, "key");
    await capture.arrived;
    await cuadre.surprise(hold, "expire");
    capture.release();
    await capturing;
    await cuadre.settle();
    await cuadre.recoverAfter();

    expect((await shop.capture(hold, { amount: 5 }, "key")).body).toMatchObject({
      status: 409,
      paymentStatus: "CANCELLED",
    });
    expect([await shop.payment(hold), (await cuadre.books()).charges]).toMatchObject([{ declineCode: "released" }, []]);
  });

  it("a hold that is captured at the PSP is booked for what was taken", async ({ cuadre, shop, hold }) => {
    await cuadre.hearOf(hold, "charge", { amount: 300 });

    expect([await shop.payment(hold), await cuadre.breaks()]).toMatchObject([
      { status: "CAPTURED", capturedAmount: 300 },
      [],
    ]);
  });

  it("a charge that surfaces after an UNKNOWN payment was cancelled is refunded once, and never announced as paid", async ({
    cuadre,
    shop,
  }) => {
    cuadre.psp.on(CHARGE_AT[account], fault.after(fault.status(500)));
    const { body: payment } = await shop.pay();
    expect(await shop.cancel(payment, "key")).toMatchObject({
      status: 202,
      body: { status: "UNKNOWN", pendingOperation: "CANCEL" },
    });

    await cuadre.recoverAfter();
    expect((await shop.pay()).status).toBe(409);
    await cuadre.settle();
    await cuadre.upload(await cuadre.pspReport(account), `${account}/report.csv`);

    expect(await shop.eventTypes(payment)).toEqual([
      "PaymentCancelled",
      "UnexpectedCharge",
      "RefundRequested",
      "RefundSucceeded",
    ]);
    expect((await cuadre.books(payment)).refunds).toMatchObject([{ amount: 100_000 }]);
    expect([(await shop.cancel(payment, "key")).status, (await shop.pay()).status, await cuadre.reconcile()]).toEqual([
      200,
      201,
      [],
    ]);
  });

  it("if that refund fails, the money is a break from which support refunds it", async ({ cuadre, shop }) => {
    cuadre.psp.on(CHARGE_AT[account], fault.after(fault.status(500)));
    const { body: payment } = await shop.pay({ source: "tok_refundFail" });
    await shop.cancel(payment);
    await cuadre.settle();
    await cuadre.deliver(await cuadre.webhook(account === "adyen" ? "REFUNDED_REVERSED" : "refund.failed"));

    const [found] = await cuadre.breaks();
    expect(found).toMatchObject({ reason: "STATUS_MISMATCH", status: "OPEN", pspAmount: 100_000 });
    expect((await cuadre.ops.post(`/breaks/${found.id}/refund`)).body.status).toBe("RESOLVED");
  });

  it("a hold that surfaces after its cancel is released, and never announced", async ({ cuadre, shop }) => {
    cuadre.psp.on(CHARGE_AT[account], fault.after(fault.status(500)));
    const { body: payment } = await shop.pay({ capture: false });
    await shop.cancel(payment);
    await cuadre.recoverAfter();
    await cuadre.settle();

    expect([cuadre.atPsp(payment).state, await shop.eventTypes(payment)]).toEqual(["cancelled", ["PaymentCancelled"]]);
  });

  it("a payment that never reached the PSP is cancelled at once, and its key charges nothing", async ({
    cuadre,
    shop,
  }) => {
    cuadre.psp.on(CHARGE_AT[account], fault.status(429));
    await shop.pay({}, "key");
    const [payment] = (await shop.get("/payments")).body.data;

    expect((await shop.cancel(payment)).body.status).toBe("CANCELLED");
    expect([(await shop.pay({}, "key")).body.declineCode, (await cuadre.books()).charges]).toEqual(["cancelled", []]);
  });
});

test("a Stripe hold whose expiry webhook is lost is found by recovery, and an idle hold is never a break", async ({
  cuadre,
  shop,
}) => {
  const { body: hold } = await shop.pay({ capture: false });
  await cuadre.recoverAfter("8 days");
  await cuadre.surprise(hold, "expire");
  await cuadre.recoverAfter("25 hours");

  expect([(await shop.payment(hold)).status, await cuadre.breaks()]).toEqual(["CANCELLED", []]);
});

test("Stripe's refund object for an expired hold is not money", async ({ cuadre, shop }) => {
  const { body: hold } = await shop.pay({ capture: false });
  await cuadre.hearOf(hold, "expire");
  const refund = {
    id: "re_1",
    status: "succeeded",
    amount: 100_000,
    currency: "eur",
    payment_intent: hold.pspReference,
  };
  await cuadre.deliver(cuadre.signedWebhook("refund.created", { ...refund, reason: "expired_uncaptured_charge" }));

  expect(await shop.eventTypes(hold)).toEqual(["PaymentAuthorized", "PaymentCancelled"]);
});

describe("after a person has declared that nothing moved", () => {
  async function payAndDeclare(cuadre, request, meanwhile) {
    cuadre.psp.on(CHARGE_AT.adyen, fault.after(fault.status(500)));
    const { body: payment } = await cuadre.adyenShop.pay(request);
    await meanwhile?.(payment);
    await cuadre.recoverAfter("24 hours");
    await cuadre.ops.post(`/breaks/${(await cuadre.breaks())[0].id}/declare-not-moved`, { reason: "Not there" });
    await cuadre.settle();
    return payment;
  }

  test("a hold that surfaces is a break", async ({ cuadre }) => {
    await payAndDeclare(cuadre, { capture: false });

    expect(await cuadre.breaks()).toContainEqual(
      expect.objectContaining({ reason: "STATUS_MISMATCH", status: "OPEN" }),
    );
  });

  test("a cancelled payment's charge is still refunded", async ({ cuadre }) => {
    const payment = await payAndDeclare(cuadre, {}, (unknown) => cuadre.adyenShop.cancel(unknown));

    expect((await cuadre.books(payment)).refunds).toMatchObject([{ amount: 100_000 }]);
  });
});

test("a payment's first final answer shows an operation that no event has told of", async ({ cuadre, shop }) => {
  const payment = await cuadre.unknown({ capture: false }, "key");
  await cuadre.recoverAfter();
  const hold = await shop.payment(payment);
  cuadre.psp.on(operationRoute(hold, "cancel"), fault.status(500));
  await shop.cancel(hold);

  expect((await shop.pay({ capture: false }, "key")).body.pendingOperation).toBe("CANCEL");
});
