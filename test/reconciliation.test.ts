import { expect } from "vitest";
import { daysFromNow, REFUND, test } from "./support/cuadre.ts";
import { ADYEN_HEADER, csv, lineFor, plain, STRIPE_HEADER } from "./support/files.ts";
import { fault } from "./support/wiretap.ts";

async function capturedAt(cuadre, at) {
  const payment = await cuadre.captured();
  await cuadre.sql("UPDATE payments SET captured_at = $2 WHERE id = $1", [payment.id, at]);
  return { ...payment, createdAt: at };
}

test("payments and refunds made through the API agree with the simulator's own report", async ({ cuadre, shop }) => {
  const [euros, yen] = [await cuadre.captured(), await cuadre.captured({ amount: 500, currency: "JPY" })];
  await shop.pay({ source: "tok_chargeDeclined" });
  for (const amount of [2_500, 2_500]) await shop.refund(euros, { amount });
  await shop.refund(yen);
  await shop.refund(await cuadre.captured({ source: "tok_refundFail" }));
  await cuadre.sendRefunds();
  await cuadre.deliver(await cuadre.webhook("refund.failed"));

  expect(await cuadre.upload(await cuadre.pspReport())).toMatchObject({ status: "LOADED", format: "stripe", rows: 8 });
  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);
  expect(cuadre.lastRun).toMatchObject({ newLines: 8, repairs: 0, unresolvedBreaks: 0 });
  expect(await cuadre.balance("fees:stripe")).toBe(5_800);
});

test("each difference gives one break: status first, then currency, then amount", async ({ cuadre, shop }) => {
  const [cheaper, inDollars, both] = [await cuadre.captured(), await cuadre.captured(), await cuadre.captured()];
  const failed = await shop.payment({ id: (await shop.pay({ source: "tok_chargeDeclined" })).body.paymentId });
  await cuadre.upload(
    plain(
      lineFor(cheaper, { amount: "999.99" }),
      lineFor(inDollars, { currency: "USD" }),
      lineFor(both, { currency: "USD", amount: "1" }),
      lineFor(failed, { currency: "USD" }),
      lineFor(cheaper, { reference: "pi_stranger" }),
      lineFor(cheaper, { type: "REFUND", amount: "3" }),
      lineFor(cheaper, { type: "Teleport", reference: "odd" }),
    ),
  );

  const breaks = await cuadre.reconcile();
  expect(breaks).toHaveLength(7);
  for (const expected of [
    {
      reason: "AMOUNT_MISMATCH",
      paymentId: cheaper.id,
      orderId: cheaper.orderId,
      internalAmount: 100_000,
      pspAmount: 99_999,
    },
    { reason: "CURRENCY_MISMATCH", paymentId: inDollars.id, currency: "EUR", pspCurrency: "USD", pspAmount: 100_000 },
    { reason: "CURRENCY_MISMATCH", paymentId: both.id },
    { reason: "STATUS_MISMATCH", paymentId: failed.id },
    { reason: "MISSING_INTERNAL", kind: "CHARGE", pspReference: "pi_stranger", internalAmount: null },
    { reason: "MISSING_INTERNAL", kind: "REFUND", pspReference: cheaper.pspReference, pspAmount: 300 },
    { reason: "UNRECOGNISED_LINE", pspReference: "odd" },
  ]) {
    expect(breaks).toContainEqual(expect.objectContaining(expected));
  }
  expect(await shop.payment(cheaper)).toEqual(cheaper);
});

test("a net that differs from the gross by the fee, or by conversion, is no break", async ({ cuadre }) => {
  const [first, second] = [await cuadre.captured(), await cuadre.captured()];
  await cuadre.upload(
    csv(
      ADYEN_HEADER,
      `${first.pspReference},,2026-05-04 10:00:00,CEST,Settled,m1,EUR,,1000.00,EUR,,988.50,11.50,7`,
      `${second.pspReference},,2026-05-04 10:00:00,CEST,Settled,m2,EUR,,1000.00,USD,,1070.00,12.00,7`,
      ",,2026-05-05 01:00:00,CEST,MerchantPayout,TX1XT,,,,EUR,988.50,,,7",
    ),
  );

  expect(await cuadre.reconcile()).toEqual([]);
  expect([await cuadre.balance("fees:stripe"), await cuadre.balance("fees:stripe", "USD")]).toEqual([1_150, 1_200]);
  expect(await cuadre.balance("bank")).toBe(98_850);
});

