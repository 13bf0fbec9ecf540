import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { statementLayout } from "../../functions/contract/layouts.ts";
import { openStatements } from "../../functions/settlements/statements/open-statements.ts";
import { samples } from "../support/cli.ts";
import { adyen, csv } from "../support/files.ts";
import { lowerLimit, refusalOf } from "../support/reading.ts";
import {
  camt,
  camtAmount,
  camtBalance,
  camtEntry,
  details,
  itemsOf,
  remittance,
  statementRefusal,
  statementTotals,
} from "../support/statements.ts";
import { workbook, zip } from "../support/workbooks.ts";

const entriesOf = async (content, options) => (await itemsOf(content, options)).filter(({ kind }) => kind === "entry");
const amountsOf = async (content, options) => (await entriesOf(content, options)).map(({ amount }) => amount);
const narrativeOf = async (content, options) => (await entriesOf(content, options))[0].parts[0].narrative;
const summaryOf = async (content, options) => (await itemsOf(content, options)).at(-1);

const BALANCES = [camtBalance("PRCD", "100.00", "2026-05-04"), camtBalance("CLBD", "119.99", "2026-05-05")];
const CAMT = camt([...BALANCES, camtEntry("19.99", details(remittance("Müller &amp; Co")))]);

const mt940 = (...lines) =>
  csv(":20:S1", ":25:37040044/0532013000", ":28C:1", ":60F:C261230EUR100,", ...lines, ":62F:C270104EUR119,99", "-");
const MT940 = mt940(":61:2701040104C19,99NTRFNONREF", ":86:Müller & Co");

const BAI2 = csv(
  "01,BANK,SHOP,260506,0200,1,,,2/",
  "02,SHOP,BANK,1,260505,2400,,2/",
  "03,000123,,010,10000,,,015/",
  "88,11499,,,100,1999,1,S,1999,0,0/",
  "16,165,1999,V,260506,0900,B77,,ADYEN N.V., TX12",
  "88,34XT batch 7/8/",
  "16,890,,,,,A NOTICE/",
  "16,495,500,D,2,0,200,1,300,,/",
  "88,Müller",
  "49,25997,8/",
  "98,25997,1,10/",
  "99,25997,1,12/",
);

