import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { expect } from "vitest";
import { writeSettings } from "../../infra/local/home.ts";
import { cli, samples } from "../support/cli.ts";
import { daysFromNow, test } from "../support/cuadre.ts";
import { adyen, csv, STRIPE_HEADER } from "../support/files.ts";

const post = (cuadre, at, amount, count = 1) =>
  cuadre.sql(
    `INSERT INTO ledger_transfers (posted_at, amount, cause, debit_account, credit_account, currency)
     SELECT $1, $2, gen_random_uuid(), 'bank', 'write_offs', 'EUR' FROM generate_series(1, $3)`,
    [at, amount, count],
  );

test("every unit between the charges and the payout has its account, and nothing stays at the PSP", async ({
  cuadre,
}) => {
  const [euros, dollars] = [await cuadre.captured({}, "adyen"), await cuadre.captured({ currency: "USD" }, "adyen")];
  await cuadre.adyenShop.refund(euros, { amount: 10_000 });
  await cuadre.settle();
  await cuadre.hearOf(euros, "dispute", { amount: 20_000 });
  const reference = euros.pspReference;
  await cuadre.upload(
    adyen(
      ["Balancetransfer", { net: 50 }],
      ["Settled", { reference, gross: 1000, net: 988 }],
      ["Settled", { reference: dollars.pspReference, gross: 1000, currency: "USD", net: 890, fee: 10 }],
      ["Refunded", { reference, gross: -100 }],
      ["Chargeback", { reference, gross: -200, net: -207.5 }],
      ["Fee", { net: -0.5 }],
      ["DepositCorrection", { net: -300 }],
      ["ManualCorrected", { net: 4 }],
      ["MerchantPayout", { net: -1324 }],
    ),
  );

  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);
  expect(await cuadre.batches()).toMatchObject([
    {
      charges: 190_000,
      refunds: 10_000,
      chargebacks: 20_000,
      fees: 3_000,
      adjustments: 400,
      reserves: -30_000,
      carried: 5_000,
      payout: 132_400,
      remainder: 0,
    },
  ]);
  expect(await cuadre.balances()).toEqual({
    "merchant:shop-3 EUR": -70_000,
    "merchant:shop-3 USD": -100_000,
    "conversion:adyen USD": 100_000,
    "conversion:adyen EUR": -90_000,
    "fees:adyen EUR": 3_000,
    "reserve:adyen EUR": 30_000,
    "adjustments:adyen EUR": -400,
    "carried:adyen EUR": -5_000,
    "bank EUR": 132_400,
  });
});

test("what is captured is listed as unsettled, and held at the PSP, until Stripe's payout takes it", async ({
  cuadre,
}) => {
  const paidOut = await cuadre.captured();
  const report = await cuadre.pspReport();
  const waiting = await cuadre.captured({ amount: 700 });
  const unsettled = async () => (await cuadre.ops.get("/unsettled")).body.data.map(({ paymentId }) => paymentId);
  expect(await unsettled()).toEqual([paidOut.id, waiting.id]);

  await cuadre.upload(report);
  await cuadre.reconcile();
  expect(await unsettled()).toEqual([waiting.id]);
  expect(await cuadre.balances()).toMatchObject({ "psp:stripe EUR": 700, "bank EUR": 97_100 });
});

test.runIf(samples)("batch 380 bridges to its payout with nothing left over", async ({ cuadre }) => {
  const path = `${samples}/settlement/adyen/oca_batch_380.csv`;
  await cuadre.upload(readFileSync(path), "adyen/380.csv");
  const bridge = {
    currency: "USD",
    charges: 5_682_775,
    refunds: 109_195,
    fees: 42_773,
    payout: 5_530_807,
    remainder: 0,
  };

  expect((await cuadre.ops.get("/batches?name=380")).body.data).toMatchObject([bridge]);
  expect(JSON.parse((await cli("inspect", path, "--json")).stdout).batches).toMatchObject([bridge]);
});

test("a batch that does not add up is loaded and flagged, until its missing row comes", async ({ cuadre }) => {
  const settled = ["Settled", { reference: (await cuadre.captured({}, "adyen")).pspReference, gross: 1000, net: 990 }];
  expect(await cuadre.upload(adyen(settled, ["MerchantPayout", { net: -985 }]))).toMatchObject({ status: "LOADED" });
  expect(await cuadre.openBreaks()).toMatchObject([
    { reason: "FILE_UNBALANCED", status: "OPEN", pspAmount: 500, currency: "EUR" },
  ]);
  expect(await cuadre.batches()).toMatchObject([{ remainder: 500 }]);

  await cuadre.upload(adyen(["Fee", { net: -5 }]));
  expect(await cuadre.reconcile()).toEqual([]);
});

test("a file that was cut before its payout is flagged once a later batch has closed", async ({ cuadre }) => {
  await cuadre.upload(adyen(["ManualCorrected", { net: 5 }]));
  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);

  await cuadre.upload(adyen(["ManualCorrected", { net: 1, batch: 8 }], ["MerchantPayout", { net: -1, batch: 8 }]));
  expect(await cuadre.reconcile()).toEqual([]);
  expect(await cuadre.reconcile(daysFromNow(10))).toMatchObject([{ reason: "FILE_UNBALANCED", pspAmount: 500 }]);
});

