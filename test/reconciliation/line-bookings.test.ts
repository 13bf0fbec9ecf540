import { describe, expect } from "vitest";
import { about, eur, inSeconds, tell } from "../support/adyen.ts";
import { daysFromNow, test } from "../support/cuadre.ts";
import { adyen, csv, lineFor, plain, STRIPE_HEADER } from "../support/files.ts";

const chargeback = (payment, amount, changes) => lineFor(payment, { type: "CHARGEBACK", amount, ...changes });
const disputesOf = async (shop, { id }) =>
  (await shop.get(`/payments/${id}/disputes`)).body.data.map(({ status, amount }) => `${status} ${amount}`).sort();

async function chargedBackByLine(cuadre) {
  const payment = await cuadre.captured({}, "adyen");
  const file = await cuadre.upload(plain(lineFor(payment), chargeback(payment, "50.00")), "adyen/a.csv");
  expect(await cuadre.reconcile()).toEqual([]);
  const hear = (eventCode, value, pspReference = "D1") =>
    tell(cuadre, { ...about(payment), eventCode, pspReference, amount: eur(value), at: inSeconds(60) });
  return { payment, file, hear, disputes: () => disputesOf(cuadre.adyenShop, payment) };
}

test("a chargeback that only a line showed is undone with its file, and subscribers hear of it", async ({ cuadre }) => {
  const { payment, file, disputes } = await chargedBackByLine(cuadre);
  await cuadre.withdraw(file);

  expect([await disputes(), await cuadre.balance("psp:adyen"), await cuadre.reconcile()]).toEqual([[], 100_000, []]);
  expect(await cuadre.adyenShop.eventTypes(payment)).toEqual(["PaymentCaptured", "DisputeOpened", "DisputeClosed"]);
  expect((await cuadre.adyenShop.refund(payment)).body.amount).toBe(100_000);
});

test.for([60, -86_400])(
  "a chargeback that a webhook dated %i seconds later confirms outlives the file",
  async (later, { cuadre }) => {
    const { payment, file, disputes } = await chargedBackByLine(cuadre);
    await tell(cuadre, { ...about(payment), eventCode: "CHARGEBACK", amount: eur(5_000), at: inSeconds(later) });
    await cuadre.withdraw(file);

    expect([await disputes(), await cuadre.balance("psp:adyen")]).toEqual([["OPEN 5000"], 95_000]);
  },
);

test("a dispute that a line made won is open again when that line leaves", async ({ cuadre }) => {
  const { payment, hear, disputes } = await chargedBackByLine(cuadre);
  await hear("CHARGEBACK", 5_000);
  const won = await cuadre.upload(
    plain(chargeback(payment, "50.00", { type: "CHARGEBACK_REVERSED", at: daysFromNow(1) })),
    "adyen/b.csv",
  );
  await cuadre.reconcile();
  expect(await disputes()).toEqual(["WON 5000"]);

  await cuadre.withdraw(won);
  expect([await disputes(), await cuadre.reconcile()]).toEqual([["OPEN 5000"], []]);
});

test("a webhook for 60 takes the place of a line's unnamed chargeback of 50, until a second line shows two", async ({
  cuadre,
}) => {
  const { payment, hear, disputes } = await chargedBackByLine(cuadre);
  await hear("CHARGEBACK", 6_000);
  expect(await cuadre.openBreaks()).toMatchObject([
    { reason: "MISSING_INTERNAL", pspAmount: 5_000, paymentId: payment.id },
  ]);
  expect([await disputes(), await cuadre.balance("psp:adyen")]).toEqual([["OPEN 6000"], 94_000]);

  await cuadre.upload(plain(chargeback(payment, "60.00", { at: daysFromNow(1) })), "adyen/b.csv");
  expect([await cuadre.reconcile(), await disputes()]).toEqual([[], ["OPEN 5000", "OPEN 6000"]]);
});

test("another dispute's inquiry of the same amount does not erase a line's chargeback, nor is it counted twice", async ({
  cuadre,
}) => {
  const { hear, disputes } = await chargedBackByLine(cuadre);
  await hear("REQUEST_FOR_INFORMATION", 5_000, "D2");
  expect(await disputes()).toEqual(["INQUIRY 5000", "OPEN 5000"]);

  await hear("CHARGEBACK", 5_000);
  expect([await disputes(), await cuadre.reconcile()]).toEqual([["INQUIRY 5000", "OPEN 5000"], []]);
});

