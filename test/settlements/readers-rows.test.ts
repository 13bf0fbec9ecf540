import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { openReport } from "../../functions/psp/open-report.ts";
import { openExport } from "../../functions/psp/plain/export.ts";
import { totalsOf } from "../../functions/settlements/totals.ts";
import { ADYEN_HEADER, adyen, csv, STRIPE_HEADER } from "../support/files.ts";
import { HEADER, inChunks, linesOf, refusalOf } from "../support/reading.ts";

const totals = async (content) => totalsOf(await openReport(Readable.from(inChunks(content)), "UTC"));

describe("the plain layout", () => {
  const plain = (...rows) =>
    csv(
      "psp_reference,currency,created_at,batch,type,amount,fee,net",
      ...rows.map((row) => `a,EUR,2026-05-04,b1,${row}`),
    );

  test.for([
    ["CHARGE,100,3,97", 10_000, 300],
    ["CHARGE,100,3,", 10_000, 300],
    ["CHARGE,100,,97", 10_000, 300],
    ["CHARGE,100,-3,97", 10_000, 300],
    ["REFUND,10,1,11", -1_000, 100],
    ["REFUND,-10,1,-11", -1_000, 100],
    ["REFUND,10,-1,-9", -1_000, -100],
    ["REFUND_REVERSED,-10,,", 1_000, 0],
    ["CHARGEBACK,50,15,", -5_000, 1_500],
    ["CHARGEBACK_REVERSED,50,,50", 5_000, 0],
    ["FEE,-5,,", 0, 500],
    ["FEE,5,5,", 0, 500],
    ["FEE,0,5,-5", 0, 500],
    ["FEE_REVERSED,5,,", 0, -500],
    ["PAYOUT,80,,", -8_000, 0],
    ["PAYOUT,-80,,80", -8_000, 0],
    ["ADJUSTMENT,7,,", 700, 0],
    ["ADJUSTMENT,-7,,-7", -700, 0],
  ])("%s has a gross of %i and a fee of %i", async ([row, gross, fee]) => {
    expect(await linesOf(plain(row))).toMatchObject([{ gross, fee, net: gross - fee }]);
  });

  test("a batch goes from gross to its payout, which closes it", async () => {
    const content = plain("CHARGE,100,3,97", "FEE,5,,", "FEE_REVERSED,5,,", "ADJUSTMENT,-7,,", "PAYOUT,90,,");
    expect(await totals(content)).toMatchObject({
      net: { EUR: 0 },
      batches: [{ name: "b1", charges: 10_000, fees: 300, adjustments: -700, payout: 9_000, remainder: 0 }],
    });
    expect((await linesOf(content)).filter((line) => line.closesBatch)).toMatchObject([{ kind: "PAYOUT" }]);
  });

  test.for([
    ["CHARGE,100,3,98", 'Row 2: net "98" is not the amount less the fee, which is 97.00.'],
    ["CHARGE,100,3,103", "is not the amount less the fee"],
    ["CHARGE,100,-3,", 'fee "-3" is negative on a charge'],
    ["CHARGE,100,,103", "is more than the charge's amount"],
    ["ADJUSTMENT,-7,0,7", "which is -7.00"],
  ])("%s is refused", async ([row, message]) => {
    expect(await refusalOf(plain(row))).toMatch(message);
  });

  test("fees of 5.00 and -5.00 in one file are refused, wherever the reading resumes", async () => {
    const content = plain("FEE,5.00,,", ...Array(5_000).fill("CHARGE,1,,"), "FEE,-5.00,,");
    const message = /^Row 5003: .* the opposite sign to the FEE in row 2; .* FEE_REVERSED/;
    expect(await refusalOf(content)).toMatch(message);
    expect(await refusalOf(content, { afterRow: 5_000 })).toMatch(message);
    expect(await refusalOf(plain("PAYOUT,-5,,", "PAYOUT,5,,"))).toMatch("opposite sign to the PAYOUT");
  });

  test("beside amount_minor, a fee must show its unit", async () => {
    const minor = (column, fee) =>
      csv(`${HEADER.replace("amount", "amount_minor")},${column}`, `a,CHARGE,10000,EUR,2026-05-04,${fee}`);
    expect(await linesOf(minor("fee_minor", "30"))).toMatchObject([{ net: 9_970 }]);
    expect(await linesOf(minor("fee", "0.30"))).toMatchObject([{ net: 9_970 }]);
    expect(await refusalOf(minor("fee", "30"))).toMatch("could be in major or minor units");
  });
});

