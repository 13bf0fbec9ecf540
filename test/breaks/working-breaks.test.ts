import { expect } from "vitest";
import { operatorRoutes } from "../../functions/contract/operator-api/index.ts";
import { daysFromNow, intentOf, test } from "../support/cuadre.ts";
import { adyen, lineFor, plain } from "../support/files.ts";

const WHY = { reason: "Agreed with the PSP" };

async function shortByTen(cuadre) {
  const payment = await cuadre.captured();
  await cuadre.upload(plain(lineFor(payment, { amount: "990" })));
  const [found] = await cuadre.openBreaks();
  return { payment, path: `/breaks/${found.id}` };
}

test("each role may do only its own work", async ({ cuadre }) => {
  const allowed = {};
  for (const role of ["viewer", "support", "finance"]) {
    const operator = await cuadre.operator(role, role);
    allowed[role] = [];
    for (const [name, { method, path }] of Object.entries(operatorRoutes)) {
      const { status } = await operator.request(method, path.slice("/v1/ops".length).replace(/{\w+}/g, "x"));
      if (method === "GET" && !["downloadFile", "getPayout"].includes(name)) expect(status).not.toBe(403);
      else if (status !== 403) allowed[role].push(name);
    }
  }

  expect(allowed).toEqual({
    viewer: ["previewRule"],
    support: [
      "startReconciliation",
      "startCheck",
      "createBreakAction",
      "assignBreak",
      "noteBreak",
      "refundBreak",
      "replayBreak",
      "refundPayment",
      "replayPayment",
      "replayPeriod",
      "redriveDeadLetters",
      "resendToEndpoint",
      "previewRule",
      "approvePayment",
      "rejectPayment",
    ],
    finance: [
      "createUpload",
      "downloadFile",
      "withdrawFile",
      "startReconciliation",
      "startCheck",
      "createBreakAction",
      "approveBreakAction",
      "cancelBreakAction",
      "assignBreak",
      "noteBreak",
      "resolveBreak",
      "writeOffBreak",
      "reopenBreak",
      "declareNotMoved",
      "putBooks",
      "getPayout",
      "matchPayout",
      "unmatchPayout",
      "closeMonth",
      "previewRule",
    ],
  });
});

test("an admin removes an operator, on record, but not themselves", async ({ cuadre, cuadre: { ops } }) => {
  const ana = await cuadre.operator("ana@example.com", "finance");
  expect((await ops.post("/operators", { name: "ana@example.com", role: "admin" })).status).toBe(409);
  await ops.request("DELETE", "/operators/ana%40example.com");

  expect((await ana.get("/breaks")).status).toBe(401);
  const [admin, ...others] = (await ops.get("/operators")).body.data;
  expect([others, (await ops.request("DELETE", `/operators/${admin.name}`)).status]).toEqual([[], 400]);
  expect((await ops.get("/audit")).body.data.map(({ action }) => action)).toEqual([
    "operator_added",
    "operator_removed",
  ]);
});

test("a break shows each side, and names who did what to it", async ({ cuadre }) => {
  const { payment, path } = await shortByTen(cuadre);
  const [sam, ana] = [await cuadre.operator("sam", "support"), await cuadre.operator("ana", "finance")];
  expect((await sam.post(`${path}/assign`, { assignee: "nobody" })).body).toMatchObject({
    status: 400,
    field: "assignee",
  });
  await sam.post(`${path}/assign`, { assignee: "ana" });
  await sam.post(`${path}/notes`, { note: "Asked the PSP" });
  await sam.post(`${path}/replay`);

  expect((await ana.post(`${path}/resolve`, {})).body).toMatchObject({ status: 400, field: "reason" });
  expect((await ana.post(`${path}/resolve`, WHY)).body).toMatchObject({
    status: "RESOLVED",
    resolution: "ACCEPTED",
    assignee: "ana",
    evidence: {
      payments: [payment],
      transfers: [{ debit: "psp:stripe", amount: 100_000 }],
      lines: [{ file: "stripe/report.csv", row: 2, amount: 99_000 }],
      history: [
        { actor: "sam", action: "assigned" },
        { actor: "sam", action: "noted", evidence: { note: "Asked the PSP" } },
        { actor: "sam", action: "replayed" },
        { actor: "ana", action: "resolved", evidence: WHY },
      ],
    },
  });
  expect(await cuadre.balance("write_offs")).toBe(0);
});

test("breaks can be filtered, and tell their age", async ({ cuadre, shop }) => {
  const { payment } = await shortByTen(cuadre);
  await cuadre.sql("UPDATE breaks SET created_at = now() - interval '80 hours'");
  await shop.reportOrder({ ...payment, orderId: "other" }, "paid");
  await cuadre.reconcile();
  const ages = async (query) => (await cuadre.ops.get(`/breaks?${query}`)).body.data.map(({ ageDays }) => ageDays);

  const queries = [
    "status=unresolved",
    "minAgeDays=3",
    "kind=order",
    "orderId=other",
    `paymentId=${payment.id}`,
    "pspAccount=adyen",
    "merchantId=shop-2",
    "assignee=ana",
  ];
  expect(await Promise.all(queries.map(ages))).toEqual([[3, 0], [3], [0], [0], [3], [], [], []]);
});

