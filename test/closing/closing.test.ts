import { hash } from "node:crypto";
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { verifyPack } from "../../functions/closing/verify.ts";
import { limits } from "../../functions/contract/limits.ts";
import { adyenPayout, link, MAY, statement, toBank } from "../support/banks.ts";
import { temporaryFolder } from "../support/cli.ts";
import { test } from "../support/cuadre.ts";
import { adyen, strangers } from "../support/files.ts";
import { closeMonth, contentsOf, rowsIn, savePack, textIn } from "../support/packs.ts";

const fee = (batch, amount, at) =>
  adyen(["Fee", { net: -amount, batch, at }], ["DepositCorrection", { net: amount, batch, at }]);

const feesIn = (folder) =>
  rowsIn(folder, "journal.csv")
    .filter(({ debit_account }) => debit_account === "fees:adyen")
    .map(({ effective_date, amount }) => `${effective_date} ${amount}`);

/** May has a sale of 100.00 that was paid out and received, and a payout of 40.00 that arrived in June. */
async function liveMay(cuadre) {
  await link(cuadre, ["adyen"]);
  const at = "2026-05-04 10:00:00";
  const payment = await cuadre.captured({ amount: 10_000, orderId: "=ORD<b>1" }, "adyen");
  await cuadre.sql("UPDATE payments SET captured_at = $1", [`${at}Z`]);
  await cuadre.sql("UPDATE ledger_transfers SET posted_at = $1", [`${at}Z`]);
  await cuadre.sql("UPDATE awaited_records SET since = $1", [`${at}Z`]);
  const sale = { reference: payment.pspReference, gross: 100, net: 97, fee: 3, batch: 1, at };
  await cuadre.upload(
    adyen(["Settled", sale], ["MerchantPayout", { own: "TX1000XT", net: -97, batch: 1, at }]),
    "adyen/<b>.csv",
  );
  await cuadre.upload(adyenPayout(2, 40, "2026-05-29"));
  await toBank(cuadre, statement(MAY, 0, ["2026-05-05", 97, "TX1000XT"]));
  await toBank(cuadre, statement(["2026-06-01", "2026-06-30"], 97, ["2026-06-01", 40, "TX2000XT"]));
}

test("a pack has the month from the sale to the bank, under the user's codes", async ({ cuadre }) => {
  await liveMay(cuadre);
  await cuadre.ops.put("/books", { accountCodes: { fees: "6100", "bank:main": "1100" } });
  expect((await cuadre.ops.get("/months/2026-05")).body).toMatchObject({
    close: null,
    hasEnded: true,
    unresolvedBreaks: 0,
    banksBehind: [],
  });

  const close = await closeMonth(cuadre, "2026-05");
  const pack = await savePack(cuadre, close);

  expect(await verifyPack(pack)).toMatchObject({ faults: [], hash: close.packHash });
  expect(
    rowsIn(pack, "balances.csv").map(({ account, account_code, closing }) => [account, account_code, closing]),
  ).toEqual([
    ["bank:main", "1100", "97.00"],
    ["fees:adyen", "6100", "3.00"],
    ["in_transit:adyen", "", "40.00"],
    [expect.stringMatching(/^merchant:/), "", "-100.00"],
    ["psp:adyen", "", "0.00"],
    ["reserve:adyen", "", "-40.00"],
  ]);
  expect(rowsIn(pack, "daily-totals.csv")).toContainEqual({
    date: "2026-05-04",
    account: "fees:adyen",
    account_code: "6100",
    currency: "EUR",
    debit: "3.00",
    credit: "0.00",
  });
  expect(rowsIn(pack, "payouts.csv")).toMatchObject([
    {
      reference: "TX1000XT",
      charges: "100.00",
      fees: "3.00",
      payout: "97.00",
      received: "97.00",
      in_transit: "0.00",
      bank_dates: "2026-05-05",
    },
    { reference: "TX2000XT", payout: "40.00", received: "0.00", in_transit: "40.00", bank_dates: "2026-06-01" },
  ]);
  expect(textIn(pack, "journal.csv")).toContain(",'=ORD<b>1\n");
  expect(textIn(pack, "report.html")).toMatch(
    /Close of May 2026.*<svg.*"EUR To the bank">97.00.*adyen\/&lt;b&gt;.csv/s,
  );
  expect(JSON.parse(textIn(pack, "manifest.json")).sourceFiles.map(({ key, sha256 }) => [key, sha256.length])).toEqual(
    ["adyen/<b>.csv", "adyen/report.csv", "bank/main/statement.xml"].map((key) => [key, 64]),
  );

  await cuadre.drain("settlement-files");
  await cuadre.relayAll();
  expect([
    await cuadre.count("settlement_files"),
    cuadre.published.filter(({ type }) => type === "MonthClosed"),
  ]).toMatchObject([4, [{ close }]]);
});

