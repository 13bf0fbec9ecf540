import { expect } from "vitest";
import { daysFromNow, test } from "../support/cuadre.ts";
import { lineFor, plain, strangers } from "../support/files.ts";

const act = (who, action, filter, more, key) =>
  who.post("/break-actions", { action, filter, reason: "Old till", ...more }, key);
const references = async ({ ops }, query) =>
  (await ops.get(`/breaks?${query}`)).body.data.map(({ pspReference }) => pspReference);

test("breaks are found by file, batch and reference, sorted, paged, and totalled by cause", async ({
  cuadre,
  cuadre: { ops },
}) => {
  const file = await cuadre.upload(strangers(3), "adyen/seven.csv");
  await cuadre.upload(strangers(2, 8), "adyen/eight.csv");
  await cuadre.upload(plain(lineFor(await cuadre.captured(), { amount: "990.00" })));
  await cuadre.reconcile();

  expect(await references(cuadre, `fileId=${file.id}&sort=largest`)).toEqual(["P7-2", "P7-1", "P7-0"]);
  expect([(await references(cuadre, "batch=8")).sort(), await references(cuadre, "q=P7-1")]).toEqual([
    ["P8-0", "P8-1"],
    ["P7-1"],
  ]);
  for (const sort of ["oldest", "newest", "largest"]) {
    const first = (await ops.get(`/breaks?sort=${sort}&limit=4`)).body;
    const paged = [
      ...first.data.map(({ pspReference }) => pspReference),
      ...(await references(cuadre, `sort=${sort}&cursor=${first.nextCursor}`)),
    ];
    expect(paged).toEqual(await references(cuadre, `sort=${sort}`));
  }

  expect((await ops.get("/break-groups")).body).toMatchObject({
    count: 6,
    totals: { EUR: 6_400 },
    reasons: [
      { key: "MISSING_INTERNAL", count: 5, totals: { EUR: 5_400 } },
      { key: "AMOUNT_MISMATCH", count: 1, totals: { EUR: 1_000 } },
    ],
    files: [{ key: file.id, name: "adyen/seven.csv", unmatchedLines: 3 }, { count: 2 }, { unmatchedLines: 0 }],
    batches: [{ key: "7", pspAccount: "adyen", count: 3 }, { key: "8" }],
  });
  expect((await ops.get("/payouts?q=tx7")).body.data).toMatchObject([
    { file: "adyen/seven.csv", unresolvedBreaks: 3, date: "2026-05-04" },
  ]);
});

test("a bulk write-off posts what its preview showed, once, audits each break, and can be taken back", async ({
  cuadre,
  shop,
}) => {
  await cuadre.upload(strangers(3));
  await cuadre.upload(plain(lineFor(await cuadre.captured(), { amount: "990.00" })));
  await shop.reportOrder({ orderId: "unpaid", amount: 5, currency: "EUR" }, "paid");
  await cuadre.openBreaks();
  const fay = await cuadre.operator("fay", "finance");

  const { body: preview } = await act(fay, "write-off", {}, { preview: true });
  const { leftOut, ...expected } = preview;
  expect(preview).toEqual({
    count: 4,
    totals: { EUR: 2_300 },
    gains: { EUR: 3_300 },
    losses: { EUR: 1_000 },
    leftOut: { nothing_to_write_off: 1 },
    digest: expect.any(String),
    needsApproval: false,
  });
  expect((await act(fay, "write-off", {}, { expected: { ...expected, count: 3 } })).body).toMatchObject({
    code: "breaks_changed",
    preview,
  });
  expect(await cuadre.balance("write_offs")).toBe(0);

  const [first, again] = await Promise.all([1, 2].map(() => act(fay, "write-off", {}, { expected }, "key")));
  expect([first.status, again.body.id, (await act(fay, "resolve", {}, {}, "key")).status]).toEqual([
    202,
    first.body.id,
    422,
  ]);
  expect((await fay.get(`/break-actions/${first.body.id}`)).body).toMatchObject({ status: "COMPLETED", done: 4 });
  expect(
    (await fay.request("POST", "/break-actions", { action: "write-off", filter: {}, reason: "No key" })).body.done,
  ).toBe(0);
  expect(await cuadre.balance("write_offs")).toBe(-2_300);
  const { data: audited } = (await fay.get("/audit?action=written_off&sort=newest")).body;
  expect(audited).toMatchObject(
    Array(4).fill({
      actor: "fay",
      breakId: expect.any(String),
      evidence: { reason: "Old till", actionId: first.body.id },
    }),
  );

  expect((await act(fay, "reopen", { actionId: first.body.id })).body).toMatchObject({
    done: 4,
    totals: { EUR: 2_300 },
  });
  expect([await cuadre.balance("write_offs"), (await cuadre.reconcile()).length]).toEqual([0, 5]);
});

