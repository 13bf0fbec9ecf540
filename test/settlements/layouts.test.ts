import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { reportLayout, statementLayout } from "../../functions/contract/layouts.ts";
import { paypalLayouts } from "../../functions/psp/layouts/paypal.ts";
import { plainLayout } from "../../functions/psp/layouts/plain.ts";
import { openReport } from "../../functions/psp/open-report.ts";
import { totalsOf } from "../../functions/settlements/totals.ts";
import { cli, samples, temporaryFile } from "../support/cli.ts";
import { csv, STRIPE_HEADER } from "../support/files.ts";
import { settlementReport } from "../support/paypal.ts";
import { inChunks, linesOf, refusalOf } from "../support/reading.ts";
import { camt, camtBalance, camtEntry } from "../support/statements.ts";

const CHECKOUT = "examples/layouts/checkout-com";
const checkout = reportLayout.parse(JSON.parse(readFileSync(`${CHECKOUT}.json`, "utf8")));
const totals = async (content, layout) =>
  totalsOf(await openReport(Readable.from(inChunks(content)), "UTC", 0, layout));

const WALLET = {
  name: "Wallet",
  columns: { reference: "Ref", type: "Тип", amount: "Sum", currency: "Ccy", date: "Day", fee: "Fee", net: "Net" },
  signs: "signed",
  types: { CHARGE: ["Оплата"], REFUND: ["Возврат"], FEE: ["Сбор"] },
};
const changed = (changes = {}) => ({ ...WALLET, ...changes, columns: { ...WALLET.columns, ...changes.columns } });
const wallet = (changes) => ({ layout: reportLayout.parse(JSON.parse(JSON.stringify(changed(changes)))) });
const report = (...rows) => csv("Ref,Ccy,Day,Тип,Sum,Fee,Net,Other", ...rows.map((row) => `a,EUR,2026-05-04,${row}`));

test("the shipped layouts are in the form that users write", () => {
  for (const layout of [plainLayout, ...paypalLayouts])
    expect(reportLayout.parse(JSON.parse(JSON.stringify(layout)))).toEqual(layout);
});

test.for([
  ["colums", "is not one of name, payer, columns", changed({ colums: {} })],
  ["format", "is not one of", changed({ format: "stripe" })],
  ["columns.gross", "is not one of reference, type, amount", changed({ columns: { gross: "G" } })],
  ["columns.date", "is required", changed({ columns: { date: undefined } })],
  ["columns", "either amount, or debit and credit", changed({ columns: { debit: "D" } })],
  ["types.SALE", "is not one of CHARGE, CHARGE_REVERSED", changed({ types: { SALE: ["a"] } })],
  ["types.CHARGE", "must be a list of 1 to 200", changed({ types: { CHARGE: "a" } })],
  [
    "types.PAYOUT",
    'has "out!", and no sign tells it from the same under REFUND',
    changed({ types: { REFUND: ["Out"], PAYOUT: ["out!"] } }),
  ],
  ["types.REFUND", "no sign tells it", changed({ signs: "by-type", types: { CHARGE: ["a"], REFUND: ["a"] } })],
  ["signs", "is required", changed({ signs: undefined })],
  ["signs", 'must be "signed", "by-type" or {column, credit, debit}', changed({ signs: "negative" })],
  ["units", 'has "Summ", which is no column', changed({ units: { Summ: "minor" } })],
  ["optional", 'has "fee", which is no column', changed({ optional: ["fee"] })],
  ["columns.batch", "is required when", changed({ payouts: "batches" })],
  ["", "at most 32768 bytes", changed({ types: { FEE: Array(200).fill("a".repeat(200)) } })],
  ["currency", "must be given once", { name: "B", columns: { date: "D", debit: "O", credit: "I", narrative: ["T"] } }],
  [
    "order",
    "is required",
    { name: "B", currency: "EUR", columns: { date: "D", debit: "O", credit: "I", narrative: ["T"], balance: "B" } },
  ],
])("a mistake in a layout is named with its place: %s %s", ([place, cause, layout]) => {
  const { issues } = (layout.types ? reportLayout : statementLayout).safeParse(layout).error;
  expect(issues.map(({ path, message }) => [path.join("."), message])).toEqual([
    [place, expect.stringContaining(cause)],
  ]);
});

