import { expect } from "vitest";
import { adyenPayout, bankBalances, IBAN, link, statement, stripePayouts, toBank, WEEKS } from "../support/banks.ts";
import { test } from "../support/cuadre.ts";
import { camt, camtBalance, camtEntry, details, remittance } from "../support/statements.ts";

test("a morning's statement, the month's so far and the evening's count an entry once", async ({ cuadre }) => {
  await link(cuadre);
  await cuadre.upload(adyenPayout(1, 500));
  const [day, payout] = ["2026-05-05", ["2026-05-05", 500, "TX1000XT"]];
  await toBank(cuadre, statement([day, day], 100, payout));
  await toBank(cuadre, statement(["2026-05-01", day], 90, ["2026-05-04", 10, "Interest"], payout));
  await toBank(cuadre, statement([day, day], 600, [day, -20, "Rent"]));

  expect([await cuadre.openBreaks(), await bankBalances(cuadre)]).toEqual([[], { "bank:main EUR": 50_000 }]);
});

test("a day's statements can bring the balance back to where it was", async ({ cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 50));
  const day = "2026-05-05";
  await toBank(cuadre, statement([day, day], 0, [day, 200, "Loan"]));
  await toBank(cuadre, statement([day, day], 200, [day, -50, "Rent"]));
  await toBank(cuadre, statement([day, day], 150, [day, 50, "TX1000XT"]));

  expect([await cuadre.openBreaks(), await bankBalances(cuadre)]).toEqual([[], { "bank:main EUR": 5_000 }]);
});

const PAID = ["2026-05-05", 100, "TX1000XT"];
const SWEEP = [PAID[0], -100, "Sweep"];
const OTHER = [PAID[0], 7, "Other"];
const WIRE = [PAID[0], 100, "REF778899"];
const SALE = [PAID[0], 25, "PayPal sale 20260505"];
const sale = (order, amount) => [PAID[0], amount, `Order 1000${order}`];
const numbered = (serial, opening, ...entries) =>
  statement([entries[0][0], entries[0][0]], opening, ...entries).replace(
    "<CreDtTm>",
    `<ElctrncSeqNb>${serial}</ElctrncSeqNb>$&`,
  );
const mt940Part = (opening, ...amounts) =>
  [
    `:20:1\n:25:${IBAN}\n:28C:0\n:60F:C260505EUR${opening},`,
    ...amounts.map((amount) => `:61:2605050505${amount > 0 ? `C${amount},NTRFTX1000XT` : `D${-amount},NTRFSWEEP`}`),
    `:62F:C260505EUR${amounts.reduce((sum, amount) => sum + amount, opening)},\n-\n`,
  ].join("\n");
const swept = (serial) => mt940Part(0, 100, -100).replace(":28C:0", `:28C:${serial}/1`);
const [MORNING, NOON, EVENING] = [numbered(5, 0, PAID), numbered(6, 100, SWEEP), numbered(7, 0, PAID)];

test.for([
  ["a payout that comes twice", [EVENING, MORNING, NOON, MORNING], 200, ["UNEXPECTED_DEPOSIT"]],
  ["a payout that comes twice, and is swept each time", [swept(6), swept(5), swept(5)], 200, ["UNEXPECTED_DEPOSIT"]],
  ["other entries", [MORNING, numbered(7, 0, [PAID[0], 30, "Other"]), NOON], 100, []],
  ["a statement that is missing", [MORNING, EVENING], 100, ["STATEMENT_MISSING"]],
  [
    "a last statement that is missing",
    [MORNING, NOON, numbered(8, 100, ["2026-05-06", 1, "Other"])],
    100,
    ["STATEMENT_MISSING"],
  ],
  ["a second download", [MORNING, numbered(6, 0, PAID)], 100, []],
])(
  "the bank's numbers tell a day's statements apart when its balance repeats: %s",
  async ([, files, received, reasons], { cuadre }) => {
    await link(cuadre, ["adyen"]);
    await cuadre.upload(adyenPayout(1, 100));
    for (const content of files) expect((await toBank(cuadre, content)).rejection).toBe(null);

    expect((await cuadre.openBreaks()).map(({ reason }) => reason)).toEqual(reasons);
    expect(await cuadre.balance("bank:main")).toBe(received * 100);
  },
);