test("a break is suspected by one run, opened by the next, and resolved by later evidence", async ({ cuadre }) => {
  const [settled, late] = [
    await capturedAt(cuadre, "2026-05-04T09:00:00Z"),
    await capturedAt(cuadre, "2026-05-04T18:00:00Z"),
  ];
  await cuadre.upload(plain(lineFor(settled)));

  const [suspected] = await cuadre.reconcile();
  expect(suspected).toMatchObject({
    reason: "MISSING_AT_PSP",
    status: "SUSPECTED",
    paymentId: late.id,
    pspAmount: null,
  });
  expect(await cuadre.reconcile("2026-05-05T00:00:00Z")).toEqual([suspected]);
  expect(await cuadre.reconcile()).toEqual([{ ...suspected, status: "OPEN" }]);
  expect(await cuadre.reconcile()).toHaveLength(1);
  expect((await cuadre.ops.get("/breaks?status=SUSPECTED")).body.data).toEqual([]);

  await cuadre.upload(plain(lineFor(late)));
  expect(await cuadre.reconcile()).toEqual([]);
  await cuadre.relayAll();
  expect(cuadre.published.filter((event) => event.break)).toMatchObject([
    { type: "BreakOpened", break: { id: suspected.id, status: "OPEN" } },
    { type: "BreakResolved", break: { id: suspected.id, status: "RESOLVED" } },
  ]);
});

test.for([
  ["a weekday", "UTC", "2026-05-05T23:59:00Z", "2026-05-07T23:59:00Z"],
  ["a weekend", "Asia/Ho_Chi_Minh", "2026-05-08T23:59:00+07:00", "2026-05-12T23:59:00+07:00"],
  ["the end of summer time", "Europe/Amsterdam", "2026-10-23T23:59:00+02:00", "2026-10-27T23:59:00+01:00"],
  ["the start of summer time", "America/Los_Angeles", "2026-03-06T23:59:00-08:00", "2026-03-10T23:59:00-07:00"],
  ["a Saturday", "UTC", "2026-05-09T23:59:00Z", "2026-05-12T23:59:59Z"],
])("a charge at 23:59 has two business days to settle, over %s", async ([, timeZone, at, due], { cuadre }) => {
  await cuadre.ops.request("PUT", "/psp-accounts/stripe", { timeZone });
  const earlier = await capturedAt(cuadre, at.replace("23:59", "08:00"));
  const late = await capturedAt(cuadre, at);
  await cuadre.upload(plain(lineFor(earlier)));
  const secondsAfter = (seconds) => new Date(Date.parse(due) + seconds * 1000).toISOString();

  expect(await cuadre.reconcile(secondsAfter(-1))).toEqual([]);
  expect(await cuadre.reconcile(secondsAfter(2))).toMatchObject([{ reason: "MISSING_AT_PSP", paymentId: late.id }]);

  await cuadre.upload(plain(lineFor(late, { at: secondsAfter(-3_600) })));
  expect(await cuadre.reconcile(secondsAfter(2))).toEqual([]);
});

test("a charge at 23:59 that settles in the next file is never a break", async ({ cuadre }) => {
  const [friday, lastMinute] = [
    await capturedAt(cuadre, "2026-05-08T12:00:00Z"),
    await capturedAt(cuadre, "2026-05-08T23:59:00Z"),
  ];
  await cuadre.upload(plain(lineFor(friday)));
  for (const day of ["09", "10", "11"]) await cuadre.reconcile(`2026-05-${day}T06:00:00Z`);
  await cuadre.upload(plain(lineFor(lastMinute, { at: "2026-05-11T00:01:00Z" })));
  await cuadre.reconcile("2026-05-20T06:00:00Z");

  expect(await cuadre.breaks()).toEqual([]);
});

