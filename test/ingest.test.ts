import { Readable } from "node:stream";
import { expect } from "vitest";
import { ingestFile } from "../functions/core/settlements/ingest.ts";
import { openReport } from "../functions/psp/open-report.ts";
import { test } from "./support/cuadre.ts";
import { ADYEN_HEADER, csv, plain, STRIPE_HEADER } from "./support/files.ts";

const FEE = ",FEE,0.25,EUR,2026-05-04,,";

test("a bad file is rejected whole, and its row and cause stay on record", async ({ cuadre }) => {
  const file = await cuadre.upload(plain(...Array(20_000).fill(FEE), "pi_1,CHARGE,1.0O,EUR,2026-05-04,,"));

  expect(file).toMatchObject({ status: "REJECTED", rejection: 'Row 20002: amount "1.0O" is not an amount.' });
  expect([await cuadre.count("settlement_lines"), await cuadre.count("ledger_transfers")]).toEqual([0, 0]);

  await cuadre.upload(plain(FEE));
  expect((await cuadre.ops.get("/settlement-files")).body.data).toMatchObject([{ status: "LOADED" }, file]);
});

test("an empty file, a stray file and a report with nothing to match on are rejected", async ({ cuadre }) => {
  const defaults = csv(
    "balance_transaction_id,created,currency,gross,fee,net,reporting_category",
    "txn_1,2026-05-04,eur,1,0,1,charge",
  );

  expect((await cuadre.upload("")).rejection).toBe("The file is empty.");
  expect((await cuadre.upload(Buffer.from([0x50, 0x4b, 3, 4, 0, 0x22, 0xff]))).rejection).toContain("No known header");
  expect((await cuadre.upload(plain(FEE), "report.csv")).rejection).toContain("adyen/, stripe/");
  expect((await cuadre.upload(defaults)).rejection).toContain("payment_intent_id");
});

test("a file with a header and no rows is loaded", async ({ cuadre }) => {
  expect(await cuadre.upload(await cuadre.pspReport())).toMatchObject({ status: "LOADED", rows: 0 });
});

test("a folder and S3's test message are passed over, and a name with odd characters is read as it is", async ({
  cuadre,
}) => {
  await cuadre.aws.queues.send("settlement-files", JSON.stringify({ Event: "s3:TestEvent" }));
  expect(await cuadre.upload("", "stripe/")).toBeUndefined();

  const key = "stripe/mei 2026+é%41.csv";
  expect(await cuadre.upload(plain(FEE), key)).toMatchObject({ status: "LOADED", key });
});

test("a reference stays the text that it was", async ({ cuadre }) => {
  await cuadre.upload(plain('"a\\N\t\'b""\nc",CHARGE,1,EUR,2026-05-04,,'));

  expect(await cuadre.reconcile()).toMatchObject([{ pspReference: "a\\N\t'b\"\nc" }]);
});

test("one notification that is handled twice at once loads its file once", async ({ cuadre }) => {
  await cuadre.aws.bucket.put("stripe/a.csv", Readable.from([plain(FEE, FEE)]));
  await cuadre.aws.queues.consume("settlement-files", 0, async (event) => {
    const lock = await cuadre.holding("SELECT pg_advisory_xact_lock(hashtext('cuadre.load'))");
    const racing = Promise.all([1, 2].map(() => cuadre.lambdas.invoke("ingest", event)));
    await lock.releaseOnceBlocking(2);
    await racing;
  });

  expect((await cuadre.ops.get("/settlement-files")).body.data).toMatchObject([{ status: "LOADED", newRows: 2 }]);
  expect(await cuadre.balance("fees:stripe")).toBe(50);
});

test("a download that breaks off applies nothing, and the next delivery loads the file", async ({ cuadre }) => {
  const content = Buffer.from(plain(...Array(20_000).fill(FEE)));
  async function* brokenOff() {
    yield content.subarray(0, content.length / 2);
    throw new Error("Connection reset");
  }
  const arrival = (chunks) => ({
    key: "stripe/a.csv",
    version: "1",
    bytes: content.length,
    receivedAt: new Date(),
    open: (zone) => openReport(Readable.from(chunks), zone),
  });

  await expect(ingestFile(cuadre.lambdas.runtime.db, arrival(brokenOff()))).rejects.toThrow("Connection reset");
  expect(await cuadre.count("settlement_lines")).toBe(0);
  expect(await ingestFile(cuadre.lambdas.runtime.db, arrival([content]))).toMatchObject({
    status: "LOADED",
    newRows: 20_000,
  });
});

test("overlapping Stripe reports share their lines, and a line that changed is not passed over in silence", async ({
  cuadre,
}) => {
  const fee = (id, amount) => `${id},2026-05-04 10:00:00,eur,-${amount},0,-${amount},fee,,`;
  await cuadre.upload(csv(STRIPE_HEADER, fee("txn_1", 1), fee("txn_2", 2)));

  expect(await cuadre.upload(csv(STRIPE_HEADER, fee("txn_2", 2), fee("txn_3", 4)))).toMatchObject({ newRows: 1 });
  expect((await cuadre.upload(csv(STRIPE_HEADER, fee("txn_4", 8), fee("txn_3", 5)))).rejection).toMatch(/^Row 3: /);
  expect(await cuadre.balance("fees:stripe")).toBe(700);
});

test("a file that comes again without its batch column or its seconds adds nothing, but another second does", async ({
  cuadre,
}) => {
  const row = (time) => `1,,2026-05-04 ${time},UTC,Settled,m,EUR,,1000,EUR,,988.50,11.50,7`;
  const file = csv(ADYEN_HEADER, row("10:00:07"), row("10:00:31"));
  const newRows = [];
  for (const copy of [
    file,
    file.replace("Batch Number", "Other"),
    file.replace(/:(07|31)/g, ""),
    csv(ADYEN_HEADER, row("10:00:00")),
  ]) {
    newRows.push((await cuadre.upload(copy)).newRows);
  }

  expect(newRows).toEqual([2, 0, 0, 1]);
  expect(await cuadre.balance("fees:stripe")).toBe(3 * 1_150);
});