test("a statement can open at the balance of an earlier one that began days before, and came twice", async ({
  cuadre,
}) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  const other = (amount) => ["2026-05-05", amount, "Other"];
  const weekend = numbered(1, 500, other(-21)).replace("2026-05-05", "2026-05-03");
  for (const content of [weekend, weekend, numbered(2, 479, other(21)), numbered(3, 500, PAID)])
    expect((await toBank(cuadre, content)).rejection).toBe(null);

  expect([await cuadre.openBreaks(), await cuadre.balance("bank:main")]).toEqual([[], 10_000]);
});

const unnumbered = (opening, ...entries) => statement([PAID[0], PAID[0]], opening, ...entries);
const ROUND_TRIP = [unnumbered(0, PAID), unnumbered(100, SWEEP)];

test.for([
  ["the whole day's", [PAID, SWEEP], "one statement of the whole day"],
  ["a fuller morning's, or the evening's", [PAID, OTHER], "one statement of the whole day"],
  ["such a one in another order", [OTHER, PAID], "one statement of the whole day"],
  ["an empty one", [], null],
])(
  "without numbers, a swept day's entry counts once after its parts and %s",
  async ([, entries, advice], { cuadre }) => {
    await link(cuadre, ["adyen"]);
    await cuadre.upload(adyenPayout(1, 100));
    for (const content of ROUND_TRIP) await toBank(cuadre, content);

    expect((await toBank(cuadre, unnumbered(0, ...entries))).rejection).toEqual(
      advice && expect.stringContaining(advice),
    );
    expect([await cuadre.openBreaks(), await cuadre.balance("bank:main")]).toEqual([[], 10_000]);
  },
);

// It has no reference and names no PSP, so only amounts and balances tell.
const CASH = [PAID[0], 100, "Cash"];
const CASH_TRIP = [unnumbered(0, CASH), unnumbered(100, SWEEP)];
const firstPart = (opening) => unnumbered(opening, CASH, [PAID[0], -opening - 100, "Sweep"]);

test.for([
  ["comes first, and opens high", [firstPart(500), ...CASH_TRIP]],
  ["comes first, and opens low", [firstPart(50), ...CASH_TRIP]],
  ["comes last, and opens alike", [...CASH_TRIP, unnumbered(0, OTHER, CASH)]],
  ["comes last", [...CASH_TRIP, unnumbered(50, [PAID[0], -50, "Sweep"], CASH, SWEEP)]],
])(
  "a day is unclear if a file shares an amount with parts that return to its closing balance, and %s",
  async ([, files], { cuadre }) => {
    await link(cuadre, ["adyen"]);
    const rejections = [];
    for (const content of files) rejections.push((await toBank(cuadre, content)).rejection);

    expect(rejections).toEqual([null, null, expect.stringContaining("one statement of the whole day")]);
  },
);

const [THERE, BACK] = [mt940Part(0, 100), mt940Part(100, -100)];

test.for([
  ["the newest first", [BACK, THERE, mt940Part(50, 100, -150)]],
  ["the whole day, and then its parts", [mt940Part(500, -500, 100, -100), THERE, BACK]],
  ["a part with the balances of the first", [THERE, BACK, THERE]],
])("such a day is as unclear within one file, which may have %s", async ([, parts], { cuadre }) => {
  await link(cuadre, ["adyen"]);

  expect((await toBank(cuadre, parts.join(""))).rejection).toContain("one statement of the whole day");
});

