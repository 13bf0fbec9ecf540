import { strictEqual } from "node:assert";
import { column, scalar } from "../../functions/platform/database.ts";
import { databaseCpuOf, inParallel } from "./database-cpu.ts";
import { median } from "./measure.ts";
import { relayOf, untilSent } from "./relay.ts";
import { startProcess, startRigWithValkey } from "./rig.ts";

const PAYMENTS = 3_000;
const ROUNDS = 4;
const HEADER =
  "balance_transaction_id,created_utc,currency,gross,fee,net,reporting_category,source_id,payment_intent_id,automatic_payout_id";

/** Payments a second over HTTP, with Valkey, the default risk rules, each one's webhook, and the relay. */
export async function wholeSystem({ cleanup, serverUrl, stubsUrl }) {
  const rig = await startRigWithValkey(cleanup, serverUrl, stubsUrl);
  const load = { apiUrl: rig.settings.apiUrl, apiKey: rig.merchants[0].apiKey, webhookSecret: rig.webhookSecret };
  const paymentsPerSecond = await relayOf({ rig, stubsUrl })(async () => {
    const rate = await startProcess(cleanup, "callers.ts", JSON.stringify(load));
    const unsent = await scalar(rig.owner, "SELECT count(*) FROM outbox WHERE feed_position IS NULL");
    if (unsent > rate) throw new Error(`The relay is ${unsent} events behind`);
    return rate;
  });
  await rig.requireInvariants();
  return { paymentsPerSecond };
}

/** Takes some payments through their whole life. Returns the database's CPU for each part, in ms a payment. */
export async function liveOnce(bench, name) {
  const { rig } = bench;
  const payments = [];
  const cost = async (work) => (await databaseCpuOf(rig, work)) / PAYMENTS;

  const payment = await cost(() => inParallel(PAYMENTS, async () => payments.push(await rig.pay())));
  const webhook = await cost(() => inParallel(PAYMENTS, (n) => rig.confirm(payments[n])));
  const relay = await cost(() => relayOf(bench)(() => untilSent(rig)));
  const charts = await cost(() => rig.lambdas.invoke("reconcile", {}));

  const rows = await column(
    rig.owner,
    `SELECT concat_ws(',', 'txn_' || p.id, to_char(captured_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS'), 'eur,25.00,0.60,24.40,charge',
                      charge_reference, psp_reference, $1::text) FROM awaited_records JOIN payments p ON id = record_id`,
    [`po_${name}`],
  );
  await rig.aws.bucket.put(`stripe/${name}.csv`, [HEADER, ...rows].join("\n"));
  const line = await cost(async () => {
    await rig.aws.queues.consume("settlement-files", 5, (event) => rig.lambdas.invoke("ingest", event));
    await rig.owner.query("INSERT INTO reconciliation_runs (as_of) VALUES (now())");
    await rig.lambdas.invoke("reconcile", {});
  });
  strictEqual(
    await scalar(rig.owner, "SELECT (SELECT count(*) FROM awaited_records) + (SELECT count(*) FROM breaks)"),
    0,
  );

  // So that the next round's run does not check these against the ledger again, as a day's run would not.
  await rig.owner.query("UPDATE reconciliation_runs SET last_event_id = (SELECT max(id) FROM outbox)");
  return { payment, webhook, relay, charts, line };
}

export async function lifeVsPayment(bench) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(await liveOnce(bench, round));
  const parts = Object.keys(rounds[0]).map((part) => [`${part}CpuMs`, median(rounds.slice(1).map((one) => one[part]))]);
  return { lifeVsPayment: parts.reduce((sum, [, ms]) => sum + ms, 0) / parts[0][1], ...Object.fromEntries(parts) };
}