test.for([
  ["a short line", { gross: 990 }, [], { "write_offs EUR": 1_000 }],
  [
    "a line in another currency",
    { gross: 1000, currency: "USD", net: 900 },
    [],
    { "write_offs EUR": 100_000, "write_offs USD": -100_000 },
  ],
  ["a missing line", { gross: 0, reference: "other" }, [], { "write_offs EUR": 100_000 }],
  ["a second line", { gross: 1000 }, [["Settled", { gross: 1000 }]], { "write_offs EUR": -100_000 }],
  ["a reversal", { gross: 1000 }, [["SettledReversed", { gross: -1000 }]], { "write_offs EUR": 100_000 }],
  ["an unknown refund", { gross: 1000 }, [["Refunded", { gross: -5 }]], { "write_offs EUR": 500 }],
  ["an unknown row", { gross: 1000 }, [["Teleported", { net: -5 }]], { "write_offs EUR": 500 }],
])("writing off %s leaves nothing at the PSP after the payout", async ([, line, others, writtenOff], { cuadre }) => {
  const { pspReference: reference } = await cuadre.capturedAt("2026-05-04T10:00:00Z", "adyen");
  const rows = [["Settled", line], ...others].map(([type, row]) => [type, { reference, ...row }]);
  const net = rows.reduce((sum, [, row]) => sum + (row.net ?? row.gross), 0);
  await cuadre.upload(adyen(...rows, ["MerchantPayout", { net: -net }]));
  for (const { id } of await cuadre.openBreaks()) await cuadre.ops.post(`/breaks/${id}/write-off`, WHY);

  const balances = Object.entries(await cuadre.balances()).filter(([name]) => /^(psp|write_offs)/.test(name));
  expect(Object.fromEntries(balances)).toEqual(writtenOff);
  expect((await cuadre.ops.get("/unsettled")).body.data).toEqual([]);
});

test("a batch's remainder can be written off, and is reversed when the remainder changes", async ({ cuadre }) => {
  await cuadre.upload(adyen(["ManualCorrected", { net: 10 }], ["MerchantPayout", { net: -7 }]));
  const [{ id }] = await cuadre.reconcile();
  await cuadre.ops.post(`/breaks/${id}/write-off`, WHY);
  expect([await cuadre.reconcile(), await cuadre.balance("psp:adyen")]).toEqual([[], 0]);

  await cuadre.upload(adyen(["Fee", { net: -1 }]));
  expect(await cuadre.reconcile()).toMatchObject([{ id, pspAmount: 200, resolution: null }]);
  expect(await cuadre.balance("write_offs")).toBe(0);
});

test("two write-offs at once post once, and later runs leave the break resolved", async ({ cuadre }) => {
  const { payment, path } = await shortByTen(cuadre);
  const lock = await cuadre.lockPayment(payment);
  const racing = Promise.all([1, 2].map(() => cuadre.ops.post(`${path}/write-off`, WHY)));
  await lock.releaseOnceBlocking(2);
  expect((await racing).map(({ status }) => status).sort()).toEqual([200, 409]);

  await cuadre.upload(plain(lineFor(payment, { type: "FEE", amount: "1" })));
  expect(await cuadre.openBreaks(daysFromNow(10))).toEqual([]);
  expect(await cuadre.balance("write_offs")).toBe(1_000);
});

test("a write-off is reversed when the money turns up after all", async ({ cuadre }) => {
  const [settled, late] = [
    await cuadre.capturedAt("2026-05-04T09:00:00Z"),
    await cuadre.capturedAt("2026-05-04T10:00:00Z"),
  ];
  await cuadre.upload(plain(lineFor(settled)));
  const [{ id }] = await cuadre.reconcile();
  await cuadre.ops.post(`/breaks/${id}/write-off`, WHY);
  expect(await cuadre.balance("write_offs")).toBe(100_000);

  await cuadre.upload(plain(lineFor(late)));
  expect([await cuadre.reconcile(), await cuadre.balance("write_offs")]).toEqual([[], 0]);
  expect((await cuadre.ops.get(`/breaks/${id}`)).body).toMatchObject({
    resolution: "EVIDENCE",
    evidence: { history: [{ action: "written_off" }, { action: "write_off_reversed" }] },
  });
});

test("an unexpected charge can be refunded from its break, and a paid order's charge cannot", async ({
  cuadre,
  shop,
}) => {
  const { path } = await shortByTen(cuadre);
  expect((await cuadre.ops.post(`${path}/refund`)).body).toMatchObject({ status: 409, code: "action_not_possible" });

  const failed = { id: (await shop.pay({ source: "tok_chargeDeclined" })).body.paymentId };
  await cuadre.hearOf(failed, "charge");
  const [{ id }] = (await cuadre.ops.get(`/breaks?paymentId=${failed.id}`)).body.data;
  const statuses = [];
  for (const action of ["write-off", "refund", "refund"]) {
    statuses.push((await cuadre.ops.post(`/breaks/${id}/${action}`, action === "refund" ? {} : WHY)).status);
  }
  await cuadre.sendRefunds();

  expect(statuses).toEqual([409, 200, 409]);
  expect((await cuadre.books()).refunds).toMatchObject([{ paymentId: failed.id, amount: 100_000 }]);
});

test("an outcome that is still unknown cannot be resolved away", async ({ cuadre }) => {
  const payment = await cuadre.unknown();
  await cuadre.sql("SELECT open_break($1, 'UNRESOLVED_OUTCOME')", [payment.id]);
  const [{ id }] = await cuadre.breaks();

  expect((await cuadre.ops.post(`/breaks/${id}/resolve`, WHY)).status).toBe(409);
});

test("a second charge that was written off is not counted again when its webhook books it", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { reference: "pi_second", ourId: payment.id })));
  const [{ id }] = await cuadre.reconcile();
  await cuadre.ops.post(`/breaks/${id}/write-off`, WHY);
  await cuadre.deliver(cuadre.signedWebhook("payment_intent.succeeded", intentOf(payment, { id: "pi_second" })));

  expect(await cuadre.balances()).toEqual({ "psp:stripe EUR": 200_000, "merchant:shop-1 EUR": -200_000 });
});
