import { expect } from "vitest";
import { Cuadre } from "../../sdk/client.ts";
import { daysFromNow, REFUND, test } from "../support/cuadre.ts";
import { settlementReport } from "../support/paypal.ts";

const createdAt = "2026-05-04T10:00:00Z";
const paid = (pspReference, amount, orderId = `order-${pspReference}`) => ({
  orderId,
  pspReference,
  amount,
  currency: "EUR",
  createdAt,
});
const refunded = (pspReference, refundReference, amount) => ({
  pspReference,
  refundReference,
  amount,
  currency: "EUR",
  createdAt,
});
const outcomes = (receipts) => receipts.map(({ outcome }) => outcome);
const differences = (breaks) =>
  breaks.map(({ reason, kind, pspReference }) => `${reason} ${kind} ${pspReference}`).sort();

async function paypalOf(cuadre) {
  await cuadre.ops.put("/psp-accounts/paypal", { reportingMerchant: "shop-1" });
  const client = new Cuadre({ url: cuadre.settings.apiUrl, apiKey: cuadre.settings.merchants[0].apiKey, tries: 1 });
  return {
    report: (payments, refunds) => client.reportExternalRecords({ pspAccount: "paypal", payments, refunds }),
    withdraw: ({ id }) => client.withdrawExternalRecord(id, { reason: "A slip" }),
    upload: (...rows) => cuadre.upload(settlementReport(...rows), "paypal/STL.csv"),
  };
}

test("reported payments and refunds are reconciled with PayPal's file, and a repeat is harmless", async ({
  cuadre,
}) => {
  const paypal = await paypalOf(cuadre);
  const records = [[paid("P1", 5_000), paid("P2", 2_000), paid("P3", 700)], [refunded("P1", "R1", 1_000)]];
  const first = await paypal.report(...records);
  const again = await paypal.report(...records);
  expect(outcomes([...first.payments, ...first.refunds])).toEqual(Array(4).fill("recorded"));
  expect([...again.payments, ...again.refunds]).toEqual(
    [...first.payments, ...first.refunds].map(({ id }) => ({ id, outcome: "known" })),
  );

  const refused = await paypal.report(
    [paid("P1", 5_001)],
    [refunded("P1", "R1", 999), refunded("P1", "R2", 4_001), refunded("P9", "R3", 1)],
  );
  expect(outcomes([...refused.payments, ...refused.refunds])).toEqual([
    "differs",
    "differs",
    "exceeds_charge",
    "payment_not_found",
  ]);

  await paypal.upload(
    ["T0006", "P1", 5_000, { fee: 175 }],
    ["T0006", "P2", 2_100, { fee: 80 }],
    ["T0006", "P4", 300, { fee: 40 }],
    ["T1107", "R1", -1_000, { parent: "P1", fee: -25 }],
    ["T1201", "C1", -4_000, { parent: "P1" }],
    ["T1202", "C2", 4_000, { parent: "C1" }],
    ["T0400", "W1", -6_130],
  );
  expect(differences(await cuadre.openBreaks())).toEqual([
    "AMOUNT_MISMATCH CHARGE P2",
    "MISSING_AT_PSP CHARGE P3",
    "MISSING_INTERNAL CHARGE P4",
  ]);
  expect(await cuadre.balances()).toEqual({
    "merchant:shop-1 EUR": -6_700,
    "psp:paypal EUR": 300,
    "fees:paypal EUR": 270,
    "bank EUR": 6_130,
  });

  await paypal.withdraw(first.payments[1]);
  await paypal.withdraw(first.payments[2]);
  await paypal.report([paid("P2", 2_100), paid("P4", 300)]);
  expect(await cuadre.openBreaks()).toEqual([]);
  expect(await cuadre.balances()).toEqual({ "merchant:shop-1 EUR": -6_400, "fees:paypal EUR": 270, "bank EUR": 6_130 });
});

