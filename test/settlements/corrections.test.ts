import { expect } from "vitest";
import { daysFromNow, test } from "../support/cuadre.ts";
import { adyen, csv, STRIPE_HEADER } from "../support/files.ts";

const rows = (...lines) => csv("psp_reference,type,amount,fee,currency,created_at,refund_reference,batch", ...lines);
const PAID = "po_9,PAYOUT,100,0,EUR,2026-05-02 10:00:07,,0042";

test.for([
  ["CHARGEBACK", ""],
  ["REFUND", "re_dashboard"],
])(
  "a %s that a line has booked stands all through the correction of its fee",
  async ([type, name], { cuadre, shop }) => {
    const payment = await cuadre.captured();
    const at = daysFromNow(0);
    const withFee = (fee) =>
      rows(
        `${payment.pspReference},CHARGE,1000,0,EUR,${at},,`,
        `${payment.pspReference},${type},600,${fee},EUR,${at},${name},`,
      );
    const wrong = await cuadre.upload(withFee(0));
    await cuadre.reconcile();
    const events = await shop.eventTypes(payment);
    expect(events.length).toBeGreaterThan(1);

    expect((await cuadre.replace(wrong, withFee(15))).status).toBe("LOADED");
    expect((await shop.refund(payment, { amount: 100_000 })).status).toBeGreaterThan(400);
    expect([await cuadre.openBreaks(), await shop.eventTypes(payment)]).toEqual([[], events]);
  },
);

test.for([
  ["another date", "po_9,PAYOUT,100,0,EUR,2026-05-03 10:00:07,,"],
  ["no time of day", "po_9,PAYOUT,100,0,EUR,2026-05-02,,"],
  ["a batch that has lost its zeros", PAID.replace("0042", "42")],
])("a payout that comes again with %s is refused", async ([, again], { cuadre }) => {
  const { id } = await cuadre.upload(rows(PAID));

  expect((await cuadre.upload(rows(again))).rejection).toContain(`--replaces ${id}`);
  expect((await cuadre.balances())["bank EUR"]).toBe(10_000);
});

test("the same file is refused after the account's time zone has changed, unless it replaces the first", async ({
  cuadre,
}) => {
  const file = rows("f1,FEE,4,0,EUR,2026-05-02 10:00:07,,");
  const first = await cuadre.upload(file);
  await cuadre.ops.put("/psp-accounts/stripe", { timeZone: "Asia/Tokyo" });

  expect((await cuadre.upload(file)).rejection).toContain("was read differently");
  expect([(await cuadre.replace(first, file)).status, (await cuadre.balances())["fees:stripe EUR"]]).toEqual([
    "LOADED",
    400,
  ]);
});

test("with two copies of a wrong file in force, replacing one says to withdraw the other", async ({ cuadre }) => {
  const [first, second] = [await cuadre.upload(rows(PAID)), await cuadre.upload(rows(PAID))];

  expect((await cuadre.replace(second, rows(PAID.replace("100", "90")))).rejection).toContain(
    `cuadre withdraw ${first.id}`,
  );
});

test("a file with no rows replaces nothing", async ({ cuadre }) => {
  const sound = await cuadre.upload(rows(PAID));

  expect((await cuadre.replace(sound, rows())).rejection).toContain("It has no rows");
  expect((await cuadre.file(sound)).status).toBe("LOADED");
});

test("a report that was saved again does not get into a second account", async ({ cuadre }) => {
  const report = adyen(["Settled", { reference: "P1", gross: 10, net: 9 }], ["MerchantPayout", { net: -9 }]);
  for (const name of ["first", "second"]) await cuadre.ops.put(`/psp-accounts/${name}`, {});
  await cuadre.upload(report, "first/report.csv");

  expect((await cuadre.upload(`${report}\n\n`, "second/report.csv")).rejection).toContain("in the account first");
});

test("a plain file in which every row was corrected is refused, and another day's is not", async ({ cuadre }) => {
  const charges = (names, amount, hour) =>
    rows(...names.map((name) => `${name},CHARGE,${amount},1,EUR,2026-05-02 ${hour}:00:07,,`));
  const { id } = await cuadre.upload(charges(["a", "b", "c"], 10, 10));

  for (const amount of [10, 11]) {
    expect((await cuadre.upload(charges(["a", "b", "c", "d"], amount, 12))).rejection).toContain(`--replaces ${id}`);
  }
  expect((await cuadre.upload(charges(["a", "e", "f"], 10, 14))).status).toBe("LOADED");
  expect(await cuadre.balance("fees:stripe")).toBe(600);
});

const row = (reference, type, amount, hour) => `${reference},${type},${amount},0,EUR,2026-05-02 ${hour}:00:07,,`;
const [A, B, REFUND, FEE] = [
  ["a", "CHARGE", 10, 10],
  ["b", "CHARGE", 20, 11],
  ["a", "REFUND", 5, 12],
  ["", "FEE", 2, 13],
];
const later = ([reference, type, amount, hour]) => [reference, type, amount, hour + 1];

