import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { expect } from "vitest";
import { daysFromNow, test } from "../support/cuadre.ts";
import { adyen, csv, lineFor, plain, STRIPE_HEADER } from "../support/files.ts";

const settled = ({ pspReference }, changes) => [
  "Settled",
  { reference: pspReference, gross: 1000, net: 990, ...changes },
];
const payout = (amount) => ["MerchantPayout", { net: -amount, at: "2026-05-05 01:00:00" }];
const fee = (amount, day = "04") => `,FEE,${amount},EUR,2026-05-${day}T10:00:00Z,,`;
const STRAY = { pspReference: "stray", amount: 700, currency: "EUR", createdAt: "2026-05-04T09:00:00Z" };

test("a withdrawal reverses a file's postings, ends its breaks and write-offs, and awaits its money again", async ({
  cuadre,
}) => {
  const payment = await cuadre.captured({}, "adyen");
  const before = await cuadre.balances();
  const finance = await cuadre.operator("fay", "finance");
  const content = adyen(settled(payment), settled({ pspReference: "X" }), settled({ pspReference: "Y" }), payout(2970));
  const file = await cuadre.uploadAs(finance, content, { pspAccount: "adyen" });
  const [first] = await cuadre.openBreaks();
  await finance.post(`/breaks/${first.id}/write-off`, { reason: "Small" });
  expect(await cuadre.balances()).toMatchObject({ "bank EUR": 297_000, "write_offs EUR": -100_000 });

  await cuadre.withdraw(file);
  expect([await cuadre.balances(), await cuadre.batches(), (await cuadre.ops.get("/payouts")).body.data]).toEqual([
    before,
    [],
    [],
  ]);
  expect((await cuadre.breaks()).map(({ resolution }) => resolution)).toEqual(["EVIDENCE", "EVIDENCE"]);
  expect((await cuadre.ops.get("/unsettled")).body.data).toMatchObject([{ paymentId: payment.id }]);
  expect(await cuadre.count("ledger_transfers WHERE 'bank' IN (debit_account, credit_account)")).toBe(2);

  const { data: trail } = (await cuadre.ops.get("/audit")).body;
  expect(trail.filter(({ action }) => /^(file|run)_/.test(action))).toMatchObject([
    { actor: "fay", action: "file_uploaded", evidence: { fileId: file.id } },
    { actor: expect.stringMatching(/^admin/), action: "run_started" },
    { action: "run_started" },
    { actor: expect.stringMatching(/^admin/), action: "file_withdrawn", evidence: { reason: "Wrong file" } },
  ]);
  const download = await fetch((await finance.get(`/settlement-files/${file.id}/download`)).body.downloadUrl);
  expect([await download.text(), file.sha256]).toEqual([content, createHash("sha256").update(content).digest("hex")]);
  expect(download.headers.get("content-disposition")).toMatch(/^attachment/);

  await cuadre.withdraw(file);
  expect(await cuadre.upload(content)).toMatchObject({ status: "LOADED", newRows: 4 });
});

test("a row that another file has too stays in the books, with its write-off", async ({ cuadre }) => {
  const first = await cuadre.upload(plain(lineFor(STRAY), fee(1, "03")));
  const second = await cuadre.upload(plain(lineFor(STRAY), fee(2, "05")));
  const [stray] = await cuadre.openBreaks();
  await cuadre.ops.post(`/breaks/${stray.id}/write-off`, { reason: "Small" });

  await cuadre.withdraw(first);
  expect(await cuadre.balances()).toMatchObject({ "fees:stripe EUR": 200, "write_offs EUR": -700 });
  expect([await cuadre.reconcile(), await cuadre.breaks()]).toMatchObject([[], [{ resolution: "WRITTEN_OFF" }]]);
  await cuadre.withdraw(second);
  expect(await cuadre.balances()).toEqual({});
});

test("a file that is withdrawn while it is read never takes effect", async ({ cuadre }) => {
  const rows = Array.from({ length: 25_000 }, (_, row) => lineFor(STRAY, { reference: `R${row}` }));
  await cuadre.aws.bucket.put("stripe/large.csv", Readable.from([plain(fee(1), rows.join("\n"))]));
  const lines = await cuadre.holding("LOCK settlement_lines");
  const loading = cuadre.drain("settlement-files");
  await lines.untilBlocking(1);

  const [file] = (await cuadre.ops.get("/settlement-files")).body.data;
  expect((await cuadre.ops.post(`/settlement-files/${file.id}/withdraw`, { reason: "No" })).body.status).toBe(
    "LOADING",
  );
  await lines.commit();
  await loading;

  expect((await cuadre.file(file)).status).toBe("WITHDRAWN");
  expect([await cuadre.count("settlement_lines"), await cuadre.count("ledger_transfers")]).toEqual([0, 0]);
});

