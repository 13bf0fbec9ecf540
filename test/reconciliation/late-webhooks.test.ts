import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";
import { about, eur, inSeconds, tell } from "../support/adyen.ts";
import { daysFromNow, test } from "../support/cuadre.ts";
import { lineFor, plain } from "../support/files.ts";

async function moveDispute(cuadre, payment, status) {
  await setTimeout(1_000); // A report's times are whole seconds.
  return cuadre.surprise(payment, "move-dispute", { status });
}

async function returnedRefundKnownOnlyByLines(cuadre) {
  const payment = await cuadre.captured({ source: "tok_refundFail" }, "adyen");
  await cuadre.adyenShop.refund(payment);
  await cuadre.sendRefunds();
  await cuadre.webhook("REFUNDED_REVERSED");
  await cuadre.upload(await cuadre.pspReport("adyen"));
  await cuadre.reconcile();
}

test("a refund that was paid and returned is settled, although both its lines came before its webhooks", async ({
  cuadre,
}) => {
  await returnedRefundKnownOnlyByLines(cuadre);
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

test("a refund of our own that came back is a break at once too", async ({ cuadre }) => {
  await returnedRefundKnownOnlyByLines(cuadre);
  await cuadre.deliver(await cuadre.webhook("REFUND"));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH", kind: "REFUND" }]);
});

test("a dispute whose amount was raised is settled by one line", async ({ cuadre }) => {
  const payment = await cuadre.captured({}, "adyen");
  for (const [seconds, value] of [5_000, 6_000].entries()) {
    const chargeback = { eventCode: "CHARGEBACK", pspReference: "D1", amount: eur(value), at: inSeconds(seconds) };
    await tell(cuadre, { ...about(payment), ...chargeback });
  }
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { type: "CHARGEBACK", amount: "60" })), "adyen/a.csv");

  expect([await cuadre.reconcile(), (await cuadre.ops.get("/unsettled")).body.data]).toEqual([[], []]);
});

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

test.for([
  ["a win", ["won"], [100_000, 100_000]],
  ["a loss after a win", ["won", "lost"], [95_000, 95_000]],
])(
  "a file that booked a chargeback is withdrawn and sent again, and a line still books %s whose webhook is lost",
  async ([, statuses, balances], { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    await cuadre.hearOf(payment, "dispute", { status: "warning_needs_response", amount: 5_000 });
    const webhooks = [];
    for (const status of ["needs_response", ...statuses.slice(0, -1)])
      webhooks.push(await moveDispute(cuadre, payment, status));
    const report = await cuadre.pspReport("adyen");
    if (webhooks.length > 1) await cuadre.deliver(webhooks.shift());
    const file = await cuadre.upload(report);
    await cuadre.reconcile();
    await cuadre.withdraw(file);
    await cuadre.deliver(webhooks[0]);
    await cuadre.upload(report);
    await moveDispute(cuadre, payment, statuses.at(-1));
    await cuadre.upload(await cuadre.pspReport("adyen"));

    expect([await cuadre.reconcile(), await cuadre.bothBalances(payment)]).toEqual([[], balances]);
  },
);

test("a win that overtakes its chargeback is no break while its reversal's line is not due", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  const late = await cuadre.surprise(payment, "dispute");
  const report = await cuadre.pspReport();
  await cuadre.deliver(await moveDispute(cuadre, payment, "won"));
  await cuadre.deliver(late);
  await cuadre.upload(report);

  expect(await cuadre.reconcile()).toEqual([]);
  expect(await cuadre.reconcile(daysFromNow(10))).toMatchObject([{ reason: "STATUS_MISMATCH" }]);
});

test("nor is a second chargeback, after a win of which only a line told", async ({ cuadre }) => {
  const payment = await cuadre.captured({}, "adyen");
  await cuadre.hearOf(payment, "dispute");
  await moveDispute(cuadre, payment, "won");
  await cuadre.upload(await cuadre.pspReport("adyen"));
  await cuadre.reconcile();
  await cuadre.deliver(await moveDispute(cuadre, payment, "lost"));

  expect(await cuadre.reconcile()).toEqual([]);
  expect((await cuadre.ops.get("/unsettled")).body.data).toHaveLength(1);
});

test("nor is one that overtakes the win", async ({ cuadre }) => {
  const payment = await cuadre.captured({}, "adyen");
  await cuadre.hearOf(payment, "dispute");
  await cuadre.upload(await cuadre.pspReport("adyen"));
  await cuadre.reconcile();
  const late = await moveDispute(cuadre, payment, "won");
  const report = await cuadre.pspReport("adyen");
  await cuadre.deliver(await moveDispute(cuadre, payment, "lost"));
  await cuadre.deliver(late);
  await cuadre.upload(report);

  expect(await cuadre.reconcile()).toEqual([]);
});