describe("a row's own arithmetic", () => {
  const stripe = (row) =>
    csv(
      "balance_transaction_id,created_utc,currency,reporting_category,gross,fee,net,customer_facing_amount,customer_facing_currency",
      `t,2026-05-04,eur,${row}`,
    );
  const adyenWithFees = (row) =>
    csv(
      "Creation Date,Gross Currency,Net Currency,Type,Gross Debit (GC),Gross Credit (GC),Net Debit (NC),Net Credit (NC),Commission (NC),Markup (NC),Scheme Fees (NC),Interchange (NC),DCC Markup (NC)",
      `2026-05-04,EUR,EUR,${row}`,
    );

  test.for([
    ["charge,100,3,96,,", 'Row 2: net "96" is not the gross less the fee, which is 97.00.'],
    ["fee,-1,0,-2,,", "is not the gross less the fee"],
    ["charge,100,3,97,90,eur", 'Row 2: customer_facing_amount "90" differs from the gross, 100.00'],
    ["refund,-10,0,-10,-11,eur", "differs from the gross"],
    ["dispute_reversal,10,0,10,9,eur", "differs from the gross"],
    ["refund,10,0,10,,", 'gross "10" is positive on a refund'],
  ])("Stripe's %s is refused", async ([row, message]) => {
    expect(await refusalOf(stripe(row))).toMatch(message);
  });

  test("a reversal of Stripe's may undo a part of the amount that the customer saw", async () => {
    expect(await linesOf(stripe("partial_capture_reversal,-30,0,-30,100,eur"))).toMatchObject([
      { amount: 3_000, gross: -3_000 },
    ]);
  });

  test.for([
    ["Refunded,2,20,2,,,,,,", 'Row 2: Gross Credit (GC) "20" stands beside a Gross Debit (GC)'],
    ["Fee,,,2,20,,,,,", 'Net Credit (NC) "20" stands beside a Net Debit (NC)'],
    ["Settled,,100,,90,3,,,,", 'Net Credit (NC) "90" is not the gross less the fees of 3.00, which is 97.00.'],
    ["Settled,,100,,90,,1,1,1,", "is not the gross less the fees of 3.00"],
    ["Chargeback,20,,20,,7.50,,,,", "which is -27.50"],
    ["Refunded,20,,,20,,,,,", "is a credit on a row that takes money back"],
  ])("Adyen's %s is refused", async ([row, message]) => {
    expect(await refusalOf(adyenWithFees(row))).toMatch(message);
  });

  test.for([
    ["a zero in the unused column", "Settled,0,100,0,97,3,,,,", 300],
    ["parts that were rounded", "Settled,,100,,97,,1.01,1,1,", 300],
    ["no fees stated", "Settled,,100,,97,,,,,", 300],
    ["a markup for conversion", "Settled,,100,,98,3,,,,1", 200],
    ["fees above the charge", "Settled,,0.05,0.07,,0.12,,,,", 12],
  ])("Adyen's row with %s is read", async ([, row, fee]) => {
    expect(await linesOf(adyenWithFees(row))).toMatchObject([{ fee }]);
  });

  test("Adyen's fees are not checked where the report leaves some of their columns out", async () => {
    const content = adyenWithFees("Settled,,100,,97,,1,1,1,").replace("Interchange (NC)", "Reserved4");
    expect(await linesOf(content)).toMatchObject([{ fee: 300 }]);
  });
});

test("Adyen's batch keeps its name when a spreadsheet gives its number decimals", async () => {
  const content = adyen(...["70", "70.0", "70.00"].map((batch) => ["Fee", { net: -1, batch }]));
  expect((await linesOf(content)).map(({ batch }) => batch)).toEqual(["70", "70", "70"]);
});