describe("a user's layout", () => {
  test("reads signed rows, keeps an unknown type, and takes a charge of nothing for a fee", async () => {
    const rows = ["Оплата,100,3,97,", "Возврат,-10,-1,-9,", "Оплата,0,1,-1,", "Сбор,-2,,,", "Сбор,2,,2,", "Бонус,5,,,"];
    expect(await linesOf(report(...rows), wallet())).toMatchObject([
      { kind: "CHARGE", pspReference: "a", amount: 10_000, fee: 300, net: 9_700 },
      { kind: "REFUND", amount: 1_000, gross: -1_000, fee: -100 },
      { kind: "FEE", gross: 0, fee: 100 },
      { kind: "FEE", gross: 0, fee: 200 },
      { kind: "FEE", gross: 0, fee: -200 },
      { kind: "UNRECOGNISED", pspType: "Бонус", net: 500 },
    ]);
  });

  test.for([
    [{ units: "minor" }, "Оплата,100,3,97,", { amount: 100, fee: 3 }],
    [{ otherFees: ["Other"] }, "Оплата,100,3,96.50,0.50", { fee: 350 }],
    [{ feeSigns: "negative" }, "Оплата,100,-3,,", { net: 9_700 }],
    [{ decimalMark: "," }, "Оплата,1.250,,,", { amount: 125_000 }],
    [{ signs: { column: "Other", credit: "C", debit: "D" } }, "Возврат,10,,,d", { net: -1_000 }],
    [
      { signs: undefined, columns: { amount: undefined, debit: "Other", credit: "Sum" } },
      "Возврат,,,,10",
      { net: -1_000 },
    ],
    [
      { timeZone: "Asia/Tokyo", columns: { time: "Other" } },
      "Оплата,1,,,09:00",
      { occurredAt: Date.parse("2026-05-04T00:00Z") },
    ],
    [
      { dateOrder: "month-first", columns: { date: "Other" } },
      "Оплата,1,,,04/05/2026",
      { occurredAt: Date.parse("2026-04-05") },
    ],
    [{ columns: { parentReference: "Other" } }, "Возврат,-1,,,p", { pspReference: "p", ownReference: "a" }],
    [
      { columns: { batch: "Other" }, types: { PAYOUT: ["P"] } },
      "P,-1,,,7",
      { payoutReference: "a", closesBatch: true },
    ],
    [
      { columns: { batch: "Other" }, payouts: "batches", types: { PAYOUT: ["P"] } },
      "P,-1,,,7",
      { isPaidOut: true, closesBatch: false },
    ],
  ])("with %j reads %s", async ([changes, row, line]) => {
    expect(await linesOf(report(row), wallet(changes))).toMatchObject([line]);
  });

  test.for([
    [{}, "Оплата,100,3,96,", 'Row 2: Net "96" is not the amount less the fee, which is 97.00.'],
    [{}, "Оплата,100,-3,97,", "which is 103.00; check the layout's feeSigns"],
    [{}, "Оплата,100,-3,,", "is a credit on a charge; check the layout's feeSigns"],
    [{}, "Возврат,10,,,", 'Sum "10" is money in, but the layout has the type "Возврат" only as money out'],
    [{}, "Оплата,1.250,,,", "could have three decimals"],
    [{ units: "minor" }, "Оплата,19.99,,,", "more than the 0 decimals"],
    [{ decimalMark: "," }, "Оплата,19.99,,,", 'The layout\'s decimalMark is ",", but the first rows show "."'],
    [{ columns: { date: "Other" } }, "Оплата,1,,,04/05/2026", "could be day-first or month-first"],
    [{ marker: "TX" }, "Оплата,1,,,", 'Row 2: it has a date, but no row begins with "TX"'],
    [{ mustBeZero: ["Other"] }, "Оплата,1,,,0.10", 'Other "0.10" is not zero'],
    [{ columns: { feeCurrency: "Other" } }, "Оплата,100,3,,USD", "is not the row's currency"],
    [{ columns: { customerAmount: "Other", customerCurrency: "Ccy" } }, "Оплата,100,,,90", "differs from the amount"],
    [
      { columns: { batch: "Debit or Credit" } },
      "Оплата,1,,,",
      "Row 1: this looks like Wallet, but it lacks: Debit or Credit.",
    ],
  ])("with %j refuses %s", async ([changes, row, cause]) => {
    expect(await refusalOf(report(row), wallet(changes))).toMatch(cause);
  });

  test("has the format custom, and never reads a report that has an adapter", async () => {
    const columns = {
      reference: "source_id",
      type: "reporting_category",
      amount: "net",
      currency: "currency",
      date: "created_utc",
    };
    const { layout } = wallet({ name: "stripe", columns: { ...columns, fee: undefined, net: undefined } });
    const content = csv(STRIPE_HEADER, "t,2026-05-04,eur,10,1,9,charge,ch_1,pi_1");

    expect(await totals(content, layout)).toMatchObject({ format: "stripe", charges: { EUR: 1_000 } });
    expect(await totals(content.replace("gross", "x"), layout)).toMatchObject({ format: "custom" });
  });
});

