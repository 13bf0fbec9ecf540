import { strictEqual } from "node:assert";
import { column, scalar } from "../../functions/platform/database.ts";
import { databaseCpuOf, inParallel } from "./database-cpu.ts";
import { median, secondsFor } from "./measure.ts";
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
async function liveOnce(bench, name) {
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

/** Every table and index, packed tight on both sides, since the room that the archive frees is used again. */
export async function keptVsStored(bench) {
  const { owner, lambdas } = bench.rig;
  async function bytes() {
    await owner.query("VACUUM FULL");
    return scalar(owner, "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables");
  }
  const empty = await bytes();
  for (let round = 0; round < ROUNDS; round++) await liveOnce(bench, round);
  await relayOf(bench)(() => untilSent(bench.rig));
  const stored = (await bytes()) - empty;

  await owner.query(`
    UPDATE outbox SET created_at = '2020-01-01'; UPDATE webhook_inbox SET received_at = '2020-01-01';
    UPDATE idempotency_keys SET created_at = '2020-01-01'; UPDATE settlement_files SET received_at = '2020-01-01';
    INSERT INTO closes (month, operator, status) VALUES (date_trunc('month', now()), 'bench', 'CLOSED');
    UPDATE payments SET created_at = '2020-01-01'; UPDATE archive SET starts_at = now(); ANALYZE`);
  await lambdas.invoke("recovery", {});
  const seconds = await secondsFor(() => lambdas.invoke("reconcile", {}));
  const [kept, payments] = [(await bytes()) - empty, ROUNDS * PAYMENTS];
  return {
    keptVsStored: kept / stored,
    storedBytes: stored / payments,
    keptBytes: kept / payments,
    archivedPerSecond: payments / seconds,
  };
}
