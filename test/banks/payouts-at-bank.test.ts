import { expect } from "vitest";
import {
  adyenPayout,
  bankBalances,
  IBAN,
  inBrief,
  link,
  MAY,
  statement,
  stripePayouts,
  toBank,
  WEEKS,
} from "../support/banks.ts";
import { test } from "../support/cuadre.ts";
import { adyen } from "../support/files.ts";

const payouts = async (cuadre) => (await cuadre.ops.get("/payouts")).body.data;
const statuses = async (cuadre) => Object.fromEntries((await payouts(cuadre)).map((p) => [p.reference, p.bankStatus]));

test("the simulator's payouts are in transit until its statement shows them, and are announced", async ({ cuadre }) => {
  await link(cuadre, undefined, {});
  const sim = (path) =>
    fetch(`${cuadre.settings.pspUrl}/_sim${path}`, { method: "POST" }).then((answer) => answer.text());
  await cuadre.ops.put("/bank-accounts/main", { number: "NL02 SIMU 0123 4567 89" });
  for (const account of ["stripe", "adyen"]) {
    await cuadre.captured({ amount: 10_000 }, account);
    await cuadre.upload(await sim(`/reports/${account}`));
  }
  expect((await cuadre.batches()).map(({ payoutStatus }) => payoutStatus)).toEqual(["IN_TRANSIT", "IN_TRANSIT"]);
  expect(await bankBalances(cuadre)).toEqual({ "in_transit:adyen EUR": 9_710, "in_transit:stripe EUR": 9_710 });
  expect(await cuadre.openBreaks()).toEqual([]);

  const file = await toBank(cuadre, await sim("/bank/statement"));
  expect(file).toMatchObject({ status: "LOADED", bankAccount: "main", format: "camt.053", rows: 2 });
  expect((await cuadre.batches()).map(({ payoutStatus }) => payoutStatus)).toEqual(["RECEIVED", "RECEIVED"]);
  expect(await toBank(cuadre, await sim("/bank/statement"))).toMatchObject({ status: "LOADED", rows: 0 });
  expect([await bankBalances(cuadre), await cuadre.openBreaks()]).toEqual([{ "bank:main EUR": 19_420 }, []]);

  await cuadre.withdraw(file);
  expect(await bankBalances(cuadre)).toEqual({ "in_transit:adyen EUR": 9_710, "in_transit:stripe EUR": 9_710 });
  await cuadre.relayAll();
  const ofStripe = cuadre.published.filter(({ payout, fees }) => (payout ?? fees)?.pspAccount === "stripe");
  expect(ofStripe.map(({ type, revision, fees }) => `${type} ${revision ?? fees.amount}`).sort()).toEqual([
    "FeesBooked 290",
    "PayoutReceived 2",
    "PayoutSent 1",
    "PayoutSent 3",
  ]);
});

test("an account with no linked bank books its payouts to `bank`, also after it loses its link", async ({ cuadre }) => {
  await link(cuadre, ["stripe"]);
  await cuadre.upload(adyenPayout(1, 100));
  expect([await bankBalances(cuadre), (await cuadre.batches())[0].payoutStatus]).toEqual([
    { "bank EUR": 10_000 },
    null,
  ]);

  await link(cuadre, ["adyen"]);
  const breaks = await cuadre.openBreaks();
  expect(inBrief(breaks)).toEqual([["PAYOUT_NOT_RECEIVED", "TX1000XT", 10_000, 0]]);
  await expect(link(cuadre, ["stripe"])).rejects.toThrow("unresolved breaks");

  await cuadre.ops.post(`/breaks/${breaks[0].id}/resolve`, { reason: "It pays into another bank" });
  await link(cuadre, []);
  expect([await bankBalances(cuadre), await cuadre.reconcile()]).toEqual([{ "bank EUR": 10_000 }, []]);
});