test("a late file counts in its month until that is closed, and then on the first open day", async ({ cuadre }) => {
  const early = await cuadre.upload(fee(1, 5, "2026-05-30 10:00:00"));
  const may = await closeMonth(cuadre, "2026-05");
  const before = await savePack(cuadre, may);
  expect(feesIn(before)).toEqual(["2026-05-30 5.00"]);

  await cuadre.upload(fee(2, 7, "2026-05-31 10:00:00"));
  await cuadre.upload(fee(3, 9, "2026-06-10 10:00:00"));
  await cuadre.withdraw(early);
  expect(contentsOf(await savePack(cuadre, await closeMonth(cuadre, "2026-05")))).toEqual(contentsOf(before));

  const june = await savePack(cuadre, await closeMonth(cuadre, "2026-06"));
  expect(feesIn(june)).toEqual(["2026-06-01 7.00", "2026-06-10 9.00"]);
  expect(rowsIn(june, "balances.csv").find(({ account }) => account === "fees:adyen")).toMatchObject({
    opening: "5.00",
    credits: "5.00",
    closing: "16.00",
  });
  expect(await verifyPack(june)).toMatchObject({
    faults: [],
    manifest: { previousPack: { month: "2026-05", hash: may.packHash } },
  });
  const byPostingDate = await cuadre.ops.get("/journal?from=2026-05-01&to=2026-06-30");
  expect(byPostingDate.text.trim().split("\n").length).toBe(1);
});

test("a late payout is in the next pack, and a deposit that none explains is set against what is in transit", async ({
  cuadre,
}) => {
  await link(cuadre);
  await closeMonth(cuadre, "2026-05");
  await cuadre.upload(adyenPayout(1, 300));
  await toBank(cuadre, statement(MAY, 0, ["2026-05-05", 300, "TX1000XT"], ["2026-05-20", 77, "Adyen N.V."]));
  const june = await savePack(cuadre, await closeMonth(cuadre, "2026-06", { carryOver: "Asked" }));

  expect(rowsIn(june, "payouts.csv")).toMatchObject([
    { reference: "TX1000XT", received: "300.00", in_transit: "0.00" },
    { reference: "", received: "77.00", in_transit: "-77.00" },
  ]);
  expect(rowsIn(june, "balances.csv").find(({ account }) => account === "in_transit:adyen").closing).toBe("-77.00");
  expect((await verifyPack(june)).faults).toEqual([]);
});

test("a month that was reopened cannot be skipped", async ({ cuadre }) => {
  for (const month of ["2026-04", "2026-05"]) await closeMonth(cuadre, month);
  for (const month of ["2026-05", "2026-04"]) await cuadre.ops.post(`/months/${month}/reopen`, { reason: "A fee" });

  expect((await closeMonth(cuadre, "2026-05")).code).toBe("month_out_of_order");
  for (const month of ["2026-04", "2026-05"]) expect((await closeMonth(cuadre, month)).status).toBe("CLOSED");
});

test("a transfer that is being posted as the month locks is in its pack, or in the next", async ({ cuadre }) => {
  const posting = await cuadre.holding(
    "SELECT post_transfer('test:1', 'merchant:a', 'merchant:b', 500, 'EUR', p_moved_on => '2026-05-09')",
  );
  await cuadre.sql("SELECT post_transfer('test:2', 'merchant:a', 'merchant:b', 1, 'EUR', p_moved_on => '2026-05-09')");
  cuadre.isCorruptedOnPurpose = true;

  const closing = closeMonth(cuadre, "2026-05");
  await posting.untilBlocking(1).finally(posting.commit);

  expect(rowsIn(await savePack(cuadre, await closing), "journal.csv").map(({ amount }) => amount)).toEqual([
    "5.00",
    "0.01",
  ]);
});

test("breaks that no run has seen yet stop a close, unless they are carried over with a reason", async ({ cuadre }) => {
  await cuadre.upload(strangers(3));
  expect(await closeMonth(cuadre, "2026-05")).toMatchObject({
    status: "REFUSED",
    refusal: expect.stringContaining("3 breaks"),
  });
  expect((await closeMonth(cuadre, "2026-04")).status).toBe("CLOSED");

  const [fay, [first]] = [await cuadre.operator("fay", "finance"), await cuadre.openBreaks()];
  await fay.post(`/breaks/${first.id}/write-off`, { reason: "An old till" });
  const pack = await savePack(cuadre, await closeMonth(cuadre, "2026-05", { carryOver: "Adyen is looking into it" }));

  expect(
    rowsIn(pack, "breaks.csv")
      .map(({ outcome, decided_by, explanation }) => [outcome, decided_by, explanation])
      .sort(),
  ).toEqual([
    ["CARRIED_OVER", "", ""],
    ["CARRIED_OVER", "", ""],
    ["WRITTEN_OFF", "fay", "An old till"],
  ]);
  expect(textIn(pack, "report.html")).toMatch(/carried over: .*>2<.*Adyen is looking into it/);
});