test("a Stripe payout whose own row is not the sum of its lines is unbalanced", async ({ cuadre }) => {
  const { pspReference } = await cuadre.captured();
  await cuadre.upload(
    csv(
      `${STRIPE_HEADER},automatic_payout_id`,
      `txn_1,2026-05-04,eur,1000,29,971,charge,ch_1,${pspReference},po_1`,
      "txn_2,2026-05-05,eur,-970,0,-970,payout,po_1,,po_1",
    ),
  );

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "FILE_UNBALANCED", pspAmount: 100 }]);
});

test("a row type that we have never seen is kept, counted in the bridge, and a break", async ({ cuadre }) => {
  await cuadre.upload(adyen(["Teleported", { net: 12 }], ["MerchantPayout", { net: -12 }]));

  expect(await cuadre.reconcile()).toMatchObject([{ reason: "UNRECOGNISED_LINE", pspAmount: 1_200 }]);
  expect(await cuadre.batches()).toMatchObject([{ lines: 2, unrecognised: 1_200, remainder: 0 }]);
});

test("a balance as of any time starts from a checkpoint, and none is made while a transfer may still commit", async ({
  cuadre,
}) => {
  await post(cuadre, "2026-05-04T10:01:00Z", 1);
  await post(cuadre, "2026-05-04T10:10:00Z", 20);
  await post(cuadre, "2026-06-01T00:00:00Z", 300);
  await post(cuadre, new Date(Date.now() - 11 * 60_000), 4_000);
  await cuadre.lambdas.invoke("reconcile", {});
  await post(cuadre, new Date(Date.now() - 14 * 60_000), 50_000);

  const times = [
    "2026-05-04T10:00:00Z",
    "2026-05-04T10:10:00Z",
    "2026-05-04T10:11:00Z",
    "2026-07-01T00:00:00Z",
    undefined,
  ];
  const bank = await Promise.all(times.map(async (at) => (await cuadre.balances(at))["bank EUR"]));
  expect(bank).toEqual([undefined, 1, 21, 321, 54_321]);

  cuadre.isCorruptedOnPurpose = true;
  await cuadre.sql("DELETE FROM ledger_transfers WHERE amount < 1000");
  expect(await cuadre.balances()).toMatchObject({ "bank EUR": 54_321 });
});

test("the journal goes by posting date in the books' zone, and an ended month never changes", async ({ cuadre }) => {
  expect((await cuadre.ops.put("/books", { timeZone: "asia/tokyo" })).body).toMatchObject({ timeZone: "Asia/Tokyo" });
  await post(cuadre, "2026-04-30T14:59:59.999Z", 1);
  await post(cuadre, "2026-04-30T15:00:00Z", 1_250, 2_001);
  await post(cuadre, "2026-05-31T15:00:00Z", 1);
  writeSettings(cuadre.home, cuadre.settings);
  const may = () => cli("journal", "--month", "2026-05", "--home", cuadre.home);

  const before = await may();
  const rows = parse(before.stdout, { columns: true });
  expect([before.status, before.stderr, new Set(rows.map(({ cause }) => cause)).size]).toEqual([0, "", 2_001]);
  expect(rows[0]).toMatchObject({
    posting_date: "2026-05-01",
    debit_account: "bank",
    amount: "12.50",
    currency: "EUR",
  });

  await cuadre.upload(adyen(["Fee", { net: -5, at: "2026-05-04 10:00:00" }]));
  expect((await cuadre.ops.put("/books", { timeZone: "UTC" })).body).toMatchObject({
    status: 409,
    code: "month_has_ended",
  });
  expect(await may()).toEqual(before);
});

test("an order id cannot become a formula in the journal", async ({ cuadre }) => {
  for (const orderId of ["=1+1", "@SUM(A1)", "a;=1+1", '"x",=2']) await cuadre.captured({ orderId });
  const { text, headers } = await cuadre.ops.get("/journal?from=2026-01-01&to=2999-01-01");

  expect(headers["journal-final"]).toBe("false");
  expect(parse(text, { columns: true }).map((row) => row.order_id)).toEqual([
    "'=1+1",
    "'@SUM(A1)",
    "a;'=1+1",
    '"x",=2',
  ]);
});

test("a run finds a payment that the ledger does not hold, and resolves the break once it does", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  await cuadre.captured();
  await cuadre.sql("UPDATE ledger_transfers SET amount = 7 WHERE payment_id = $1", [payment.id]);
  await cuadre.passTime("1 hour");
  expect(await cuadre.openBreaks()).toMatchObject([
    { reason: "LEDGER_MISMATCH", status: "OPEN", paymentId: payment.id, internalAmount: 7, pspAmount: 100_000 },
  ]);

  await cuadre.sql("UPDATE ledger_transfers SET amount = 100000");
  expect(await cuadre.reconcile()).toEqual([]);
});

test("a run does not look again at what has agreed", async ({ cuadre, shop }) => {
  await shop.reportOrder(await cuadre.captured(), "paid");
  await cuadre.upload(await cuadre.pspReport());
  await cuadre.passTime("1 hour");
  await cuadre.reconcile();

  cuadre.isCorruptedOnPurpose = true;
  await cuadre.sql("UPDATE payments SET amount = 1, captured_amount = 1");
  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);
});