test("a day with no file is one break, however many payments it had, until its file comes", async ({ cuadre }) => {
  const monday = await capturedAt(cuadre, "2026-05-04T12:00:00Z");
  const tuesday = [await capturedAt(cuadre, "2026-05-05T12:00:00Z"), await capturedAt(cuadre, "2026-05-05T13:00:00Z")];
  await cuadre.upload(plain(lineFor(monday)));
  expect(await cuadre.reconcile()).toMatchObject([
    { reason: "FILE_MISSING", detail: expect.stringContaining("2026-05-05") },
  ]);

  await cuadre.upload(plain(...tuesday.map((payment) => lineFor(payment))));
  expect(await cuadre.reconcile()).toEqual([]);
});

test("a refund that the PSP never settled is missing too", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment, { amount: 700 });
  await cuadre.sendRefunds();
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { reference: "pi_x", at: daysFromNow(1) })));

  expect(await cuadre.reconcile(daysFromNow(10))).toContainEqual(
    expect.objectContaining({
      reason: "MISSING_AT_PSP",
      kind: "REFUND",
      refundId: refund.refundId,
      internalAmount: 700,
    }),
  );
});

test("a file that arrives twice or under another name, and a repeated run, add no line, transfer or break", async ({
  cuadre,
}) => {
  const payment = await cuadre.captured();
  const file = plain(lineFor(payment, { amount: "1.00" }), lineFor(payment, { type: "FEE", amount: "0.30" }));
  const counts = () =>
    Promise.all(["settlement_lines", "ledger_transfers", "breaks"].map((table) => cuadre.count(table)));
  await cuadre.upload(file);
  await cuadre.reconcile();
  expect(await counts()).toEqual([2, 2, 1]);

  expect(await cuadre.upload(file)).toMatchObject({ status: "LOADED", rows: 2, newRows: 0 });
  await cuadre.upload(file.replaceAll(",", ";").replaceAll("\n", "\r\n"), "stripe/saved again.csv");
  await cuadre.reconcile();
  await cuadre.reconcile();
  expect(await counts()).toEqual([2, 2, 1]);
});

test("a charge that is settled twice is a break, and two identical fee rows both count", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  const fee = lineFor(payment, { reference: "", type: "FEE", amount: "0.25" });
  await cuadre.upload(plain(lineFor(payment), lineFor(payment), fee, fee));

  expect(await cuadre.reconcile()).toMatchObject([
    { reason: "DUPLICATE_AT_PSP", paymentId: payment.id, pspAmount: 100_000 },
  ]);
  expect(await cuadre.balance("fees:stripe")).toBe(50);
});

test("a charge that a later file settles again is a break, until it is reversed", async ({ cuadre }) => {
  const { pspReference } = await cuadre.captured();
  const batch = (number, type, amounts) =>
    csv(ADYEN_HEADER, `${pspReference},,2026-05-04 10:00:00,CEST,${type},m,EUR,${amounts},EUR,${amounts},,${number}`);
  await cuadre.upload(batch(1, "Settled", ",1000"));
  expect(await cuadre.reconcile()).toEqual([]);

  await cuadre.upload(batch(2, "Settled", ",1000"));
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "DUPLICATE_AT_PSP" }]);

  await cuadre.upload(batch(3, "SettledReversed", "1000,"));
  expect(await cuadre.reconcile()).toEqual([]);

  await cuadre.upload(batch(4, "SettledReversed", "1000,"));
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH" }]);
});

test("an UNKNOWN payment that the file shows as charged is matched by our id, captured, announced and audited", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.unknown();
  expect(payment.pspReference).toBeNull();
  await cuadre.upload(await cuadre.pspReport());

  expect(await cuadre.reconcile()).toEqual([]);
  expect(cuadre.lastRun.repairs).toBe(1);
  expect(await shop.payment(payment)).toMatchObject({
    status: "CAPTURED",
    pspReference: expect.stringMatching(/^pi_/),
  });

  await cuadre.deliver(await cuadre.webhook("payment_intent.succeeded"));
  await cuadre.reconcile();
  expect(await shop.eventTypes(payment)).toEqual(["PaymentCaptured"]);
  expect(await cuadre.balance("merchant:shop-1")).toBe(-100_000);
  expect((await cuadre.ops.get("/audit")).body.data).toMatchObject([
    {
      actor: "reconciliation",
      action: "captured",
      paymentId: payment.id,
      evidence: { previousStatus: "UNKNOWN", file: "stripe/report.csv", row: 2 },
    },
  ]);
});