describe("camt.053", () => {
  test("opens with PRCD, and leaves pending entries out", async () => {
    const pending = camtEntry("7.00", "", { status: "PDNG" });
    expect(await itemsOf(camt([...BALANCES, pending, camtEntry("19.99", "", { status: "<Cd>BOOK</Cd>" })]))).toEqual([
      { kind: "entry", bookedOn: "2026-05-05", amount: 1_999, parts: [{ amount: 1_999, narrative: "" }] },
      {
        kind: "statement",
        place: "Statement 1",
        account: "DE02120300000000202051",
        currency: "EUR",
        firstDay: "2026-05-05",
        lastDay: "2026-05-05",
        opening: 10_000,
        closing: 11_999,
      },
    ]);
  });

  test("an entry has a part for each detail only if their amounts add up to it", async () => {
    const batch = (first, second) =>
      entriesOf(camt(camtEntry("30.00", details(first + remittance("TX1XT"), second + remittance("TX2XT")))));
    const converted =
      '<AmtDtls><InstdAmt><Amt Ccy="USD">22</Amt></InstdAmt><TxAmt><Amt Ccy="EUR">20</Amt></TxAmt></AmtDtls>';

    expect(await batch(camtAmount("10.00"), converted)).toMatchObject([
      {
        amount: 3_000,
        parts: [
          { amount: 1_000, narrative: "TX1XT" },
          { amount: 2_000, narrative: "TX2XT" },
        ],
      },
    ]);
    for (const each of [camtAmount("30.00"), ""])
      expect(await batch(each, each)).toMatchObject([
        { amount: 3_000, parts: [{ amount: 3_000, narrative: "TX1XT TX2XT" }] },
      ]);
  });

  test("a narrative has the other party, the unwrapped text and the references; a reversal keeps its sign", async () => {
    const parties = "<RltdPties><Dbtr><Pty><Nm>Adyen</Nm></Pty></Dbtr><Cdtr><Nm>Shop</Nm></Cdtr></RltdPties>";
    const detail = details(
      `<Refs><EndToEndId>E2E</EndToEndId></Refs>${parties}${remittance(`${"a".repeat(30)} TX12`, "34XT", "May")}`,
    );
    const reversal = camtEntry("-5.00", `<RvslInd>true</RvslInd>${details(parties)}`);

    expect(await entriesOf(camt([camtEntry("5.00", detail), reversal]))).toMatchObject([
      { parts: [{ narrative: `Adyen ${"a".repeat(30)} TX1234XT May E2E` }] },
      { amount: -500, parts: [{ narrative: "Adyen Shop" }] },
    ]);
  });

  test("the pages of a statement are joined, also across the files of a zip", async () => {
    const more = "<StmtPgntn><PgNb>1</PgNb><LastPgInd>false</LastPgInd></StmtPgntn>";
    const interim = camtBalance("ITBD", "110.00", "2026-05-05");
    const [first, second] = [
      camt([more, BALANCES[0], interim, camtEntry("10.00")]),
      camt([interim, BALANCES[1], camtEntry("9.99")]),
    ];

    expect(await itemsOf(zip({ "p10.xml": second, "p9.xml": first, "__MACOSX/._p9.xml": "x" }))).toMatchObject([
      { amount: 1_000 },
      { amount: 999 },
      { place: "p9.xml: Statement 1", opening: 10_000, closing: 11_999 },
    ]);
    expect(await statementRefusal(first)).toMatch(
      "Statement 1: the statement is cut short, as its last page is missing",
    );
    expect(await statementRefusal(second)).toMatch("the page before it is missing");
  });

  test.for(
    Object.entries({
      gzip: gzipSync(CAMT),
      zip: zip({ "statement.xml": CAMT }),
      "a namespace prefix": CAMT.replace(/<(\/?)(?=[A-Z])/g, "<$1ns:").replace("xmlns=", "xmlns:ns="),
      "Latin-1": Buffer.from(CAMT.replace("UTF-8", "ISO-8859-1"), "latin1"),
      "UTF-16": Buffer.from(`\ufeff${CAMT.replace("UTF-8", "UTF-16")}`, "utf16le"),
      indentation: CAMT.replaceAll("><", ">\r\n  <"),
    }),
  )("reads the same with %s", async ([, content]) => {
    expect(await entriesOf(content, { chunkBytes: 7 })).toEqual(await entriesOf(CAMT));
    expect(await narrativeOf(content)).toBe("Müller & Co");
  });

  test.for([
    ["has a document type", CAMT.replace("<Document", '<!DOCTYPE Document [<!ENTITY a "b">]><Document')],
    ['Statement 1, entry 1: the amount "19.999" has more than the 2 decimals', camt(camtEntry("19.999"))],
    ['the amount "1,999" is not an amount', camt(camtEntry("1,999"))],
    [
      "entry 2: its amount is not in the account's currency, EUR",
      camt([camtEntry("1"), camtEntry("1").replace("EUR", "USD")]),
    ],
    ["neither CRDT nor DBIT", camt(camtEntry("1").replace("CRDT", "C"))],
    ['its status is "HELD"', camt(camtEntry("1", "", { status: "HELD" }))],
    ['"2026-02-30" is not a date that exists', camt(camtEntry("1", "", { day: "2026-02-30" }))],
    ["the account is missing", CAMT.replace(/<Id>.*<\/Id>/, "")],
    ["a notification, camt.054", CAMT.replaceAll("BkToCstmrStmt", "BkToCstmrDbtCdtNtfctn")],
    ["holds no camt.053 statement", camt()],
    ["b.xml: Statement 1, entry 1", zip({ "a.xml": CAMT, "b.xml": camt(camtEntry("x")) })],
    ["b.pdf is not in camt.053", zip({ "a.xml": CAMT, "b.pdf": "%PDF" })],
    ["The zip file is damaged", zip({ "a.xml": CAMT }, { "a.xml": { checksum: 1 } })],
  ])("is refused with: %s", async ([cause, content]) => {
    expect(await statementRefusal(content)).toMatch(cause);
  });
});