test("payouts from long before the link are not waited for, unless a statement reaches back to them", async ({
  cuadre,
}) => {
  await cuadre.upload(adyenPayout(1, 100));
  await link(cuadre, ["adyen"], {});
  expect([await bankBalances(cuadre), await cuadre.openBreaks()]).toEqual([{ "bank EUR": 10_000 }, []]);

  await toBank(cuadre, statement(MAY, 0, ["2026-05-05", 100, "TX1000XT batch 1"]));
  expect(await bankBalances(cuadre)).toEqual({ "bank:main EUR": 10_000 });
});

test("a payout that is lost, short, doubled or returned is a break, and the bank holds what its statements show", async ({
  cuadre,
}) => {
  await link(cuadre);
  for (const batch of [1, 2, 3, 4, 5]) await cuadre.upload(adyenPayout(batch, 100 * batch));
  await toBank(
    cuadre,
    statement(
      MAY,
      0,
      ["2026-05-05", 185, "ADYEN NV TX2000XT batch 2 less charges"],
      ["2026-05-05", 300, "TX3000XT batch 3"],
      ["2026-05-06", 300, "TX3000XT batch 3"],
      ["2026-05-05", 400, "TX4000XT batch 4"],
      ["2026-05-08", -400, "RETURN TX4000XT"],
      ["2026-05-05", 500, "batch 5, Shop TX5000XT"],
      ["2026-05-07", 77, "Adyen N.V."],
      ["2026-05-07", -2_000, "Rent of Jane Doe 20260507"],
    ),
  );
  const breaks = await cuadre.openBreaks();

  expect(inBrief(breaks)).toEqual([
    ["AMOUNT_MISMATCH", "TX2000XT", 20_000, 18_500],
    ["PAYOUT_NOT_RECEIVED", "TX1000XT", 10_000, 0],
    ["PAYOUT_NOT_RECEIVED", "TX4000XT", 40_000, 0],
    ["UNEXPECTED_DEPOSIT", null, null, 7_700],
    ["UNEXPECTED_DEPOSIT", "TX3000XT", 30_000, 60_000],
  ]);
  expect(breaks.every(({ kind, status }) => kind === "PAYOUT" && status === "OPEN")).toBe(true);
  expect(await statuses(cuadre)).toMatchObject({ TX1000XT: "IN_TRANSIT", TX4000XT: "RETURNED", TX5000XT: "RECEIVED" });
  expect(await bankBalances(cuadre)).toEqual({ "bank:main EUR": 136_200, "in_transit:adyen EUR": 13_800 });
  expect(JSON.stringify(await cuadre.sql("SELECT * FROM bank_entries"))).not.toMatch(/Jane|Rent/);

  const short = breaks.find(({ reason }) => reason === "AMOUNT_MISMATCH");
  const { body } = await cuadre.ops.post(`/breaks/${short.id}/write-off`, { reason: "A wire fee" });
  expect(body.evidence).toMatchObject({
    writeOff: { EUR: -1_500 },
    bankEntries: [{ amount: 18_500, matchedBy: "reference" }],
  });
  expect(await bankBalances(cuadre)).toEqual({
    "bank:main EUR": 136_200,
    "in_transit:adyen EUR": 12_300,
    "write_offs EUR": 1_500,
  });

  const back = { net: 400, batch: 6, at: "2026-05-09 10:00:00", own: "TX4000XT batch 4" };
  await cuadre.upload(adyen(["BankInstructionReturned", back]));
  expect(inBrief(await cuadre.reconcile()).filter(([, reference]) => reference === "TX4000XT")).toEqual([]);
});

test("a payout that no statement covers cannot be written off, and its write-off ends when it comes", async ({
  cuadre,
}) => {
  await link(cuadre);
  await cuadre.upload(adyenPayout(1, 100));
  const [late] = await cuadre.openBreaks();
  const writeOff = () => cuadre.ops.post(`/breaks/${late.id}/write-off`, { reason: "Lost" });
  expect((await writeOff()).body.detail).toContain("do not cover");

  await toBank(cuadre, statement(MAY, 0));
  expect([(await writeOff()).status, await bankBalances(cuadre)]).toEqual([200, { "write_offs EUR": 10_000 }]);
  await toBank(cuadre, statement(["2026-06-01", "2026-06-30"], 0, ["2026-06-03", 100, "TX1000XT"]));
  expect(await bankBalances(cuadre)).toEqual({ "bank:main EUR": 10_000 });
});