test("an inquiry that an unnamed line was taken for goes back when the real chargeback is heard of", async ({
  cuadre,
}) => {
  const payment = await cuadre.captured({}, "adyen");
  const hear = (eventCode, pspReference) =>
    tell(cuadre, { ...about(payment), eventCode, pspReference, amount: eur(5_000) });
  await hear("REQUEST_FOR_INFORMATION", "D2");
  await cuadre.upload(plain(lineFor(payment), chargeback(payment, "50.00")), "adyen/a.csv");
  await cuadre.reconcile();
  await hear("CHARGEBACK", "D1");

  expect(await cuadre.openBreaks(daysFromNow(10))).toEqual([]);
  expect(await disputesOf(cuadre.adyenShop, payment)).toEqual(["INQUIRY 5000", "OPEN 5000"]);
});

test.for(["stripe", "adyen"])(
  "at %s a dashboard refund whose webhook is lost is booked from its line, once",
  async (account, { cuadre }) => {
    const [payment, shop] = [await cuadre.captured({}, account), cuadre.shopAt(account)];
    const webhook = await cuadre.surprise(payment, "refund", { amount: 300 });
    const report = await cuadre.pspReport(account);
    const refunded = async () => (await shop.payment(payment)).refundedAmount;

    const first = await cuadre.upload(report);
    expect([await cuadre.reconcile(), await refunded()]).toEqual([[], 300]);
    await cuadre.withdraw(first);
    expect([await cuadre.reconcile(), await refunded()]).toEqual([[], 0]);

    const second = await cuadre.upload(report);
    await cuadre.reconcile();
    await cuadre.deliver(webhook);
    expect([await cuadre.reconcile(daysFromNow(10)), await refunded()]).toEqual([[], 300]);
    await cuadre.withdraw(second);
    expect(await cuadre.bothBalances(payment)).toEqual([99_700, 99_700]);
  },
);

test("a refund that was booked from a line is undone when a later line reverses it", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const line = (type, at) => lineFor(payment, { type, at, amount: "3.00", refundReference: "re_1" });
  await cuadre.upload(plain(lineFor(payment), line("REFUND", daysFromNow(0))));
  await cuadre.reconcile();
  await cuadre.upload(plain(line("REFUND_REVERSED", daysFromNow(1))));

  expect([await cuadre.reconcile(), (await shop.payment(payment)).refundedAmount]).toEqual([[], 0]);
});

test("a difference that was written off is reversed as soon as its webhook comes", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  const webhook = await cuadre.surprise(payment, "refund", { amount: 300 });
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { type: "REFUND", amount: "3.00" })));
  const [unnamed] = await cuadre.openBreaks();
  expect(unnamed).toMatchObject({ reason: "MISSING_INTERNAL", paymentId: payment.id, orderId: payment.orderId });
  await cuadre.ops.post(`/breaks/${unnamed.id}/write-off`, { reason: "Small" });

  await cuadre.deliver(webhook);
  expect([await cuadre.balance("write_offs"), await cuadre.balance("psp:stripe")]).toEqual([0, 99_700]);
  expect(await cuadre.reconcile(daysFromNow(10))).toEqual([]);
});

test.for([
  ["and a further row for the rate", ["-109.00,15.00,-124.00,-100.00,eur", "-1.10,0,-1.10,,"], 11_010],
  ["with no amount of the customer's", ["-109.00,15.00,-124.00,,"], 10_900],
])("a converted dispute %s is one dispute, and leaves nothing at the PSP", async ([, rows, cost], { cuadre }) => {
  const payment = await cuadre.captured({ amount: 10_000 });
  await cuadre.hearOf(payment, "dispute");
  const [{ id }] = cuadre.atPsp(payment).disputes;
  const row = (money, index, type, source) =>
    `txn_${index},2026-11-02 10:00:00,usd,${money},${type},${source},${payment.pspReference},po_1`;
  const file = await cuadre.upload(
    csv(
      `${STRIPE_HEADER.replace("net,", "net,customer_facing_amount,customer_facing_currency,")},automatic_payout_id`,
      row("108.00,3.00,105.00,100.00,eur", "c", "charge", "ch_1"),
      ...rows.map((money, index) => row(money, index, "dispute", id)),
    ),
  );

  expect([await cuadre.openBreaks(daysFromNow(10)), await cuadre.batches()]).toMatchObject([
    [],
    [{ chargebacks: cost }],
  ]);
  expect(Object.keys(await cuadre.balances())).toEqual(["bank USD", "conversion:stripe USD", "fees:stripe USD"]);
  await cuadre.withdraw(file);
  expect(await cuadre.balances()).toEqual({});
});

test("a chargeback that one file names and another does not is withheld once", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { type: "CHARGEBACK", amount: "300" })));
  await cuadre.reconcile();
  await cuadre.upload(
    csv(STRIPE_HEADER, `txn_1,${payment.createdAt},eur,-300,0,-300,dispute,du_1,${payment.pspReference}`),
  );

  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "DUPLICATE_AT_PSP", kind: "CHARGEBACK" }]);
  expect(await shop.payment(payment)).toMatchObject({ disputedAmount: 30_000 });
});