describe("MT940", () => {
  test("RC is money out and RD money in, and a third letter is the currency's", async () => {
    const lines = ["RC1,", "RD2,5", "CR3,", "DR0004,00", "RCR5,"].map((money) => `:61:2701040104${money}NTRFNONREF`);
    expect(await amountsOf(mt940(...lines))).toEqual([-100, 250, 300, -400, -500]);
  });

  test("an entry date crosses New Year both ways, and a value date outside the statement is no booking date", async () => {
    const dates = ["2612310104", "2701021231", "261102", "261231", "2702300104"];
    const items = await itemsOf(mt940(...dates.map((date) => `:61:${date}C1,NTRFNONREF`)));
    expect(items.map(({ bookedOn }) => bookedOn).slice(0, -1)).toEqual([
      "2027-01-04",
      "2026-12-31",
      "2027-01-04",
      "2026-12-31",
      "2027-01-04",
    ]);
    expect(items.at(-1)).toMatchObject({ place: "Line 1", firstDay: "2026-12-31", lastDay: "2027-01-04" });
  });

  test("a statement that opens and closes on one day speaks for that day alone", async () => {
    expect(await summaryOf(mt940().replace("261230", "270104"))).toMatchObject({
      firstDay: "2027-01-04",
      lastDay: "2027-01-04",
    });
  });

  test.for([
    [[":86:ADYEN TX12", "34XT at 10", ":20:15", "-", "more"], "R1 B2 ADYEN TX1234XT at 10:20:15-more"],
    [
      [":86:166?00GUTSCHRIFT?20EREF+po_1?21A?22SVWZ+TX1", "2?2334XT?32Ady?33en"],
      "R1 B2 GUTSCHRIFT EREF+po_1A SVWZ+TX1234XT Adyen",
    ],
  ])("a reference that is wrapped in mid-word is whole again: %#", async ([lines, narrative]) => {
    expect(await narrativeOf(mt940(":61:2701040104C1,NTRFR1//B2", ...lines))).toBe(narrative);
  });

  test("pages are one statement, which inspect lists page by page", async () => {
    const turn = [":62M:C270104EUR110,", "-", ":20:S1", ":25:37040044/0532013000EUR"];
    const paged = (opening) => mt940(":61:270104C10,NTRF", ...turn, `:60M:C270104EUR${opening},`, ":61:270104C9,NTRF");

    expect(await itemsOf(paged(110))).toMatchObject([
      {},
      {},
      { account: "37040044/0532013000", opening: 10_000, closing: 11_999 },
    ]);
    expect((await statementTotals(paged(110))).statements).toMatchObject([
      { remainder: 0 },
      { credits: 900, remainder: 99 },
    ]);
    expect(await statementRefusal(paged(111))).toMatch(
      "Line 8: it continues a statement, but the page before it is missing",
    );
  });

  test.for(
    Object.entries({
      "an envelope": `\x01{1:F01BANKDEFFAXXX}{2:O940}{4:\r\n${MT940.trimEnd().replaceAll("\n", "\r\n")}}{5:}\x03`,
      "a bank's header lines": `ABNANL2A\n940\n${MT940}`,
      "a byte-order mark and lone returns": `\ufeff${MT940.replaceAll("\n", "\r")}`,
    }),
  )("reads the same with %s", async ([, content]) => {
    expect(await entriesOf(content, { chunkBytes: 3 })).toEqual(await entriesOf(MT940));
  });

  test.for([
    ['Line 5: the entry "270104X1,NTRF" is not', mt940(":61:270104X1,NTRF")],
    ["has more than the 2 decimals", mt940(":61:270104C1,234NTRF")],
    ["is not a date that exists", mt940(":61:2701041304C1,NTRF")],
    ["opens in EUR and closes in USD", MT940.replace("EUR119", "USD119")],
    ["Line 1: the statement is cut short", MT940.replace(/:62F.*/, "") + MT940],
    ["its last page is missing", MT940.replace("62F", "62M")],
    ["MT942", MT940.replace(/:60F.*/, ":34F:EUR0,")],
    ["Line 6: the record is longer than 65536", mt940(":61:270104C1,NTRF", `:86:${"a\n".repeat(70_000)}`)],
  ])("is refused with: %s", async ([cause, content]) => {
    expect(await statementRefusal(content)).toMatch(cause);
  });
});