test("nothing is matched on a guess, and a person can match by hand and undo it", async ({ cuadre }) => {
  await link(cuadre);
  await cuadre.upload(
    stripePayouts(
      ["po_a", 100, "2026-05-04"],
      ["po_b", 100, "2026-05-06"],
      ["po_c", 250, "2026-05-04"],
      ["po_d", 70, "2026-05-04"],
    ),
  );
  await toBank(
    cuadre,
    statement(
      MAY,
      0,
      ["2026-05-06", 100, "STRIPE"],
      ["2026-05-05", 250, "Stripes Fashion GmbH"],
      ["2026-05-05", 70, "STRIPE DES:TRANSFER"],
      ["2026-05-05", 250, "STRIPELINE GMBH"],
    ),
  );
  expect(await statuses(cuadre)).toEqual({
    po_a: "IN_TRANSIT",
    po_b: "IN_TRANSIT",
    po_c: "IN_TRANSIT",
    po_d: "RECEIVED",
  });
  expect((await cuadre.openBreaks()).length).toBe(4);

  const [a, b] = ["po_a", "po_b"].map((name) => async (action, body) => {
    const { id } = (await payouts(cuadre)).find(({ reference }) => reference === name);
    return action ? fay.post(`/payouts/${id}/${action}`, body) : fay.get(`/payouts/${id}`);
  });
  const fay = await cuadre.operator("fay", "finance");
  const { candidates } = (await b()).body;
  expect(candidates.map(({ amount, narrative }) => [amount, narrative])).toEqual([
    [10_000, "STRIPE"],
    [25_000, null],
    [25_000, null],
  ]);
  const request = { entryId: candidates[0].id, reason: "The trace id agrees" };

  expect((await b("match", request)).body).toMatchObject({ bankStatus: "RECEIVED", entries: [{ matchedBy: "hand" }] });
  expect([
    (await b("match", request)).status,
    (await a("match", request)).status,
    (await a("unmatch", request)).status,
  ]).toEqual([200, 409, 409]);
  expect(inBrief(await cuadre.reconcile()).map(([, reference]) => reference)).toEqual(["po_a", "po_c"]);

  expect((await b("unmatch", request)).body).toMatchObject({ bankStatus: "IN_TRANSIT", entries: [] });
  expect((await cuadre.openBreaks()).length).toBe(4);
  expect((await cuadre.ops.get("/audit?actor=fay")).body.data.map(({ action }) => action)).toEqual([
    "payout_matched",
    "payout_unmatched",
  ]);
});

test("a customer's invoice number is not a payout's reference", async ({ cuadre }) => {
  await link(cuadre);
  await cuadre.upload(stripePayouts(["2026050001", 500, "2026-05-04"]));
  await toBank(cuadre, statement(MAY, 0, ["2026-05-19", 42, "John Smith bill 2026-050001"]));

  expect(await bankBalances(cuadre)).toEqual({ "in_transit:stripe EUR": 50_000 });
});

test("a person can undo a match that Cuadre made", async ({ cuadre }) => {
  await link(cuadre);
  await cuadre.upload(stripePayouts(["po_a", 500, "2026-05-04"]));
  await toBank(cuadre, statement(MAY, 0, ["2026-05-05", 500, "STRIPE"], ["2026-05-17", -500, "STRIPE INVOICE"]));
  const [{ id, bankStatus }] = await payouts(cuadre);
  const { entries } = (await cuadre.ops.get(`/payouts/${id}`)).body;
  expect([bankStatus, entries]).toMatchObject(["RETURNED", [{ place: 1 }, { place: 2 }]]);

  const request = { entryId: entries[1].id, reason: "That is an invoice" };
  expect((await cuadre.ops.post(`/payouts/${id}/unmatch`, request)).body.bankStatus).toBe("RECEIVED");
  expect([await cuadre.openBreaks(), await bankBalances(cuadre)]).toEqual([[], { "bank:main EUR": 50_000 }]);
  expect((await cuadre.ops.post(`/payouts/${id}/match`, request)).body.bankStatus).toBe("RETURNED");
});