test("an UNKNOWN payment is not repaired from a line of another amount", async ({ cuadre, shop }) => {
  const payment = await cuadre.unknown();
  await cuadre.upload(plain(lineFor(payment, { reference: "pi_1", ourId: payment.id, amount: "10" })));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH", paymentId: payment.id }]);
  expect(await shop.payment(payment)).toEqual(payment);
});

test("a payment repaired from a report without intent ids is the same charge to a webhook, and can be refunded", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.unknown();
  await cuadre.upload((await cuadre.pspReport()).replace("payment_intent_id", "unused"));
  await cuadre.reconcile();
  await cuadre.deliver(await cuadre.webhook("payment_intent.succeeded"));
  await shop.refund(payment);
  await cuadre.sendRefunds();

  expect(await shop.eventTypes(payment)).toEqual(["PaymentCaptured", "RefundRequested", "RefundSucceeded"]);
});

test("a pending refund is finished by a line that names it, never by someone else's of the same amount", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment, { amount: 500 });
  cuadre.psp.on(REFUND, fault.after(fault.status(500)));
  await cuadre.sendRefunds();

  await cuadre.upload(plain(lineFor(payment, { type: "REFUND", amount: "5", refundReference: "re_dashboard" })));
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "MISSING_INTERNAL", refundReference: "re_dashboard" }]);
  expect(await shop.refundState(refund)).toMatchObject({ status: "PENDING" });

  await cuadre.upload(await cuadre.pspReport());
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "MISSING_INTERNAL", status: "OPEN" }]);
  expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
});

test("a line that came before we knew its reference is matched by a later run", async ({ cuadre }) => {
  const payment = await cuadre.unknown();
  const reference = JSON.parse((await cuadre.webhook("payment_intent.succeeded")).body).data.object.id;
  await cuadre.upload(plain(lineFor(payment, { reference })));
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "MISSING_INTERNAL" }]);

  await cuadre.recoverAfter();
  expect(await cuadre.reconcile()).toEqual([]);
});

test("two PSP accounts that use the same reference never match each other", async ({ cuadre }) => {
  const payment = await capturedAt(cuadre, "2026-05-04T12:00:00Z");
  const file = plain(lineFor(payment, { ourId: payment.id }));
  await cuadre.upload(file, "adyen/report.csv");
  expect((await cuadre.reconcile()).map(({ reason, pspAccount }) => `${pspAccount} ${reason}`).sort()).toEqual([
    "adyen MISSING_INTERNAL",
    "stripe FILE_MISSING",
  ]);

  expect(await cuadre.upload(file, "stripe/report.csv")).toMatchObject({ newRows: 1 });
  expect(await cuadre.reconcile()).toMatchObject([{ pspAccount: "adyen", reason: "MISSING_INTERNAL" }]);
});

test("the daily run happens once, however often its schedule fires", async ({ cuadre }) => {
  await cuadre.upload(plain("pi_x,CHARGE,1,EUR,2026-05-04,,"));
  for (const _ of [1, 2]) await cuadre.lambdas.invoke("reconcile", { daily: true });

  expect(await cuadre.breaks()).toMatchObject([{ status: "SUSPECTED" }]);
});

test("a run that is out of time goes on in the next invocation, and escalates nothing by that", async ({ cuadre }) => {
  await cuadre.upload(plain("pi_x,CHARGE,1,EUR,2026-05-04,,"));
  const { status, body: run } = await cuadre.ops.post("/reconciliations", {});
  const statuses = [status, run.status];
  for (const _ of [1, 2]) {
    await cuadre.lambdas.invoke("reconcile", {}, 0);
    statuses.push((await cuadre.ops.get(`/reconciliations/${run.id}`)).body.status);
  }

  expect(statuses).toEqual([202, "QUEUED", "RUNNING", "COMPLETED"]);
  expect(await cuadre.breaks()).toMatchObject([{ status: "SUSPECTED" }]);
});