describe("BAI2", () => {
  test("continuations, funds types, and texts with slashes and commas", async () => {
    expect(await itemsOf(BAI2, { chunkBytes: 5 })).toMatchObject([
      { bookedOn: "2026-05-05", amount: 1_999, parts: [{ narrative: "ADYEN N.V., TX1234XT batch 7/8 B77" }] },
      { amount: -500, parts: [{ narrative: "Müller" }] },
      { place: "Line 3", account: "000123", currency: "USD", firstDay: "2026-05-05", opening: 10_000, closing: 11_499 },
    ]);
  });

  test.for([
    ['Line 8: the control total is "25997", but the amounts add up to 25497', /16,495.*\n.*\n/, ""],
    ["record 98 is out of place", /49,.*\n/, ""],
    ['the type code "720" is neither a credit nor a debit', "16,165", "16,720"],
    ['the amount "19.99" is not a whole number', "165,1999", "165,19.99"],
    ["the amount is negative", "165,1999", "165,-1999"],
    ["is only a test", "BANK,1,", "BANK,4,"],
    ["an intraday report", "2400,,2", "2400,,3"],
    ['Line 9: "Müller" is no record', "88,Müller", "Müller"],
  ])("is refused with: %s", async ([cause, from, to]) => {
    expect(await statementRefusal(BAI2.replace(from, to))).toMatch(cause);
  });
});

test.for([
  ["mt940", MT940],
  ["bai2", BAI2],
])("%s in Latin-1 gives the same figures", async ([format, content]) => {
  expect(await statementTotals(Buffer.from(content, "latin1"))).toEqual({
    ...(await statementTotals(content)),
    format,
  });
});

test.for([
  ["camt.053", CAMT, CAMT.length],
  ["mt940", MT940, MT940.lastIndexOf(",") + 1],
  ["bai2", BAI2, BAI2.lastIndexOf(",1,")],
])(
  "%s that is cut anywhere before its end is refused, and is never taken for a report",
  async ([format, content, end]) => {
    for (let length = 0; length < end; length += 1)
      expect(await statementRefusal(content.slice(0, length)), `at ${length}`).not.toMatch(/^read/);
    expect(await refusalOf(zip({ a: content }))).toMatch(`a bank statement in ${format}, not a PSP's report`);
    expect(await refusalOf(content)).toMatch("cuadre upload FILE --bank NAME");
  },
);