test("months close in order once they have ended, and only an admin reopens the last, on record", async ({
  cuadre,
}) => {
  const fay = await cuadre.operator("fay", "finance");
  const reopen = (by, month) => by.post(`/months/${month}/reopen`, { reason: "A fee was missing" });
  expect((await closeMonth(cuadre, new Date().toISOString().slice(0, 7))).code).toBe("month_not_ended");
  expect((await closeMonth(cuadre, "May")).field).toBe("month");
  await closeMonth(cuadre, "2026-04");
  const may = await closeMonth(cuadre, "2026-05");

  expect([(await closeMonth(cuadre, "2026-07")).code, (await reopen(cuadre.ops, "2026-04")).body.code]).toEqual([
    "month_out_of_order",
    "month_out_of_order",
  ]);
  expect([(await reopen(fay, "2026-05")).status, (await fay.put("/books", { timeZone: "Asia/Tokyo" })).status]).toEqual(
    [403, 409],
  );
  await cuadre.upload(fee(1, 5, "2026-05-30 10:00:00"));
  expect((await reopen(cuadre.ops, "2026-05")).body).toMatchObject({ status: "REOPENED", packHash: may.packHash });

  const again = await savePack(cuadre, await closeMonth(cuadre, "2026-05"));
  expect(feesIn(again)).toEqual(["2026-05-30 5.00"]);
  expect(textIn(again, "report.html")).toMatch(new RegExp(`A fee was missing.*${may.packHash}`));
  expect((await verifyPack(await savePack(cuadre, may))).hash).toBe(may.packHash);
  expect((await cuadre.ops.get("/audit?action=month_reopened")).body.data).toMatchObject([
    { evidence: { month: "2026-05" } },
  ]);
});

test("a long journal goes on in further files, and a writer that stops is taken over", async ({ cuadre }) => {
  const limit = vi.spyOn(limits, "journalRows", "get").mockReturnValue(2);
  onTestFinished(() => limit.mockRestore());
  await liveMay(cuadre);
  await cuadre.reconcile();
  const { body: close } = await cuadre.ops.post("/months/2026-05/close", {});

  let invocations = 0;
  for (; (await cuadre.ops.get(`/closes/${close.id}`)).body.status !== "CLOSED"; invocations++) {
    expect([(await cuadre.ops.get(`/closes/${close.id}/files`)).status, invocations < 60]).toEqual([404, true]);
    await cuadre.lambdas.invoke("reconcile", {}, 60_000);
  }

  const { faults, manifest } = await verifyPack(await savePack(cuadre, close));
  expect([faults, invocations > 10]).toEqual([[], true]);
  expect(manifest.files.map(({ name }) => name).slice(0, 3)).toEqual(["journal.csv", "journal-2.csv", "journal-3.csv"]);
});

test("verify names a file that is changed, with or without its hash, or removed", async ({ cuadre }) => {
  await liveMay(cuadre);
  await cuadre.ops.put("/books", { accountCodes: { fees: "-6100" } });
  const whole = await savePack(cuadre, await closeMonth(cuadre, "2026-05"));

  async function faultsAfter(name, change, lists = []) {
    const folder = temporaryFolder();
    cpSync(whole, folder, { recursive: true });
    const rewrite = (file, edit, listedIn) => {
      const [before, after] = [textIn(folder, file), edit(textIn(folder, file))];
      expect(after).not.toBe(before);
      writeFileSync(join(folder, file), after);
      const rehash = (text) => text.replace(hash("sha256", before), hash("sha256", after));
      for (const [place, list] of listedIn.entries()) rewrite(list, rehash, listedIn.slice(place + 1));
    };
    if (change) rewrite(name, change, lists);
    else rmSync(join(folder, name));
    return (await verifyPack(folder)).faults.map((fault) => fault.split(":")[0]);
  }

  const digit = (text) => text.replace(/(?<=[,>])97\.00/, "98.00");
  for (const name of ["journal.csv", "balances.csv", "daily-totals.csv", "payouts.csv", "report.html"]) {
    for (const lists of [[], ["manifest.json"], ["manifest.json", "SHA256SUMS"]]) {
      expect(await faultsAfter(name, digit, lists)).toContain(name);
    }
  }
  for (const [name, before, after] of [
    ["daily-totals.csv", "2026-05-05", "2026-05-06"],
    ["daily-totals.csv", "6100", "6900"],
    ["report.html", 'In transit to the bank">40', 'In transit to the bank">30'],
    ["manifest.json", "2026-05", "2026-06"],
  ]) {
    const lists = ["manifest.json", "SHA256SUMS"].filter((list) => list !== name);
    expect(await faultsAfter(name, (text) => text.replace(before, after), lists)).toEqual([name]);
  }
  expect(await faultsAfter("manifest.json", (text) => text.replace("2026-05", "2026-06"))).toEqual(["manifest.json"]);
  for (const [name] of contentsOf(whole)) expect(await faultsAfter(name)).toEqual([name]);
});
