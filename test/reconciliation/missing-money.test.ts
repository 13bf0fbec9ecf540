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