test.for([
  ["the part comes first", [mt940Part(30, 100, -130), mt940Part(0, 30, 100, -130, 1)]],
  ["the whole day comes first", [mt940Part(50, -50, 100, -100), THERE]],
  [
    "it names no PSP",
    [
      unnumbered(50, [PAID[0], -50, "Sweep"], WIRE, SWEEP, [PAID[0], -1, "Fee"], PAID, SWEEP, [PAID[0], 1, "Other"]),
      unnumbered(0, WIRE),
    ],
  ],
])("a part from the middle of a day does not add to the whole day, if %s", async ([, [first, second]], { cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  await toBank(cuadre, first);

  expect((await toBank(cuadre, second)).rejection).toContain("one statement of the whole day");
  expect(await cuadre.balance("bank:main")).toBe(10_000);
});

const share = (amount, text) => `<AmtDtls><TxAmt><Amt Ccy="EUR">${amount}</Amt></TxAmt></AmtDtls>${remittance(text)}`;
const BATCHED = camt([
  camtBalance("OPBD", "50.00", PAID[0]),
  camtBalance("CLBD", "0.00", PAID[0]),
  camtEntry("107.00", details(share("100.00", PAID[2]), share("7.00", "Other"))),
  camtEntry("-157.00", ""),
]);

test.for([
  ["in a batch, and then singly", [BATCHED, unnumbered(0, PAID, OTHER)]],
  ["in a batch, and then as its sum", [BATCHED, unnumbered(0, [PAID[0], 107, PAID[2]])]],
  ["newest first", [mt940Part(30, -130, 100), mt940Part(0, 1, -130, 100, 30)]],
  [
    "in other words",
    [unnumbered(50, PAID, [PAID[0], -50, "Sweep"], SWEEP), unnumbered(0, [PAID[0], 100, "Adyen 20260505"])],
  ],
  ["with credits first", [mt940Part(50, 100, -50, -100), THERE]],
  ["with credits first, in two statements", [mt940Part(50, 100, -50, -3), mt940Part(97, -97), THERE]],
])("nor does it if the bank lists the entries %s", async ([, files], { cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  for (const content of files.slice(0, -1)) await toBank(cuadre, content);

  expect((await toBank(cuadre, files.at(-1))).rejection).toContain("one statement of the whole day");
  expect(await cuadre.balance("bank:main")).toBe(10_000);
});

test("without numbers, two PSPs can pay one amount on one day", async ({ cuadre }) => {
  await link(cuadre);
  for (const report of [adyenPayout(1, 100), stripePayouts(["po_a", 100, PAID[0]])]) await cuadre.upload(report);
  await toBank(cuadre, unnumbered(1_000, PAID, [PAID[0], -300, "Rent"]));
  await toBank(cuadre, unnumbered(800, [PAID[0], 100, "STRIPE"]));

  expect([await cuadre.openBreaks(), await cuadre.balance("bank:main")]).toEqual([[], 20_000]);
});

test("without numbers, a payout that comes twice is found if too little left the account to bring its balance back", async ({
  cuadre,
}) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  for (const content of [mt940Part(0, 100, -99), mt940Part(0, 100, -99), mt940Part(1, 100)])
    await toBank(cuadre, content);

  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "UNEXPECTED_DEPOSIT" }]);
});

test.for([
  ["come twice", [THERE + BACK, THERE + BACK, THERE]],
  ["share no amount", [mt940Part(500, -500), THERE, BACK]],
  ["share a customer's amount and words", [unnumbered(500, SALE, SWEEP), unnumbered(425, SALE, PAID)]],
  [
    "share a price, and a refund takes the balance back",
    [unnumbered(500, sale(1, 25), sale(2, 25)), unnumbered(550, sale(1, -25), sale(3, 25), PAID)],
  ],
  ["share a fee, and one is empty", [mt940Part(500, 100, -5) + mt940Part(595) + mt940Part(595, -5)]],
])("a day's parts are accepted though its balance repeats, if they %s", async ([, files], { cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  for (const content of files) expect((await toBank(cuadre, content)).rejection).toBe(null);

  expect([await cuadre.openBreaks(), await cuadre.balance("bank:main")]).toEqual([[], 10_000]);
});

const PERIOD = statement(["2026-05-01", PAID[0]], 50, ["2026-05-04", -50, "Sweep"], PAID, SWEEP);

test.for([
  ["the next period's", statement([PAID[0], "2026-05-08"], 0, PAID, SWEEP, ["2026-05-08", 7, "Other"])],
  ["the day's own", unnumbered(0, PAID, SWEEP)],
  ["the morning's", unnumbered(0, PAID)],
])("a swept day that ends a period counts once, though %s statement has it too", async ([, other], { cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  for (const content of [PERIOD, other]) expect((await toBank(cuadre, content)).rejection).toBe(null);

  expect([await cuadre.openBreaks(), await cuadre.balance("bank:main")]).toEqual([[], 10_000]);
});

test("a statement that opens such a day with other entries is refused", async ({ cuadre }) => {
  await link(cuadre, ["adyen"]);
  await toBank(cuadre, PERIOD);

  expect((await toBank(cuadre, unnumbered(0, PAID, OTHER))).rejection).toContain("entries of 2026-05-05 differ");
});

test("the whole day's statement takes the place of its parts", async ({ cuadre }) => {
  await link(cuadre, ["adyen"]);
  await cuadre.upload(adyenPayout(1, 100));
  const parts = [await toBank(cuadre, unnumbered(0, PAID)), await toBank(cuadre, unnumbered(100, SWEEP))];
  const whole = unnumbered(0, PAID, SWEEP, PAID);
  await toBank(cuadre, whole);
  for (const part of parts) await cuadre.withdraw(part);
  await toBank(cuadre, whole);

  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "UNEXPECTED_DEPOSIT" }]);
  expect(await cuadre.balance("bank:main")).toBe(20_000);
});