test("a withdrawal that is cut off after any step posts nothing, and is carried on", async ({ cuadre }) => {
  const file = await cuadre.upload(plain(fee(1, "01"), fee(2, "02"), fee(4, "03")));
  await cuadre.ops.post(`/settlement-files/${file.id}/withdraw`, { reason: "No" });
  for (const _ of [1, 2, 3]) await cuadre.sql("SELECT advance_load('stripe', 1, '{}')");
  expect([await cuadre.count("settlement_lines"), await cuadre.balance("fees:stripe")]).toEqual([2, 700]);

  await cuadre.passTime("2 minutes");
  await cuadre.lambdas.invoke("ingest", {});
  expect([(await cuadre.file(file)).status, await cuadre.balances()]).toEqual(["WITHDRAWN", {}]);
});

test("a corrected plain file is refused with the way to replace the wrong one, and two days' files of one name both count", async ({
  cuadre,
}) => {
  const wrong = await cuadre.upload(plain(lineFor(STRAY), fee(50)));
  const corrections = {
    amount: plain(lineFor(STRAY), fee(5)),
    time: plain(lineFor(STRAY, { at: "2026-05-03T09:00:00Z" }), fee(50)),
    reference: plain(lineFor(STRAY, { reference: "other" }), fee(50)),
  };
  for (const [field, content] of Object.entries(corrections)) {
    expect((await cuadre.upload(content)).rejection).toMatch(
      new RegExp(`with another ${field}.*--replaces ${wrong.id}$`),
    );
  }

  expect(await cuadre.replace(wrong, "not a report")).toMatchObject({ status: "REJECTED" });
  expect([(await cuadre.file(wrong)).status, await cuadre.balance("fees:stripe")]).toEqual(["LOADED", 5_000]);
  const right = await cuadre.replace(wrong, corrections.amount);
  expect(await cuadre.file(wrong)).toMatchObject({ status: "WITHDRAWN", withdrawal: { replacedBy: right.id } });
  expect(await cuadre.upload(plain(fee(5, "05")))).toMatchObject({ key: right.key, newRows: 1 });
  expect([await cuadre.balance("fees:stripe"), (await cuadre.openBreaks()).length]).toEqual([1_000, 1]);
});

test("if the replacement contradicts a third file, the file that it was to replace stays", async ({ cuadre }) => {
  const [first, second] = [await cuadre.upload(plain(fee(1, "01"))), await cuadre.upload(plain(fee(2, "02")))];

  expect((await cuadre.replace(first, plain(fee(3, "02")))).rejection).toContain(second.id);
  expect([await cuadre.file(first), await cuadre.balance("fees:stripe")]).toMatchObject([
    { status: "LOADED", withdrawal: null },
    300,
  ]);
});

test("of the original, an edited copy and the original again, the original is in force", async ({ cuadre }) => {
  const payment = await cuadre.captured({}, "adyen");
  const stripeFee = (amount) => csv(STRIPE_HEADER, `txn_1,2026-05-04 10:00:00,eur,-${amount},0,-${amount},fee,,`);
  const versions = [
    [adyen(settled(payment), payout(990)), adyen(settled(payment, { net: 900 }), payout(900))],
    [stripeFee(1), stripeFee(2)],
  ];
  for (const [original, copy] of versions) {
    await cuadre.upload(original);
    const sound = await cuadre.balances();
    const edited = await cuadre.upload(copy);
    expect([edited.replacedRows > 0, await cuadre.balances()]).toEqual([true, expect.not.objectContaining(sound)]);
    const again = await cuadre.upload(original);
    expect(await cuadre.balances()).toEqual(sound);

    await cuadre.withdraw(again);
    await cuadre.withdraw(edited);
    expect(await cuadre.balances()).toEqual(sound);
  }
});

test("a copy with an invented row, or one that does not add up, does not replace a sound batch", async ({ cuadre }) => {
  const [row, invented] = [settled(await cuadre.captured({}, "adyen")), settled({ pspReference: "invented" })];
  const sound = await cuadre.upload(adyen(row, payout(990)));
  const books = await cuadre.balances();

  for (const copy of [adyen(row, invented, payout(990)), adyen(row, invented, payout(1980)), adyen(row, payout(900))]) {
    expect((await cuadre.upload(copy)).rejection).toMatch(new RegExp(`^Row 3 contradicts .*--replaces ${sound.id}`));
  }
  expect(await cuadre.balances()).toEqual(books);
});