test("a statement that cannot be right is refused with its cause, and can be replaced", async ({ cuadre }) => {
  await link(cuadre);
  await cuadre.upload(adyenPayout(1, 100));
  const refusal = async (content, key = "bank/main/x.xml") => (await cuadre.upload(content, key)).rejection;

  expect(await refusal(WEEKS.first.replace("170.00", "171.00"))).toMatch(/does not add up.*170.00 EUR.*171.00 EUR/);
  expect(await refusal(WEEKS.first.replace(IBAN, "DE89370400440532013000"))).toMatch(
    /of the account DE8937.*number of main is DE02/,
  );
  expect(await refusal(WEEKS.first.replace("<Document", '<!DOCTYPE d [<!ENTITY a "b">]><Document'))).toMatch(
    /document type/i,
  );
  expect(await refusal(adyenPayout(1, 100))).toContain("must go to a PSP account");
  expect(await refusal(WEEKS.first, "adyen/x.xml")).toContain("must go to a bank account");
  expect(await refusal(WEEKS.first, "bank/mian/x.xml")).toContain("bank/main/");
  expect([await cuadre.count("bank_entries"), await bankBalances(cuadre)]).toEqual([
    0,
    { "in_transit:adyen EUR": 10_000 },
  ]);

  const wrong = await toBank(cuadre, statement(MAY, 0, ["2026-05-05", 10, "TX1000XT"]));
  const right = statement(MAY, 0, ["2026-05-05", 100, "TX1000XT"]);
  expect(await refusal(right)).toContain(`--replaces ${wrong.id}`);
  await cuadre.uploadAs(cuadre.ops, right, { bankAccount: "main", replaces: wrong.id });
  expect([(await cuadre.file(wrong)).status, await bankBalances(cuadre)]).toEqual([
    "WITHDRAWN",
    { "bank:main EUR": 10_000 },
  ]);
});

test("MT940 and a bank's CSV are matched too, and two equal rows are two entries", async ({ cuadre }) => {
  const layout = {
    name: "Our bank",
    columns: { date: "Day", amount: "Amount", narrative: ["Text"] },
    signs: "signed",
    currency: "EUR",
  };
  await link(cuadre, ["adyen"], { layout, followedFrom: "2026-01-01" });
  for (const batch of [1, 2]) await cuadre.upload(adyenPayout(batch, 100));
  const mt940 = `:20:1\n:25:${IBAN}\n:28C:1\n:60F:C260504EUR0,\n:61:2605050505C100,NTRFNONREF\n:86:PAYOUT TX10\n00XT BATCH 1\n:62F:C260505EUR100,\n-`;

  expect((await toBank(cuadre, mt940)).rejection).toBe(null);
  expect((await toBank(cuadre, "Day;Amount;Text\n2026-05-06;100;TX2000XT\n2026-05-06;100;TX2000XT\n")).rejection).toBe(
    null,
  );
  expect(inBrief(await cuadre.openBreaks())).toEqual([["UNEXPECTED_DEPOSIT", "TX2000XT", 10_000, 20_000]]);
});

test("a bank account's mistakes are named", async ({ cuadre }) => {
  const put = async (name, body) => (await cuadre.ops.put(`/bank-accounts/${name}`, body)).body.detail;
  await link(cuadre);
  await toBank(cuadre, WEEKS.first);

  expect([
    await put("new", { pspAccounts: [] }),
    await put("new", { number: IBAN.toLowerCase() }),
    await put("main", { number: "123456789" }),
    await put("main", { pspAccounts: ["strpe"] }),
    (await cuadre.ops.post("/uploads", { bankAccount: "new", fileName: "a" })).body.detail,
  ]).toEqual(
    [/is required/, /another bank account/, /cannot change/, /adyen, stripe/, /bank accounts: main/].map((text) =>
      expect.stringMatching(text),
    ),
  );
});