describe("a zone's label", () => {
  const noonIn = (label) => csv(ADYEN_HEADER, `1,,2026-07-14 12:00:00,${label},Settled,,EUR,,1,EUR,,1,,1`);

  test.for([
    ["CST", "Asia/Shanghai", "04:00"],
    ["CST", "Asia/Taipei", "04:00"],
    ["CST", "America/Chicago", "18:00"],
    ["CST", "America/Mexico_City", "18:00"],
    ["CST", "America/Havana", "17:00"],
    ["IST", "Asia/Kolkata", "06:30"],
    ["IST", "Asia/Jerusalem", "10:00"],
    ["IST", "Europe/Dublin", "11:00"],
    ["AST", "Asia/Riyadh", "09:00"],
    ["AST", "America/Halifax", "16:00"],
    ["GST", "Asia/Dubai", "08:00"],
    ["SST", "Pacific/Pago_Pago", "23:00"],
    ["BST", "Asia/Dhaka", "06:00"],
    ["PST", "Asia/Manila", "04:00"],
    ["PST", "Europe/Amsterdam", "20:00"],
    ["ACST", "UTC", "02:30"],
  ])("%s, for an account in %s, puts noon at %s UTC", async ([label, timeZone, clock]) => {
    const expected = [{ occurredAt: Date.parse(`2026-07-14T${clock}Z`) }];
    expect(await linesOf(noonIn(label), { timeZone })).toMatchObject(expected);
    expect(await linesOf(csv(HEADER, `a,CHARGE,1,EUR,2026-07-14 12:00 ${label}`), { timeZone })).toMatchObject(
      expected,
    );
  });

  test.for([
    ["CST", "UTC", "CST means several, and UTC is none of them; set the account's zone"],
    ["CST", "America/Denver", "CST means several"],
    ["IST", "Europe/Berlin", "IST means several"],
    ["XYZT", "Asia/Shanghai", 'Row 2: TimeZone "XYZT" does not name one time zone that is known'],
  ])("%s is refused for an account in %s", async ([label, timeZone, message]) => {
    expect(await refusalOf(noonIn(label), { timeZone })).toMatch(message);
  });
});

describe("the row types that the PSPs document", () => {
  const STRIPE = {
    CHARGE: "charge charge_failure partial_capture_reversal",
    REFUND: "refund refund_failure",
    CHARGEBACK: "dispute dispute_reversal",
    FEE: "fee network_cost tax",
    PAYOUT: "payout payout_reversal",
    CARRY: "advance advance_funding",
    RESERVE: `connect_reserved_funds issuing_authorization_hold issuing_authorization_release payment_network_reserve_hold
      payment_network_reserve_release payout_minimum_balance_hold payout_minimum_balance_release risk_reserved_funds`,
    ADJUSTMENT: `anticipation_repayment climate_order_purchase climate_order_refund connect_collection_transfer contribution
      financing_paydown financing_paydown_reversal financing_payout financing_payout_reversal issuing_disbursement
      issuing_dispute issuing_dispute_fraud_liability_debit issuing_dispute_provisional_credit
      issuing_dispute_provisional_credit_reversal issuing_transaction other_adjustment platform_earning
      platform_earning_refund topup topup_reversal transfer transfer_reversal unreconciled_customer_funds`,
  };
  const ADYEN = {
    CHARGE: "CaptureFailed Settled SettledInstallment SettledReversed",
    REFUND: "Refunded RefundedInstallment RefundedReversed RefundFailed RefundNotCleared",
    CHARGEBACK: "Chargeback ChargebackReversed SecondChargeback",
    FEE: "Fee InvoiceDeduction MiscCosts PaymentCost",
    PAYOUT: "BankInstructionReturned MerchantPayout",
    CARRY: "Balancetransfer",
    RESERVE: "DepositCorrection ReserveAdjustment",
    ADJUSTMENT: `EpaPaid ManualCorrected MatchedStatement MerchantPayin MerchantPayinReversed PaidOut PaidOutReversed
      SuspendInstallment XASTransfer`,
  };

  test.for([
    ["Stripe", STRIPE, (types) => csv(STRIPE_HEADER, ...types.map((type) => `t,2026-05-04,eur,0,0,0,${type},,`))],
    ["Adyen", ADYEN, (types) => adyen(...types.map((type) => [type, { gross: 0 }]))],
  ])("at %s are each of their kind", async ([, kinds, fileOf]) => {
    const expected = Object.entries(kinds).flatMap(([kind, types]) =>
      types.split(/\s+/).map((pspType) => ({ pspType, kind })),
    );
    expect(await linesOf(fileOf(expected.map(({ pspType }) => pspType)))).toMatchObject(expected);
  });
});