test("without numbers, a swept day's corrected statement is refused", async ({ cuadre }) => {
  await link(cuadre, ["adyen"]);
  await toBank(cuadre, unnumbered(0, PAID, [PAID[0], 5, "Other"]));
  await toBank(cuadre, unnumbered(105, [PAID[0], -105, "Sweep"]));

  expect((await toBank(cuadre, unnumbered(0, PAID, OTHER))).rejection).toContain("--replaces");
});

const inMay = (first, last, opening, day, amount) =>
  statement([`2026-05-${first}`, `2026-05-${last}`], opening, [`2026-05-${day}`, amount, "Other"]);

test.for([
  ["an older closing balance", inMay(10, 12, 100, 11, 50), inMay(12, 15, 150, 14, 70), inMay(20, 25, 150, 22, 1)],
  ["the balance before the last day", inMay(10, 11, 100, 11, 30), inMay(11, 20, 100, 12, 5)],
  ["a balance that the one it overlaps never had", inMay(10, 20, 100, 12, 50), inMay(18, 30, 9_150, 25, 5)],
])("a statement that opens at %s does not chain", async ([, ...statements], { cuadre }) => {
  await link(cuadre, ["adyen"]);
  for (const content of statements) await toBank(cuadre, content);

  expect(await cuadre.openBreaks()).toMatchObject([{ reason: "STATEMENT_MISSING" }]);
});

test.for([
  ["adyen stripe first overlap third fourth"],
  ["fourth overlap first third stripe adyen"],
  ["overlap adyen fourth overlap first stripe third first"],
])("the order %s gives the same books, with each entry once", async ([order], { cuadre }) => {
  await link(cuadre);
  const reports = { adyen: adyenPayout(1, 100), stripe: stripePayouts(["po_a", 70, "2026-05-07"]) };
  for (const name of order.split(" ")) {
    const file = await (reports[name] ? cuadre.upload(reports[name]) : toBank(cuadre, WEEKS[name]));
    expect(file.rejection).toBe(null);
    await cuadre.reconcile();
  }

  expect([await bankBalances(cuadre), await cuadre.reconcile()]).toEqual([{ "bank:main EUR": 17_000 }, []]);
});

test("a skipped statement is a break until it comes", async ({ cuadre }) => {
  await link(cuadre, ["adyen"]);
  for (const name of ["first", "overlap", "fourth"]) await toBank(cuadre, WEEKS[name]);
  await cuadre.upload(adyenPayout(1, 100));
  expect(await cuadre.openBreaks()).toMatchObject([
    { reason: "STATEMENT_MISSING", detail: "The EUR balances of main do not chain between 2026-05-12 and 2026-05-19." },
  ]);

  await toBank(cuadre, WEEKS.third);
  expect(await cuadre.breaks()).toMatchObject([{ status: "RESOLVED", resolution: "EVIDENCE" }]);
});