describe("PayPal's settlement report", () => {
  const content = settlementReport(
    ["T0006", "P1", 5_000, { fee: 175 }],
    ["T0006", "P2", 120_000, { currency: "JPY", fee: 4_000 }],
    ["T1107", "R1", -1_000, { parent: "P1", fee: -25 }],
    ["T1201", "C1", -4_000, { parent: "P1" }],
    ["T1202", "C2", 4_000, { parent: "C1" }],
    ["T0106", "F1", -1_600, { parent: "C1" }],
    ["T1110", "H1", -500],
    ["T0006", "B1", -300],
    ["T0400", "W1", -900],
    ["T1101", "W2", 900, { parent: "W1" }],
    ["T9900", "X1", 1],
  );

  test("gives each event code its kind, direction and references", async () => {
    expect(await linesOf(content)).toMatchObject([
      {
        row: 5,
        key: "P1",
        kind: "CHARGE",
        pspReference: "P1",
        net: 4_825,
        occurredAt: Date.parse("2026-05-04T10:00Z"),
      },
      { amount: 1_200, currency: "JPY", fee: 40 },
      { kind: "REFUND", pspReference: "P1", ownReference: "R1", net: -975 },
      { kind: "CHARGEBACK", isReversal: false, pspReference: "P1", ownReference: "C1" },
      { kind: "CHARGEBACK", isReversal: true, pspReference: "C1", ownReference: null },
      { kind: "FEE", fee: 1_600 },
      { kind: "RESERVE", net: -500 },
      { kind: "ADJUSTMENT", net: -300 },
      { kind: "PAYOUT", isReversal: false, payoutReference: "W1" },
      { kind: "PAYOUT", isReversal: true, payoutReference: "W1" },
      { kind: "UNRECOGNISED", pspType: "T9900" },
    ]);
  });

  test.for([
    ["Row 16: SC counts 11 rows, but there are 10", content.replace(/.*T9900.*\n/, "")],
    ["FF counts 12 rows", content.replace('"FF",11', '"FF",12')],
    ["cut short: it lacks its footer", content.slice(0, content.indexOf('"SB",X1'))],
    ["Row 15: it does not begin with one of PayPal's record types", content.replace('"SB",X1', "B,X1")],
    ["other columns than the first", content.replace('"RF"', "CH,Other\n$&")],
    ["transaction detail report", content.replace("Invoice ID", "Transactional Status")],
    ["no whole amount of JPY", content.replace("120000", "120050")],
  ])("is refused, also when the reading resumes: %s", async ([cause, damaged]) => {
    for (const afterRow of [0, 5]) expect(await refusalOf(damaged, { afterRow })).toMatch(cause);
  });
});

test("PayPal's activity download counts what moved the balance, with or without that column", async () => {
  const header = "Date,Time,TimeZone,Type,Status,Currency,Gross,Fee,Net,Transaction ID,Reference Txn ID,Balance Impact";
  const rows = [
    'Express Checkout Payment,Completed,USD,"1,050.00",-31.75,"1,018.25",P1,,Credit',
    "Shopping Cart Item,Completed,USD,1050.00,,,P1,,",
    "General Authorization,Pending,USD,7.00,0.00,7.00,A1,,Memo",
    "Website Payment,Denied,USD,8.00,0.00,8.00,D1,,Memo",
    "Payment Refund,Completed,USD,-50.00,1.45,-48.55,R1,P1,Debit",
    "Hold on Balance for Dispute Investigation,Pending,USD,-9.00,0.00,-9.00,H1,P1,Debit",
    "Cancellation of Hold for Dispute Resolution,Denied,USD,9.00,0.00,9.00,H2,H1,Credit",
    "General Currency Conversion,Completed,USD,-11.00,0.00,-11.00,X1,,Debit",
    "General Currency Conversion,Completed,EUR,10.00,0.00,10.00,X2,,Credit",
    "General Withdrawal,Pending,USD,-900.00,0.00,-900.00,W1,,Debit",
  ];
  const content = csv(header, ...rows.map((row) => `05/14/2026,03:00:00,PDT,${row}`));

  for (const download of [content, content.replace("Balance Impact", "Note")]) {
    expect(await totals(download)).toMatchObject({
      format: "paypal",
      rows: 7,
      charges: { USD: 105_000 },
      refunds: { USD: 5_000 },
      fees: { USD: 3_030 },
      payouts: { USD: 90_000 },
      net: { USD: 5_870, EUR: 1_000 },
    });
  }
  expect((await linesOf(content))[0]).toMatchObject({ key: "P1", occurredAt: Date.parse("2026-05-14T10:00Z") });
});