describe("references in a column of amounts", () => {
  const rows = (type, amount) => Array(12_000).fill(`a,${type},${amount},EUR,2026-05-04`);

  test("are refused at the first that no payment could be", async () => {
    expect(await refusalOf(csv(HEADER, ...rows("CHARGE", "8816098382059")))).toBe(
      "Row 2: its amount, 8816098382059.00, is more than the limit of 9999999999.99 EUR. Check that no column of amounts holds references.",
    );
  });

  test.for([
    ["CHARGE", "8000000000", 1_251],
    ["FEE", "8816098382059", 3],
  ])("are refused where the sum of %s rows passes its limit", async ([type, amount, row]) => {
    expect(await refusalOf(csv(HEADER, ...rows(type, amount)))).toMatch(
      `Row ${row}: the amounts up to here add up to more than the limit of 9999999999999.99 EUR`,
    );
  });

  test("are refused in the customer's currency too", async () => {
    const converted = ["Settled", { gross: 8_000_000_000, currency: "USD", net: 1 }];
    expect(await refusalOf(adyen(...Array(1_300).fill(converted)))).toMatch(/^Row 1251: .* USD/);
  });

  test("are refused in an export of your own payments", async () => {
    const content = csv(HEADER.replace("type", "order_id"), ...rows("o", "8000000000"));
    const batches = await openExport(Readable.from(inChunks(content)), "UTC");
    await expect(Readable.from(batches).toArray()).rejects.toThrow("Row 1251: the amounts up to here");
  });
});

describe("a refusal names its real cause", () => {
  test.for([
    [
      "Batch Number,Journal Type,Creation Date,Gross Currency,Net Currency,Net Debit (NC)",
      "Adyen's aggregate settlement details report",
    ],
    ["Psp Reference,Record Type,Dispute PSP Reference", "Adyen's dispute report"],
    ["Merchant Account,Psp Reference,Currency,Amount,Type,Risk Scoring", "Adyen's received payment details report"],
    ["id,Status,Amount,Amount Refunded,Currency", "Stripe's export of payments"],
    ["ID,Type,Amount,Currency,Converted Amount,Net", "Stripe's export of one payout's transactions"],
    ["id,Amount,Arrival Date (UTC),Status", "Stripe's export of payouts"],
    ["payout_id,effective_at_utc,currency,gross,fee,net,reporting_category", "Stripe's itemized payouts report"],
    ["reporting_category,currency,count,gross,fee,net", "one of Stripe's summary reports"],
  ])("for the header %s", async ([header, title]) => {
    const instead = title.includes("Adyen") ? "Adyen's settlement details" : "Stripe's itemized payout reconciliation";
    expect(await refusalOf(csv(header))).toBe(`Row 1: this is the header of ${title}. Use ${instead} report instead.`);
  });

  test.for(["Total,,10.00,EUR,", "Grand total,10.00", ",,10.00,,", ",,10.00,EUR,", ",,10.00,,Summe"])(
    "for the row %s",
    async (row) => {
      expect(await refusalOf(csv(HEADER, "a,CHARGE,10.00,EUR,2026-05-04", row))).toMatch(
        "Row 3: it is a row of totals",
      );
    },
  );

  test("for a row that only looks like one of totals", async () => {
    expect(await refusalOf(csv(HEADER, "Total,CHARGE,x,EUR,2026-05-04"))).toMatch("is not an amount");
    expect(await refusalOf(csv(HEADER, ",,EUR,,"))).toMatch("type is empty");
    expect(await refusalOf(csv(HEADER, "a,CHARGE,5,EUR,"))).toMatch("created_at is empty");
  });

  test("for a column that a row needs and the file lacks", async () => {
    const content = csv(`${STRIPE_HEADER},customer_facing_amount`, "t,2026-05-04,eur,1,0,1,charge,ch_1,pi_1,1");
    expect(await refusalOf(content)).toBe("Row 2: customer_facing_currency is needed, but the file lacks that column.");
  });

  test("for a PSP's report that shares some columns with the plain layout", async () => {
    const header = `${ADYEN_HEADER.replace(/Gross [^,]+,/g, "")},Amount,Currency`;
    expect(await refusalOf(csv(header))).toMatch(
      "looks like Adyen's settlement details report, but it lacks: Gross Currency",
    );
  });
});

test.for(["\n", "\r\n", "\r"])("rows keep their numbers among many line ends: %j", async (end) => {
  const gap = end.repeat(100_000);
  const content = [
    end + HEADER,
    '"a",CHARGE,1,EUR,2026-05-04',
    "b,CHARGE,1,EUR,2026-05-04",
    '"c",CHARGE,1,EUR,2026-05-04',
  ].join(gap);
  const rowsAfter = async (afterRow) => (await linesOf(content, { afterRow })).map(({ row }) => row);

  expect(await rowsAfter(0)).toEqual([100_002, 200_002, 300_002]);
  expect(await rowsAfter(150_000)).toEqual([200_002, 300_002]);
  expect(await refusalOf(`${content}${end.repeat(3)}d"d,CHARGE`)).toMatch("Row 300005: a quote");
});