test("a report in another account is refused, naming its own, but an account with no credentials takes any format", async ({
  cuadre,
}) => {
  await cuadre.ops.put("/psp-accounts/other", {});
  await cuadre.captured();
  const [adyens, stripes] = [adyen(["Fee", { net: -1 }]), await cuadre.pspReport("stripe")];

  expect((await cuadre.upload(adyens, "stripe/a.csv")).rejection).toContain("seems to belong to the account adyen");
  expect((await cuadre.upload(stripes, "other/b.csv")).rejection).toContain("seems to belong to the account stripe");
  const named = adyens.replace(/^(?=.)/gm, "SimulatedECOM,").replace("SimulatedECOM", "Merchant Account");
  expect((await cuadre.upload(named, "other/c.csv")).rejection).toContain("seems to belong to the account adyen");

  const stray = await cuadre.upload(adyens, "other/d.csv");
  expect((await cuadre.upload(adyens)).rejection).toContain(`withdraw the file ${stray.id}`);
  await cuadre.withdraw(stray);
  expect([(await cuadre.upload(adyens)).status, (await cuadre.upload(plain(fee(1)), "adyen/e.csv")).status]).toEqual([
    "LOADED",
    "LOADED",
  ]);
});

test("a file whose step keeps failing is rejected, and the account's next file loads", async ({ cuadre }) => {
  const kept = await cuadre.upload(plain(fee(4, "04")));
  await cuadre.sql("ALTER TABLE ledger_transfers ADD CONSTRAINT obstacle CHECK (amount <> 1300)");
  const files = [await cuadre.upload(plain(fee(13, "01"), fee(4, "04"))), await cuadre.upload(plain(fee(2, "02")))];
  for (let minute = 0; minute < 5; minute++) {
    await cuadre.passTime("2 minutes");
    await cuadre.lambdas.invoke("ingest", {});
  }

  expect([await cuadre.file(kept), await cuadre.file(files[0]), await cuadre.file(files[1])]).toMatchObject([
    { status: "LOADED" },
    { status: "REJECTED", rejection: expect.stringContaining("obstacle") },
    { status: "LOADED" },
  ]);
  expect(await cuadre.balance("fees:stripe")).toBe(600);
});

test("a balance beyond what a number holds loses no digit", async ({ cuadre }) => {
  await cuadre.sql("SELECT post_transfer('large', 'a', 'b', 9007199254740993, 'VND')");

  expect(
    await fetch(`${cuadre.settings.apiUrl}/v1/ops/balances`, {
      headers: { authorization: `Bearer ${cuadre.settings.operatorKey}` },
    }).then((answer) => answer.text()),
  ).toContain("9007199254740993");
});

test("what was missing from a withdrawn file's day is a missing file again", async ({ cuadre }) => {
  await cuadre.capturedAt("2026-05-04T08:00:00Z");
  const file = await cuadre.upload(plain(fee(1)));
  const [missing] = await cuadre.openBreaks();
  await cuadre.ops.post(`/breaks/${missing.id}/write-off`, { reason: "Lost" });

  await cuadre.withdraw(file);
  expect([missing.reason, await cuadre.balance("write_offs")]).toEqual(["MISSING_AT_PSP", 0]);
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "FILE_MISSING" }]);
});

test("a repaired status and a break that a webhook showed too outlive the file", async ({ cuadre, shop }) => {
  const unknown = await cuadre.unknown();
  const { body: declined } = await shop.pay({ orderId: "B", source: "tok_chargeDeclined" });
  await cuadre.hearOf({ id: declined.paymentId }, "charge");
  const file = await cuadre.upload(await cuadre.pspReport());
  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "STATUS_MISMATCH" }]);

  await cuadre.withdraw(file);
  expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH", status: "OPEN" }]);
  expect((await shop.payment(unknown)).status).toBe("CAPTURED");
  expect(await cuadre.reconcile(daysFromNow(10))).toContainEqual(expect.objectContaining({ reason: "FILE_MISSING" }));
});

test("check finds a ledger that differs from the files, through the API", async ({ cuadre }) => {
  async function check() {
    const { body } = await cuadre.ops.post("/checks", {});
    await cuadre.lambdas.invoke("reconcile", {});
    return (await cuadre.ops.get(`/checks/${body.id}`)).body;
  }
  await cuadre.captured();
  await cuadre.upload(await cuadre.pspReport());
  expect(await check()).toMatchObject({ status: "COMPLETED", ok: true });

  cuadre.isCorruptedOnPurpose = true;
  await cuadre.sql("SELECT post_transfer('again', 'bank', 'psp:stripe', 5, 'EUR')");
  const { ok, invariants } = await check();
  expect([ok, invariants.flatMap(({ violations }) => violations)]).toMatchObject([
    false,
    [{ account: "bank", difference: 5 }],
  ]);
});
