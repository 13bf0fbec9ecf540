import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { daysFromNow, test } from "../support/cuadre.ts";
import { lineFor, plain } from "../support/files.ts";

test.for([
  ["a weekday", "UTC", "2026-05-05T23:59:00Z", "2026-05-07T23:59:00Z"],
  ["a weekend", "Asia/Ho_Chi_Minh", "2026-05-08T23:59:00+07:00", "2026-05-12T23:59:00+07:00"],
  ["the end of summer time", "Europe/Amsterdam", "2026-10-23T23:59:00+02:00", "2026-10-27T23:59:00+01:00"],
  ["the start of summer time", "America/Los_Angeles", "2026-03-06T23:59:00-08:00", "2026-03-10T23:59:00-07:00"],
  ["a Saturday", "UTC", "2026-05-09T23:59:00Z", "2026-05-12T23:59:59Z"],
])("a charge at 23:59 has two business days to settle, over %s", async ([, timeZone, at, due], { cuadre }) => {
  await cuadre.ops.request("PUT", "/psp-accounts/stripe", { timeZone });
  const earlier = await cuadre.capturedAt(at.replace("23:59", "08:00"));
  const late = await cuadre.capturedAt(at);
  await cuadre.upload(plain(lineFor(earlier)));
  const secondsAfter = (seconds) => new Date(Date.parse(due) + seconds * 1000).toISOString();

  expect(await cuadre.reconcile(secondsAfter(-1))).toEqual([]);
  expect(await cuadre.reconcile(secondsAfter(2))).toMatchObject([{ reason: "MISSING_AT_PSP", paymentId: late.id }]);

  await cuadre.upload(plain(lineFor(late, { at: secondsAfter(-3_600) })));
  expect(await cuadre.reconcile(secondsAfter(2))).toEqual([]);
});

test("a charge at 23:59 that settles in the next file is never a break", async ({ cuadre }) => {
  const [friday, lastMinute] = [
    await cuadre.capturedAt("2026-05-08T12:00:00Z"),
    await cuadre.capturedAt("2026-05-08T23:59:00Z"),
  ];
  await cuadre.upload(plain(lineFor(friday)));
  for (const day of ["09", "10", "11"]) await cuadre.reconcile(`2026-05-${day}T06:00:00Z`);
  await cuadre.upload(plain(lineFor(lastMinute, { at: "2026-05-11T00:01:00Z" })));
  await cuadre.reconcile("2026-05-20T06:00:00Z");

  expect(await cuadre.breaks()).toEqual([]);
});

test("a day with no file is one break, however many payments it had, until its file comes", async ({ cuadre }) => {
  const monday = await cuadre.capturedAt("2026-05-04T12:00:00Z");
  const tuesday = [await cuadre.capturedAt("2026-05-05T12:00:00Z"), await cuadre.capturedAt("2026-05-05T13:00:00Z")];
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

test("a straggler in the next day's file does not turn an absent file into many breaks", async ({ cuadre }) => {
  await cuadre.capturedAt("2026-05-04T12:00:00Z");
  const straggler = await cuadre.capturedAt("2026-05-04T23:59:00Z");
  const nextDay = [];
  while (nextDay.length < 20) nextDay.push(await cuadre.capturedAt("2026-05-05T12:00:00Z"));
  await cuadre.upload(plain(...[straggler, ...nextDay].map((payment) => lineFor(payment))));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "FILE_MISSING" }]);
});

test("a run in small steps finds each overdue payment of each account", async ({ cuadre }) => {
  for (const account of ["stripe", "adyen"]) {
    for (const order of [1, 2, 3]) await cuadre.shopAt(account).pay({ orderId: `${account}-${order}` });
    await cuadre.upload(
      await cuadre.pspReport(account).then((report) => report.split("\n").slice(0, 2).join("\n")),
      `${account}/a.csv`,
    );
  }
  await cuadre.ops.post("/reconciliations", { asOf: daysFromNow(10) });
  while ((await cuadre.sql("SELECT advance_reconciliation(1) AS more"))[0].more);

  const missing = (await cuadre.breaks()).filter(({ reason }) => reason === "MISSING_AT_PSP");
  expect(missing.map(({ orderId }) => orderId).sort()).toEqual(["adyen-2", "adyen-3", "stripe-2", "stripe-3"]);
});