test.for([
  [
    "every reference",
    [A, B],
    [
      ["0a", "CHARGE", 10, 10],
      ["0b", "CHARGE", 20, 11],
    ],
  ],
  ["every time, with one charge", [A, REFUND, FEE], [A, REFUND, FEE].map(later)],
  ["the times of a refund and a fee", [A, B, REFUND, FEE], [A, B, later(REFUND), later(FEE)]],
  ["a type", [A, B], [A, ["b", "REFUND", 20, 11]]],
])("a plain copy with a correction of %s is refused", async ([, first, copy], { cuadre }) => {
  const upload = (cells) => cuadre.upload(rows(...cells.map((one) => row(...one))));
  const { id } = await upload(first);

  expect((await upload(copy)).rejection).toContain(`--replaces ${id}`);
});

test.for([
  [
    "an overlapping export with another equal refund",
    [A, REFUND, ["c", "CHARGE", 7, 14]],
    [
      ["c", "CHARGE", 7, 14],
      ["a", "REFUND", 5, 20],
    ],
  ],
  ["two second captures among new charges", [A, B], [..."abcdefgh"].map((name, n) => [name, "CHARGE", 30 + n, 15 + n])],
])("%s is no correction", async ([, first, next], { cuadre }) => {
  for (const cells of [first, next]) {
    expect((await cuadre.upload(rows(...cells.map((one) => row(...one))))).rejection).toBe(null);
  }
});

const payoutOf = (...hours) =>
  csv(
    `${STRIPE_HEADER},automatic_payout_id`,
    ...hours.map((hour) => `txn_${hour},2026-05-04 ${hour}:00:00,eur,100,0,100,other_adjustment,,,po_1`),
  );

test("a copy of a Stripe payout with an invented line is refused, and so is the original after such a copy", async ({
  cuadre,
}) => {
  const [sound, copy] = [payoutOf(10, 12), payoutOf(10, 11, 12)];
  const original = await cuadre.upload(sound);
  expect((await cuadre.upload(copy)).rejection).toMatch(/^Row 3 .*payout po_1 without such a line.*--replaces/);
  expect(await cuadre.balance("bank")).toBe(20_000);

  const { id } = await cuadre.replace(original, copy);
  expect((await cuadre.upload(sound)).rejection).toMatch(new RegExp(`in row 3, that this file lacks.*${id}`));
});

test.for([
  ["before its first line", [9, 10, 12]],
  ["after its last", [10, 12, 13]],
])(
  "a copy with an adjustment %s is refused in either order, and a longer export is not",
  async ([, hours], { cuadre }) => {
    const [sound, copy] = [payoutOf(10, 12), payoutOf(...hours.map((hour) => `${hour}`.padStart(2, "0")))];
    const original = await cuadre.upload(sound);
    expect((await cuadre.upload(copy)).rejection).toMatch(/only this one adds to the payout po_1.*--replaces/);

    const { id } = await cuadre.replace(original, copy);
    expect((await cuadre.upload(sound)).rejection).toMatch(new RegExp(`only that one adds.*${id}`));
    const longer = `${copy.trim()}\ntxn_c,2026-05-04 14:00:00,eur,5,0,5,charge,ch_1,pi_1,po_1`;
    expect(await cuadre.upload(longer)).toMatchObject({ newRows: 1, continuedPayouts: ["po_1"] });
  },
);

test("a file may continue an uploaded payout, and says so, but not one that was fetched", async ({ cuadre }) => {
  await cuadre.upload(payoutOf(10, 11));
  expect(await cuadre.upload(payoutOf(11, 12))).toMatchObject({ newRows: 1, continuedPayouts: ["po_1"] });
  expect((await cuadre.ops.get("/payouts")).body.data).toMatchObject([{ amount: 30_000, otherFiles: [{}] }]);

  await cuadre.captured();
  await cuadre.publishReport("stripe");
  for (const _ of ["asked for", "ready"]) {
    await cuadre.passTime("1 minute");
    await cuadre.lambdas.invoke("fetch-reports", {});
  }
  await cuadre.drain("settlement-files");
  const [{ id }] = (await cuadre.ops.get("/settlement-files")).body.data;
  const report = await (
    await fetch((await cuadre.ops.get(`/settlement-files/${id}/download`)).body.downloadUrl)
  ).text();
  const invented = report.trim().split("\n").at(-1).replace("txn_", "txn_2");
  expect((await cuadre.upload(`${report}${invented}\n`)).rejection).toContain(`--replaces ${id}`);
  expect((await cuadre.upload(report)).status).toBe("LOADED");
});