test("a bulk action resumes after a crash, and leaves what has changed or come since it was asked for", async ({
  cuadre,
  cuadre: { ops },
}) => {
  const payment = await cuadre.captured();
  const file = await cuadre.upload(plain(lineFor(payment, { amount: "999.00" })));
  await cuadre.upload(strangers(4));
  const colleagues = (await cuadre.openBreaks()).find(({ pspReference }) => pspReference === "P7-0");
  cuadre.dieBefore("advance_break_action");
  const { body: action } = await act(ops, "write-off", {});
  expect(action).toMatchObject({ status: "QUEUED", count: 5, done: 0 });

  await ops.post(`/breaks/${colleagues.id}/resolve`, { reason: "Mine" });
  await cuadre.replace(file, plain(lineFor(payment, { amount: "100.00" })));
  await cuadre.upload(strangers(1, 8));
  await cuadre.sql("SELECT queue_run('test'); SELECT advance_reconciliation(100) FROM generate_series(1, 20)");
  await cuadre.sql("SELECT advance_break_action(2)");
  await (await cuadre.holding("SELECT advance_break_action(2)")).rollBack();
  expect((await ops.get("/break-actions")).body.data).toMatchObject([{ status: "RUNNING" }]);
  await cuadre.lambdas.invoke("reconcile", {});

  expect((await ops.get(`/break-actions/${action.id}`)).body).toMatchObject({
    status: "COMPLETED",
    done: 3,
    skipped: { already_resolved: 1, amounts_changed: 1 },
  });
  expect([await cuadre.balance("write_offs"), await cuadre.count("audit_log WHERE action = 'written_off'")]).toEqual([
    -3_600, 3,
  ]);
});

test("a break that cannot be decided fails alone, and nothing is written off in bulk before it is due", async ({
  cuadre,
  cuadre: { ops },
}) => {
  const covered = await cuadre.captured();
  await cuadre.upload(plain(lineFor(await cuadre.captured(), { at: daysFromNow(0) })));
  await cuadre.upload(strangers(3));
  await cuadre.sql("UPDATE settlement_files SET covers = tstzrange(NULL, NULL) WHERE psp_account = 'stripe'");
  expect(await cuadre.openBreaks(daysFromNow(30))).toContainEqual(
    expect.objectContaining({ reason: "MISSING_AT_PSP", paymentId: covered.id }),
  );
  await cuadre.sql("ALTER TABLE ledger_transfers ADD CHECK (amount <> 1100)");

  expect((await act(ops, "write-off", {})).body).toMatchObject({
    status: "COMPLETED",
    done: 2,
    skipped: { failed: 1 },
    leftOut: { not_due: 1 },
  });
  expect(await cuadre.balance("write_offs")).toBe(-2_200);
});

test("support can only assign in bulk, a bad request names its field, and a repeated note is kept once", async ({
  cuadre,
  cuadre: { ops },
}) => {
  await cuadre.upload(strangers(2));
  const [{ id }] = await cuadre.reconcile();
  const sam = await cuadre.operator("sam", "support");

  expect([(await act(sam, "resolve", {})).status, (await act(sam, "write-off", {}, { preview: true })).status]).toEqual(
    [403, 403],
  );
  expect((await act(sam, "assign", { ids: [id] })).body).toMatchObject({ done: 1, assignee: "sam" });
  expect((await act(sam, "assign", {})).body).toMatchObject({ done: 1, leftOut: { already_assigned: 1 } });
  const mistakes = [
    ["assign", {}, { assignee: "nobody" }],
    ["resolve", { file: "x" }],
    ["resolve", undefined],
    ["resolve", {}, { reason: undefined }],
  ];
  const answers = await Promise.all(mistakes.map((mistake) => act(ops, ...mistake)));
  expect(answers.map(({ body }) => body.field)).toEqual(["assignee", "filter.file", "filter", "reason"]);
  expect(
    await cuadre.sql(
      `SELECT outcome FROM request_break_action('sam', '{"action": "assign", "filter": {}, "preview": true}', 1)`,
    ),
  ).toEqual([{ outcome: "too_many" }]);

  for (const note of ["Asked", "Asked", "Heard back", "Asked"]) await sam.post(`/breaks/${id}/notes`, { note });
  expect(await cuadre.count("audit_log WHERE action = 'noted'")).toBe(3);
});

test("another break of the same amount does not pass for one that the preview showed", async ({
  cuadre,
  cuadre: { ops },
}) => {
  await cuadre.upload(strangers(1, 7));
  const [shown] = await cuadre.openBreaks();
  const { digest } = (await act(ops, "write-off", {}, { preview: true })).body;
  await ops.post(`/breaks/${shown.id}/resolve`, { reason: "Known" });
  await cuadre.upload(strangers(1, 8));
  await cuadre.openBreaks();

  expect((await act(ops, "write-off", {}, { expected: { digest } })).body.code).toBe("breaks_changed");
});

test("undoing an action leaves alone what was decided again since", async ({ cuadre, cuadre: { ops } }) => {
  await cuadre.upload(strangers(3));
  const [{ id }] = await cuadre.openBreaks();
  const { body: action } = await act(ops, "write-off", {});
  for (const deed of ["reopen", "write-off"]) await ops.post(`/breaks/${id}/${deed}`, { reason: "On purpose" });

  expect((await act(ops, "reopen", { actionId: action.id })).body.done).toBe(2);
  expect((await ops.get(`/breaks/${id}`)).body.resolution).toBe("WRITTEN_OFF");
});