describe("a bank's table", () => {
  const columns = { date: "Buchung", narrative: ["Name", "Zweck"] };
  const layoutOf = (own, more) => ({
    layout: statementLayout.parse({ name: "Bank", currency: "EUR", ...more, columns: { ...columns, ...own } }),
  });
  const table = (header, ...rows) =>
    csv("Konto;123", "", `Buchung;Name;Zweck;${header}`, ...rows.map((row) => `05.05.2026;Stripe;po_1;${row}`));
  const signed = layoutOf({ amount: "Betrag" }, { signs: "signed" });
  const sides = layoutOf({ debit: "Soll", credit: "Haben" });
  const marked = layoutOf({ amount: "Betrag" }, { signs: { column: "S/H", credit: "+", debit: "-" } });

  test.for([
    [signed, table("Betrag", "1.250,00", "1.250,00", "-3,5")],
    [sides, table("Soll;Haben", ";1.250,00", "0;1.250,00", "3,50;")],
    [
      layoutOf({ debit: "Soll", credit: "Haben" }, { signs: "signed" }),
      table("Soll;Haben", ";1250", ";1250", "-3,50;"),
    ],
    [marked, table("Betrag;S/H", "1250;+", "1250;+", "3,50;-")],
    [
      signed,
      workbook({
        A: [
          ["Buchung", "Name", "Zweck", "Betrag"],
          ...[1250, 1250, -3.5].map((sum) => ["2026-05-05", "Stripe", "po_1", sum]),
        ],
      }),
    ],
  ])("two equal rows are two entries, however the sign is given: %#", async ([options, content]) => {
    expect(await itemsOf(content, options)).toMatchObject([
      { bookedOn: "2026-05-05", amount: 125_000, parts: [{ amount: 125_000, narrative: "Stripe po_1" }] },
      { amount: 125_000 },
      { amount: -350 },
      { account: null, currency: "EUR", firstDay: "2026-05-05", lastDay: "2026-05-05", opening: null, closing: null },
    ]);
  });

  test("a running balance gives the opening and closing ones in either order, and shows a lost row", async () => {
    const rows = ["04.05.2026;;;10;", "05.05.2026;;;-3;107", "06.05.2026;;;1;108", "07.05.2026;;;5;113"];
    const read = (order, lines) => [
      csv("Buchung;Name;Zweck;Betrag;Saldo", ...lines),
      layoutOf({ amount: "Betrag", balance: "Saldo" }, { signs: "signed", order }),
    ];
    const whole = { opening: 10_000, closing: 11_300, firstDay: "2026-05-04", lastDay: "2026-05-07" };

    expect(await summaryOf(...read("oldest-first", rows))).toMatchObject(whole);
    expect(await summaryOf(...read("newest-first", rows.toReversed()))).toMatchObject(whole);
    expect((await statementTotals(...read("oldest-first", rows.toSpliced(2, 1)))).statements).toMatchObject([
      { remainder: 100 },
    ]);
    expect(await statementRefusal(...read("newest-first", rows))).toMatch("against the layout's order");
  });

  test("each account and currency is a statement, and pending rows can be skipped", async () => {
    const own = { amount: "Betrag", account: "Konto", currency: "Währung" };
    const options = layoutOf(own, {
      signs: "signed",
      currency: undefined,
      encoding: "windows-1252",
      skip: [{ Status: "vorgemerkt" }],
    });
    const rows = ["1;A;EUR;", "9;A;EUR;Vorgemerkt", "2;A;JPY;", "3;B;JPY;"];
    const content = (...more) => Buffer.from(table("Betrag;Konto;Währung;Status", ...rows, ...more), "latin1");

    expect((await statementTotals(content(), options)).statements).toMatchObject([
      { account: "A", currency: "EUR", credits: 100 },
      { account: "A", currency: "JPY", credits: 2 },
      { account: "B", credits: 3 },
    ]);
    expect(await statementRefusal(content("4;A;EUR;"), options)).toMatch(
      "Row 8: the rows of A in EUR do not stand together",
    );
  });

  test.for([
    ['Row 4: Haben "2" stands beside a Soll', sides, table("Soll;Haben", "1;2")],
    ['Row 4: Soll "-1" is negative', sides, table("Soll;Haben", "-1;")],
    ['S/H "x" is neither "+" nor "-"', marked, table("Betrag;S/H", "1;x")],
    ['is negative, but its S/H is "+"', marked, table("Betrag;S/H", "-1;+")],
    ["could have three decimals or a thousands separator", signed, table("Betrag", "1.250")],
    ["could be day-first or month-first", signed, table("Betrag", "1").replace("05.05.", "04/05/")],
    ["Row 3: this looks like Bank, but it lacks: Betrag", signed, table("Umsatz", "1")],
    ["needs a layout", {}, table("Betrag", "1")],
    ["Adyen's settlement details report, so it is a PSP's report and not a bank statement", signed, adyen()],
  ])("is refused with: %s", async ([cause, options, content]) => {
    expect(await statementRefusal(content, options)).toMatch(cause);
  });
});

test.for([
  ["statementsInFile", MT940 + MT940, "more than 1 statements or pages"],
  ["entriesInFile", BAI2, "more than 1 entries"],
  ["heldEntries", camt(camtEntry("1", details("", ""))), "more than 1 details"],
  ["heldEntries", mt940(":61:270104C1,NTRF", ":61:270104C1,NTRF"), "no booking date, and more than 1"],
  ["fileSum", CAMT, "add up to more than the limit"],
])("a file is held to %s: %#", async ([name, content, cause]) => {
  lowerLimit(name, 1);
  expect(await statementRefusal(content)).toMatch(cause);
});

test.for([
  [CAMT.slice(0, CAMT.indexOf("<Ntry>")), camtEntry("1.00")],
  [MT940.slice(0, MT940.indexOf(":61:")), ":61:2701040104C1,NTRF\n"],
  [BAI2.slice(0, BAI2.indexOf("16,")), "16,165,100,,,/\n"],
])("a statement is read as it streams in: %#", async ([start, entry]) => {
  let [written, read] = [0, 0];
  function* endless() {
    yield Buffer.from(start);
    for (; written < 20_000; written += 100) yield Buffer.from(entry.repeat(100));
  }
  for await (const items of (await openStatements(Readable.from(endless()))).batches) {
    read += items.length;
    if (read > 2_000) break;
  }
  expect(written).toBeLessThan(5_000);
});

describe.skipIf(!samples)("public statements", () => {
  const expected = samples ? JSON.parse(readFileSync(`${samples}/bank/expected.json`, "utf8")) : {};
  test.for(Object.keys(expected))("%s gives its totals", async (name) => {
    expect(await statementTotals(readFileSync(`${samples}/bank/${name}`))).toEqual(expected[name]);
  });
});
