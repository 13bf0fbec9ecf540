import { Readable } from "node:stream";
import { expect } from "vitest";
import { registerFile } from "../../functions/settlements/ingest.ts";
import { daysFromNow, test } from "../support/cuadre.ts";
import { csv, STRIPE_HEADER } from "../support/files.ts";
import { settlementReport } from "../support/paypal.ts";

const LAYOUT = {
  name: "Wallet",
  payer: "WALLET LTD",
  columns: { reference: "Ref", type: "Kind", amount: "Sum", currency: "Ccy", date: "Day" },
  signs: "signed",
  types: { FEE: ["fee"], ADJUSTMENT: ["bonus"] },
};
const REPORT = csv("Ref,Kind,Sum,Ccy,Day", "a,fee,-5,EUR,2026-05-04", "b,bonus,2,EUR,2026-05-04");

test("an account's files are read by the layout that it had when they arrived", async ({ cuadre }) => {
  const set = async (settings, name = "wallet") => (await cuadre.ops.put(`/psp-accounts/${name}`, settings)).body;
  const upload = (content = REPORT, account = "wallet") => cuadre.upload(content, `${account}/report.csv`);
  expect(await set({ layout: { ...LAYOUT, types: { SALE: ["a"] } } })).toMatchObject({
    status: 400,
    field: "layout.types.SALE",
  });
  await set({ layout: LAYOUT });
  expect((await set({ lagBusinessDays: 1 })).layout).toEqual(LAYOUT);

  // It is registered, and not yet read, when the layout changes.
  const key = "wallet/report.csv";
  const version = await cuadre.aws.bucket.put(key, Readable.from([REPORT]));
  const id = await registerFile(cuadre.lambdas.runtimes.ingest.db, { key, version, bytes: 1, receivedAt: new Date() });
  await set({ layout: { ...LAYOUT, types: { FEE: ["fee", "bonus"] } } });
  await cuadre.drain("settlement-files");
  const first = await cuadre.file({ id });
  expect(first).toMatchObject({ status: "LOADED", format: "custom" });
  expect(await cuadre.balances()).toEqual({
    "psp:wallet EUR": -300,
    "fees:wallet EUR": 500,
    "adjustments:wallet EUR": -200,
  });

  expect((await upload()).rejection).toMatch(`was read differently. If that file is the wrong one, replace it`);
  expect(await cuadre.replace(first, REPORT)).toMatchObject({ status: "LOADED" });
  expect(await cuadre.balances()).toEqual({ "psp:wallet EUR": -300, "fees:wallet EUR": 300 });

  expect(await upload(settlementReport(["T0100", "F", -100]))).toMatchObject({ status: "LOADED", format: "paypal" });
  expect((await upload(settlementReport(["T0100", "G", -100]), "stripe")).rejection).toMatch(
    "but the account stripe is at Stripe",
  );
  await set({ layout: LAYOUT }, "stripe");
  expect((await upload(REPORT, "stripe")).rejection).toMatch("The same file is in force in the account wallet");
  expect(await upload(`${REPORT}c,fee,-1,EUR,2026-05-05\n`, "stripe")).toMatchObject({ status: "LOADED" });

  expect((await set({ layout: null })).layout).toBeNull();
  expect((await upload()).rejection).toMatch("No known header");
});

test("a transaction in Stripe's balance history and in an itemized report counts once", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const { refundId } = (await shop.refund(payment, { amount: 10_000 })).body;
  await cuadre.settle();
  const refund = await shop.refundState({ refundId });
  const [{ charge }] = await cuadre.sql("SELECT charge_reference AS charge FROM payments");
  const at = payment.createdAt;
  const history = await cuadre.upload(
    csv(
      "id,Type,Source,Amount,Fee,Net,Currency,Created (UTC),Transfer",
      `txn_1,charge,${charge},1000.00,15.00,985.00,eur,${at.slice(0, 16)},po_1`,
      `txn_2,refund,${refund.pspReference},-100.00,0.00,-100.00,eur,${at.slice(0, 16)},po_1`,
      `txn_3,payout,po_1,-885.00,0.00,-885.00,eur,${at.slice(0, 16)},po_1`,
    ),
  );
  const expectBooks = async () => {
    expect(await cuadre.openBreaks(daysFromNow(10))).toEqual([]);
    expect(await cuadre.balances()).toEqual({
      "merchant:shop-1 EUR": -90_000,
      "fees:stripe EUR": 1_500,
      "bank EUR": 88_500,
    });
  };
  await expectBooks();

  const itemized = csv(
    `${STRIPE_HEADER},automatic_payout_id`,
    `txn_1,${at},eur,1000.00,15.00,985.00,charge,${charge},${payment.pspReference},po_1`,
    `txn_2,${at},eur,-100.00,0.00,-100.00,refund,${refund.pspReference},${payment.pspReference},po_1`,
  );
  expect(await cuadre.upload(itemized)).toMatchObject({ status: "LOADED" });
  await expectBooks();
  await cuadre.withdraw(history);
  await expectBooks();
});