test("a chargeback's reversal is nobody's once the chargeback's own file has left", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const files = [];
  for (const type of ["CHARGEBACK", "CHARGEBACK_REVERSED"]) {
    files.push(await cuadre.upload(plain(lineFor(payment, { type, amount: "300" }))));
    await cuadre.reconcile();
  }
  await cuadre.withdraw(files[0]);

  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "MISSING_INTERNAL", kind: "CHARGEBACK" }]);
  expect((await shop.get(`/payments/${payment.id}/disputes`)).body.data).toEqual([]);
});

test("no refund is made while a file shows a chargeback that cannot be booked", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const reversed = lineFor(payment, { type: "CHARGEBACK_REVERSED", amount: "300" });
  await cuadre.upload(plain(lineFor(payment), lineFor(payment, { type: "CHARGEBACK" }), reversed));
  expect(await cuadre.openBreaks()).toMatchObject([{ kind: "CHARGEBACK", paymentId: payment.id }]);

  expect((await shop.refund(payment)).body.code).toBe("payment_not_refundable");
  expect((await cuadre.ops.get(`/payments/${payment.id}`)).body.refundableAmount).toBe(0);
});

describe("a chargeback's line and the inquiry that it names are one dispute", () => {
  async function lineWithNoDispute(cuadre) {
    const payment = await cuadre.captured({}, "adyen");
    const reference = payment.pspReference;
    const report = adyen(["Settled", { reference, gross: 1000 }], ["Chargeback", { reference, own: "D1", gross: -50 }]);
    await cuadre.upload(report);
    const inquiry = { ...about(payment), eventCode: "REQUEST_FOR_INFORMATION", pspReference: "D1" };
    return { payment, inquire: (value = 5_000) => tell(cuadre, { ...inquiry, amount: eur(value) }) };
  }

  test("if the inquiry comes between a run's matching and its repairs", async ({ cuadre }) => {
    const { payment, inquire } = await lineWithNoDispute(cuadre);
    await cuadre.ops.post("/reconciliations", {});
    while (!(await cuadre.sql("SELECT FROM reconciliation_runs WHERE phase = 'repairs'")).length)
      await cuadre.sql("SELECT advance_reconciliation(100)");
    await inquire();
    await cuadre.lambdas.invoke("reconcile", {});

    expect(await cuadre.reconcile()).toEqual([]);
    expect(await disputesOf(cuadre.adyenShop, payment)).toEqual(["OPEN 5000"]);
  });

  test("but not if their amounts differ, and then the line gives up its own dispute once it is matched again", async ({
    cuadre,
  }) => {
    const { payment, inquire } = await lineWithNoDispute(cuadre);
    await cuadre.reconcile();
    await inquire(8_000);
    expect(await disputesOf(cuadre.adyenShop, payment)).toEqual(["INQUIRY 8000", "OPEN 5000"]);
    await cuadre.sql("SELECT reexamine_subjects(gen_random_uuid(), ARRAY(SELECT id FROM disputes))");

    expect(await cuadre.reconcile()).toMatchObject([{ reason: "STATUS_MISMATCH", pspAmount: 5_000 }]);
    expect(await disputesOf(cuadre.adyenShop, payment)).toEqual(["INQUIRY 8000"]);
  });

  test("so that the line of its reversal releases the money", async ({ cuadre }) => {
    const { payment, inquire } = await lineWithNoDispute(cuadre);
    await cuadre.reconcile();
    await inquire();
    const reversal = { reference: payment.pspReference, own: "D1", gross: 50, batch: 8, at: daysFromNow(1) };
    await cuadre.upload(adyen(["ChargebackReversed", reversal]));

    expect([await cuadre.reconcile(), await disputesOf(cuadre.adyenShop, payment)]).toEqual([[], ["WON 5000"]]);
  });
});

test.for(["CHARGEBACK", "REFUND"])(
  "a %s line of a second charge under our id is a break, and books nothing",
  async (type, { cuadre }) => {
    const payment = await cuadre.captured({}, "adyen");
    const second = { reference: "SECOND0000000001", ourId: payment.id };
    const undoing = lineFor(payment, { ...second, type, ...(type === "REFUND" && { refundReference: "R1" }) });
    await cuadre.upload(plain(lineFor(payment), lineFor(payment, second), undoing), "adyen/a.csv");
    await cuadre.reconcile();

    expect(await cuadre.reconcile()).toContainEqual(
      expect.objectContaining({ reason: "MISSING_INTERNAL", kind: type }),
    );
    expect(await cuadre.adyenShop.eventTypes(payment)).toEqual(["PaymentCaptured"]);
  },
);