test("the operator API names a bad field", async ({ cuadre: { ops } }) => {
  expect((await ops.post("/reconciliations", { asOf: "2026-02-30T00:00:00Z" })).body).toMatchObject({
    status: 400,
    field: "asOf",
  });
  expect((await ops.get("/breaks?status=NEW")).body).toMatchObject({ status: 400, field: "status" });
  expect((await ops.request("PUT", "/psp-accounts/x", { timeZone: "+02:00" })).body).toMatchObject({
    status: 400,
    field: "timeZone",
  });
  expect((await ops.request("PUT", "/psp-accounts/X%20Y", {})).body).toMatchObject({ status: 400, field: "name" });
  expect((await ops.post("/uploads", { pspAccount: "stripe", fileName: "../adyen/x" })).body).toMatchObject({
    status: 400,
    field: "fileName",
  });
});

test("an UNKNOWN payment is not repaired from a charge whose reversal stands far below it", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.unknown();
  const row = (type, amounts) =>
    `pi_1,${payment.id},2026-05-04 10:00:00,UTC,${type},m,EUR,${amounts},EUR,${amounts},,1`;
  const fees = Array(20_000).fill(",,2026-05-04 10:00:00,UTC,Fee,,,,,EUR,1,,,1");
  await cuadre.upload(csv(ADYEN_HEADER, row("Settled", ",1000"), ...fees, row("SettledReversed", "1000,")));

  expect(await cuadre.reconcile()).toEqual([]);
  expect(await shop.eventTypes(payment)).toEqual([]);
});

test("an UNKNOWN payment is not repaired from another payment's charge", async ({ cuadre, shop }) => {
  const [other, payment] = [await cuadre.captured(), await cuadre.unknown()];
  await cuadre.upload(plain(lineFor(other, { ourId: payment.id })));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH", paymentId: payment.id }]);
  expect(await shop.payment(payment)).toEqual(payment);
});

test("a line with no reference is a break of its own, whatever the other lines' references", async ({ cuadre }) => {
  await cuadre.upload(plain(...["2", "", "", "3"].map((reference) => `${reference},CHARGE,5,EUR,2026-05-04,,`)));

  expect(await cuadre.reconcile()).toHaveLength(4);
});

test("a Stripe report that comes again with more columns clears the breaks that their lack caused", async ({
  cuadre,
  shop,
}) => {
  const [converted, unknown] = [await cuadre.captured(), await cuadre.unknown()];
  const rows = [
    [`txn_1,2026-05-04 10:00:00,usd,1070,0,1070,charge,ch_1,${converted.pspReference}`, `1000,eur,${converted.id}`],
    ["txn_2,2026-05-04 10:00:00,eur,1000,0,1000,charge,ch_2,pi_2", `1000,eur,${unknown.id}`],
  ];
  await cuadre.upload(csv(STRIPE_HEADER, ...rows.map(([few]) => few)));
  expect(await cuadre.reconcile()).toHaveLength(2);

  await cuadre.upload(
    csv(
      `${STRIPE_HEADER},customer_facing_amount,customer_facing_currency,payment_metadata[cuadre_payment_id]`,
      ...rows,
    ),
  );
  expect(await cuadre.reconcile()).toEqual([]);
  expect(await shop.payment(unknown)).toMatchObject({ status: "CAPTURED" });
});

test("a straggler in the next day's file does not turn an absent file into many breaks", async ({ cuadre }) => {
  await capturedAt(cuadre, "2026-05-04T12:00:00Z");
  const straggler = await capturedAt(cuadre, "2026-05-04T23:59:00Z");
  const nextDay = [];
  while (nextDay.length < 20) nextDay.push(await capturedAt(cuadre, "2026-05-05T12:00:00Z"));
  await cuadre.upload(plain(...[straggler, ...nextDay].map((payment) => lineFor(payment))));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "FILE_MISSING" }]);
});