test("a withdrawal is on record, frees the order, and gives back what lines had booked on the payment", async ({
  cuadre,
  shop,
}) => {
  const paypal = await paypalOf(cuadre);
  const {
    payments: [wrong],
    refunds: [refund],
  } = await paypal.report([paid("P1", 5_000, "wrong")], [refunded("P1", "R1", 999)]);
  await paypal.upload(
    ["T0006", "P1", 5_000],
    ["T1107", "R1", -1_000, { parent: "P1" }],
    ["T1201", "C1", -4_000, { parent: "P1" }],
  );
  expect(differences(await cuadre.openBreaks())).toEqual(["AMOUNT_MISMATCH REFUND P1"]);

  expect(await paypal.withdraw(refund)).toMatchObject({ status: "CAPTURED", refundedAmount: 0, disputedAmount: 4_000 });
  expect(await cuadre.openBreaks()).toEqual([]);
  expect((await shop.pay({ orderId: "wrong", part: "any" })).body).toMatchObject({
    code: "order_already_has_payment",
    paymentId: wrong.id,
  });

  const withdrawn = await paypal.withdraw(wrong);
  expect(withdrawn).toMatchObject({
    status: "CANCELLED",
    declineCode: "withdrawn",
    capturedAmount: 0,
    refundedAmount: 0,
    disputedAmount: 0,
  });
  expect(await paypal.withdraw(wrong)).toEqual(withdrawn);
  expect(await cuadre.balances()).toEqual({});
  const unexplained = await cuadre.openBreaks();
  expect(unexplained).toMatchObject(Array(3).fill({ paymentId: null, orderId: null }));
  expect(differences(unexplained)).toEqual(
    ["CHARGE", "CHARGEBACK", "REFUND"].map((kind) => `MISSING_INTERNAL ${kind} P1`),
  );
  // As a run leaves it that had read the break before the withdrawal.
  await cuadre.sql("UPDATE breaks SET payment_id = $1 WHERE kind = 'CHARGEBACK' AND payment_id IS NULL", [wrong.id]);
  expect(await cuadre.reconcile()).toHaveLength(3);
  expect(
    (await cuadre.ops.get("/audit")).body.data.filter(({ action }) => action === "record_withdrawn"),
  ).toMatchObject([
    {
      actor: "merchant:shop-1",
      paymentId: wrong.id,
      evidence: { reason: "A slip", refundReference: "R1", amount: 999 },
    },
    { evidence: { pspReference: "P1", amount: 5_000 } },
  ]);

  const {
    payments: [right],
  } = await paypal.report([paid("P1", 5_000, "right")]);
  expect(await cuadre.openBreaks(daysFromNow(10))).toEqual([]);
  expect(await shop.payment(right)).toMatchObject({ refundedAmount: 1_000, disputedAmount: 4_000 });
  expect((await shop.pay({ orderId: "wrong" })).status).toBe(201);
});

test("a merchant writes only into an account that is its own and has no credentials, and reaches no other's payment", async ({
  cuadre,
  shop,
}) => {
  const { otherShop, ops } = cuadre;
  const paypal = await paypalOf(cuadre);
  const report = async (client, pspAccount, records) =>
    (await client.put("/external-records", { pspAccount, ...records })).body;
  const withdraw = async (client, { id }) =>
    (await client.put(`/external-records/${id}/withdrawal`, { reason: "No" })).status;
  const {
    payments: [mine],
  } = await paypal.report([paid("P1", 5_000)]);
  const charged = await cuadre.captured();
  expect((await ops.put("/psp-accounts/paypal", { reportingMerchant: "nobody" })).body.field).toBe("reportingMerchant");

  await ops.put("/psp-accounts/stripe", { reportingMerchant: "shop-2" });
  for (const account of ["paypal", "stripe", "unknown"])
    expect(await report(otherShop, account, { payments: [paid("P2", 1)] })).toMatchObject({
      status: 400,
      field: "pspAccount",
    });

  // Even in an account that it takes over, a known reference is answered like an unknown one.
  await ops.put("/psp-accounts/paypal", { reportingMerchant: "shop-2" });
  expect(await report(otherShop, "paypal", { refunds: [refunded("P1", "R1", 1)] })).toMatchObject({
    refunds: [{ id: null, outcome: "payment_not_found" }],
  });
  const probes = await report(otherShop, "paypal", { payments: [paid("P1", 1), paid(charged.pspReference, 1)] });
  expect(outcomes(probes.payments)).toEqual(["recorded", "recorded"]);
  expect([await withdraw(otherShop, mine), await withdraw(shop, charged)]).toEqual([404, 404]);

  await ops.put("/psp-accounts/paypal", { reportingMerchant: "shop-1" });
  const { payments } = await paypal.report([
    paid(charged.pspReference, charged.amount, charged.orderId),
    paid("P3", 1, charged.orderId),
  ]);
  expect(outcomes(payments)).toEqual(["differs", "recorded_beside_another"]);
});

test("no refund of a reported payment is sent, even once its account has credentials", async ({ cuadre, shop }) => {
  const paypal = await paypalOf(cuadre);
  const {
    payments: [payment],
  } = await paypal.report([paid("P1", 5_000)]);
  expect((await shop.refund(payment)).body.code).toBe("payment_not_refundable");

  await cuadre.sql("UPDATE payments SET psp_account = 'stripe'");
  expect((await shop.refund(payment)).body.code).toBe("payment_not_refundable");
  await cuadre.settle();
  expect(cuadre.psp.callsTo(REFUND)).toEqual([]);
});

test("two copies of one report that overlap record it once", async ({ cuadre }) => {
  const paypal = await paypalOf(cuadre);
  const lock = await cuadre.holding("LOCK ledger_transfers");
  const other = (await cuadre.anotherInstance()).shop;
  const payments = [paid("P1", 5_000)];
  const again = other.put("/external-records", { pspAccount: "paypal", payments }).then(({ body }) => body);
  const racing = Promise.all([paypal.report(payments), again]);
  await lock.releaseOnceBlocking(2);
  expect((await racing).map(({ payments }) => payments[0].outcome).sort()).toEqual(["known", "recorded"]);
});
