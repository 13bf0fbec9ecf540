import { Readable } from "node:stream";
import { breakReasons } from "../../functions/contract/vocabulary.ts";
import { stripeReport } from "../../infra/local/psp/stripe/reports.ts";

const DAY_MS = 86_400_000;
const SOUND_PAYMENTS = 10;

const withPayment = (row, changes) => ({ ...row, news: { ...row.news, payment: { ...row.news.payment, ...changes } } });

/** Each spoils the one row that a payment has in the PSP's report. */
const IN_THE_FILE = {
  MISSING_AT_PSP: () => [],
  AMOUNT_MISMATCH: (row) => [{ ...row, gross: row.gross + 100 }],
  CURRENCY_MISMATCH: (row) => [withPayment(row, { currency: "USD" })],
  STATUS_MISMATCH: (row) => [row, { ...row, id: `${row.id}_2`, gross: -row.gross, fee: 0 }],
  DUPLICATE_AT_PSP: (row) => [row, { ...row, id: `${row.id}_2` }],
  FEE_MISMATCH: (row) => [{ ...row, fee: row.fee + 100_000 }],
  UNRECOGNISED_LINE: (row) => [row, { ...row, id: `${row.id}_odd` }],
};

/** With the system at rest, makes differences of every reason among sound payments. The runs must find just those. */
export async function plantDifferences(world, background, unresolvedBreaks) {
  const { advance, aws, chance, judge, network, owner, psp, settings } = world;
  const known = new Set((await unresolvedBreaks()).map(({ id }) => id));
  const planted = [];
  let orders = 0;

  async function call(method, url, body) {
    let answer;
    const headers = { authorization: `Bearer ${settings.merchants[1].apiKey}`, "idempotency-key": `planted-${orders}` };
    await world.request({ method, url, headers, body: JSON.stringify(body) }, ({ body }) => {
      answer = body;
    });
    return answer;
  }
  const newOrder = () => ({ orderId: `planted-${++orders}`, amount: chance.between(1, 500) * 100, currency: "EUR" });
  const pay = () => call("POST", "/v1/payments", { ...newOrder(), source: "tok_visa" });
  const report = ({ orderId, amount, currency }, status) =>
    call("PUT", `/v1/orders/${orderId}`, { status, amount, currency, updatedAt: new Date(Date.now()) });
  const plant = (reason, { pspReference, orderId } = {}) => planted.push(`${reason} ${pspReference ?? orderId ?? ""}`);

  const spoilers = new Map();
  const onAPayment = {
    ...Object.fromEntries(
      Object.entries(IN_THE_FILE).map(([reason, spoil]) => [
        reason,
        ({ pspReference }) => spoilers.set(pspReference, spoil),
      ]),
    ),
    ORDER_NOT_PAID: (payment) => report(payment, "payment_pending"),
    CANCELLED_ORDER_CHARGED: (payment) => report(payment, "cancelled"),
    LEDGER_MISMATCH: ({ id }) =>
      owner.query("UPDATE ledger_transfers SET amount = amount + 1 WHERE payment_id = $1", [id]),
  };

  chance.note("differences are planted");
  await advance(DAY_MS - (Date.now() % DAY_MS));
  const toDo = [
    ...Object.keys(onAPayment).flatMap((reason) => Array(chance.between(1, 3)).fill(reason)),
    ...Array(SOUND_PAYMENTS),
  ];
  while (toDo.length) {
    const [[reason], payment] = [toDo.splice(chance.between(0, toDo.length - 1), 1), await pay()];
    if (reason && reason !== "FEE_MISMATCH") plant(reason, payment);
    await (reason ? onAPayment[reason](payment) : report(payment, "fulfilled"));
  }

  const prices = { from: new Date(Date.now()).toISOString().slice(0, 10), currencies: { EUR: { percent: 2.9 } } };
  await background.operate("PUT", "/psp-accounts/stripe", { prices });
  plant("FEE_MISMATCH");

  const unpaid = newOrder();
  await report(unpaid, "paid");
  plant("ORDER_PAID_WITHOUT_PAYMENT", unpaid);

  const entries = psp.accounts.stripe.acquirer.books
    .closeBatch()
    .flatMap((row) => spoilers.get(row.news.payment.id)?.(row) ?? row);
  const stranger = { id: "pi_stranger", chargeId: "ch_stranger", currency: "EUR", ourId: "" };
  entries.push({ ...withPayment(entries[0], stranger), id: "txn_stranger", gross: 777_777, fee: 0 });
  plant("MISSING_INTERNAL", { pspReference: stranger.id });
  const payout = withPayment(entries[0], { ...stranger, chargeId: "po_planted" });
  entries.push({ ...payout, id: "txn_payout", gross: -1, fee: 0 });
  plant("FILE_UNBALANCED");
  await advance(1_000);
  const file = stripeReport([{ id: "po_planted", entries }])
    .replace(/(txn_payout,.*),charge_failure,/, "$1,payout,")
    .replace(/(_odd,.*),charge,/g, "$1,never_seen,");
  await aws.bucket.put("stripe/planted.csv", Readable.from([file]));
  // Its euros arrive, and its dollars do not.
  psp.bank.receive({ payer: "Stripe", text: "STRIPE", amount: 1, currency: "EUR" });
  plant("PAYOUT_NOT_RECEIVED", { pspReference: "po_planted" });
  await plantAtBank(world, plant);

  await advance(DAY_MS);
  await pay();
  plant("FILE_MISSING");
  Object.assign(network, { downUntil: Number.POSITIVE_INFINITY, downAccounts: ["stripe"] });
  plant("UNRESOLVED_OUTCOME", await pay());

  await advance(7 * DAY_MS);
  for (const isSkipped of [false, true, false]) {
    psp.bank.receive({ payer: "A customer", text: "Invoice 12345", amount: 1_000, currency: "EUR" });
    const statement = psp.bank.statement();
    if (!isSkipped) await aws.bucket.put("bank/main/planted.xml", Readable.from([statement]));
  }
  plant("STATEMENT_MISSING");
  await background.recover();
  for (const _ of [1, 2]) await background.loadAndReconcile();

  const found = (await unresolvedBreaks())
    .filter(({ id }) => !known.has(id))
    .map(
      ({ reason, status, pspReference, orderId }) =>
        `${status === "OPEN" ? "" : status}${reason} ${pspReference ?? orderId ?? ""}`,
    );
  const without = (items, others) =>
    items.filter((item, index) => !others.includes(item) || items.indexOf(item) < index);
  for (const missed of without(planted, found)) judge.require(false, `a planted difference was not found: ${missed}`);
  for (const invented of without(found, planted)) judge.require(false, `a break was invented: ${invented}`);
  for (const reason of breakReasons)
    judge.require(
      planted.some((entry) => entry.startsWith(reason)),
      `no ${reason} was planted`,
    );
  return planted.length;
}

/** Payouts of 50.00, each with what the bank gets of it, and a deposit of none. */
async function plantAtBank({ aws, psp }, plant) {
  const fates = [
    ["AMOUNT_MISMATCH", "planted-short-1", [4_850]],
    ["UNEXPECTED_DEPOSIT", "planted-twice-2", [5_000, 5_000]],
    ["PAYOUT_NOT_RECEIVED", "planted-returned-3", [5_000, -5_000]],
    ["UNEXPECTED_DEPOSIT", undefined, [1_234]],
  ];
  let file = "psp_reference,type,amount,currency,created_at\n";
  for (const [reason, pspReference, amounts] of fates) {
    if (pspReference) file += `${pspReference},PAYOUT,50,EUR,${new Date(Date.now()).toISOString()}\n`;
    for (const amount of amounts)
      psp.bank.receive({ payer: "Stripe", text: pspReference ?? "STRIPE", amount, currency: "EUR" });
    plant(reason, { pspReference });
  }
  await aws.bucket.put("stripe/planted-payouts.csv", Readable.from([file]));
}