test("Stripe's balance history tells disputes and failed refunds from other adjustments", async () => {
  const rows = [
    "payment,py_1,64.00,1.21,62.79,,po_1",
    "refund,re_1,-5.00,0,-5.00,,po_1",
    "payment_refund,py_1,-5.00,0,-5.00,,po_1",
    "adjustment,du_1,-20.00,15.00,-35.00,Chargeback withdrawal for ch_2,po_1",
    "adjustment,du_1,20.00,0,20.00,,po_1",
    "adjustment,re_1,5.00,0,5.00,,po_1",
    "adjustment,,1.00,0,1.00,,po_1",
    "stripe_fee,,-2.00,0,-2.00,,po_1",
    "payout,po_1,-41.79,0,-41.79,,po_1",
    "payout_failure,po_1,41.79,0,41.79,,",
  ];
  const header = "id,Currency,Created (UTC),Type,Source,Amount,Fee,Net,Description,Transfer";
  const content = csv(header, ...rows.map((row, index) => `txn_${index},eur,2026-05-04 10:00,${row}`));

  expect(await linesOf(content, { timeZone: "Asia/Tokyo" })).toMatchObject([
    {
      key: "txn_0",
      kind: "CHARGE",
      chargeReference: "py_1",
      isPaidOut: true,
      occurredAt: Date.parse("2026-05-04T10:00Z"),
    },
    { kind: "REFUND", chargeReference: null, ownReference: "re_1" },
    { kind: "REFUND", chargeReference: "py_1", ownReference: null },
    { kind: "CHARGEBACK", isReversal: false, chargeReference: "ch_2", ownReference: "du_1", fee: 1_500 },
    { kind: "CHARGEBACK", isReversal: true, ownReference: "du_1" },
    { kind: "REFUND", isReversal: true },
    { kind: "ADJUSTMENT" },
    { kind: "FEE", fee: 200 },
    { kind: "PAYOUT", isPaidOut: false, payoutReference: "po_1" },
    { kind: "PAYOUT", isReversal: true },
  ]);
  expect((await totals(content)).batches[0]).toMatchObject({ name: "po_1", payout: 4_179, remainder: 0 });
});

test("the commands take a layout, and inspect tells a statement from a report", async () => {
  const ours = csv(
    "order_id,psp_reference,amount,currency,created_at",
    "1,pay_a,120,EUR,2027-01-14",
    "2,pay_b,40,GBP,2027-01-14",
  );
  const statement = camt([
    camtBalance("OPBD", "1", "2026-05-04"),
    camtBalance("CLBD", "4", "2026-05-05"),
    camtEntry("2"),
  ]);
  const [report, compared, bank, mistaken] = await Promise.all([
    cli("inspect", `${CHECKOUT}.csv`, "--layout", `${CHECKOUT}.json`, "--json"),
    cli("reconcile", `${CHECKOUT}.csv`, "--layout", `${CHECKOUT}.json`, "--ours", temporaryFile(ours), "--json"),
    cli("inspect", temporaryFile(statement)),
    cli("inspect", `${CHECKOUT}.csv`, "--layout", temporaryFile(JSON.stringify(changed({ types: { SALE: ["a"] } })))),
  ]);

  expect(JSON.parse(report.stdout)).toMatchObject({
    charges: { EUR: 12_000, GBP: 4_000 },
    batches: [{ name: "000000000A1B", charges: 16_640, refunds: 2_000, fees: 440, payout: 14_200, remainder: 0 }],
  });
  expect(JSON.parse(compared.stdout)).toMatchObject({
    matched: 2,
    breaks: [{ reason: "MISSING_INTERNAL", kind: "REFUND" }],
  });
  expect(bank).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/as camt.053.*4.00 EUR +1.00 EUR.*do not lead/s),
  });
  expect(mistaken).toMatchObject({ status: 2, stderr: expect.stringContaining("types.SALE is not one of CHARGE") });
});

describe.skipIf(!samples)("public reports of other PSPs", () => {
  const folder = `${samples}/settlement/other-psps`;
  const expected = samples ? JSON.parse(readFileSync(`${folder}/expected.json`, "utf8")) : {};

  test.for(Object.keys(expected))("%s gives its totals", async (name) => {
    const read = await totals(readFileSync(`${folder}/${name}`), name.startsWith("checkout") ? checkout : undefined);
    for (const [figure, value] of Object.entries({ ...expected[name], unrecognised: {} }))
      expect(read[figure]).toEqual(value);
  });

  test("Stripe's balance history gives its totals", async () => {
    expect(await totals(readFileSync(`${samples}/cases/stripe-balance-history.csv`))).toMatchObject({
      format: "stripe",
      batches: [{ currency: "EUR", charges: 6_400, refunds: 1_000, fees: 121, payout: 5_279, remainder: 0 }],
    });
  });
});