test("a refund that was paid and returned is settled, although both its lines came before its webhooks", async ({
  cuadre,
}) => {
  const payment = await cuadre.captured({ source: "tok_refundFail" }, "adyen");
  await cuadre.adyenShop.refund(payment);
  await cuadre.sendRefunds();
  await cuadre.webhook("REFUNDED_REVERSED");
  await cuadre.upload(await cuadre.pspReport("adyen"));
  await cuadre.reconcile();
  await cuadre.hearAll();

  expect([await cuadre.reconcile(), (await cuadre.ops.get("/unsettled")).body.data]).toEqual([[], []]);
});

test("so is a won dispute, although both its lines came before it was known", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  await cuadre.surprise(payment, "dispute");
  await cuadre.surprise(payment, "move-dispute", { status: "won" });
  await cuadre.upload(await cuadre.pspReport());
  await cuadre.reconcile();
  await cuadre.hearAll();

  expect([await cuadre.reconcile(), (await cuadre.ops.get("/unsettled")).body.data]).toEqual([[], []]);
});

test.for([
  ["a won chargeback is released", ["dispute"], ["move-dispute", { status: "won" }], [], [100_000, 100_000]],
  [
    "a dashboard refund that came back is a break",
    ["refund", { amount: 700 }],
    ["stall-refund"],
    [{ reason: "STATUS_MISMATCH", kind: "REFUND" }],
    [99_300, 100_000],
  ],
])(
  "%s at once, if its first webhook comes after both its lines, and its second never",
  async ([, first, second, breaks, balances], { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    const late = await cuadre.surprise(payment, ...first);
    await setTimeout(1_000); // A report's times are whole seconds.
    await cuadre.surprise(payment, ...second);
    await cuadre.upload(await cuadre.pspReport("adyen"));
    await cuadre.reconcile();
    await cuadre.deliver(late);

    expect(await cuadre.reconcile()).toMatchObject(breaks);
    expect(await cuadre.bothBalances(payment)).toEqual(balances);
  },
);

/** Money that goes, comes back and goes again at Adyen. */
const THERE_AND_BACK_AND_THERE = [
  ["a refund", ["refund", { amount: 700 }], ["stall-refund"], ["retry-refund"]],
  ["a chargeback", ["dispute"], ["move-dispute", { status: "won" }], ["move-dispute", { status: "lost" }]],
];

test.for(THERE_AND_BACK_AND_THERE)(
  "%s that moved three times is settled, although all its lines came before its last two webhooks",
  async ([, first, ...later], { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    await cuadre.hearOf(payment, ...first);
    for (const surprise of later) await cuadre.surprise(payment, ...surprise);
    await cuadre.upload(await cuadre.pspReport("adyen"));
    await cuadre.reconcile();
    await cuadre.hearAll();

    expect(await cuadre.reconcile()).toEqual([]);
    expect((await cuadre.ops.get("/unsettled")).body.data).toEqual([]);
  },
);

test.for(THERE_AND_BACK_AND_THERE)(
  "%s that moved three times is no break while its last line is not due",
  async ([, first, second, third], { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    for (const surprise of [first, second]) await cuadre.hearOf(payment, ...surprise);
    const report = await cuadre.pspReport("adyen");
    await cuadre.hearOf(payment, ...third);
    await cuadre.upload(report);

    expect(await cuadre.reconcile()).toEqual([]);
    expect(await cuadre.reconcile(daysFromNow(10))).toMatchObject([{ reason: "STATUS_MISMATCH" }]);
  },
);

test.for(THERE_AND_BACK_AND_THERE)(
  "%s that moved again after a run still awaits its last line when its file is replaced",
  async ([, first, second, third], { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    for (const surprise of [first, second]) await cuadre.hearOf(payment, ...surprise);
    const report = await cuadre.pspReport("adyen");
    const file = await cuadre.upload(report);
    await cuadre.reconcile();
    await cuadre.hearOf(payment, ...third);
    await cuadre.replace(file, `${report}\n`);

    expect(await cuadre.reconcile()).toEqual([]);
    expect((await cuadre.ops.get("/unsettled")).body.data).toHaveLength(1);
  },
);
