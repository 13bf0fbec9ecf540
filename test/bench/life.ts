import { strictEqual } from "node:assert";
import { scalar } from "../../functions/platform/database.ts";
import { databaseCpuOf, inParallel } from "./database-cpu.ts";
import { median, secondsFor } from "./measure.ts";
import { relayOf, untilSent } from "./relay.ts";
import { startProcess, startRigWithValkey } from "./rig.ts";

const PAYMENTS = 3_000;
const ROUNDS = 4;

/** Payments a second over HTTP, with Valkey, the default risk rules, each one's webhooks, and the relay. */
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

/** Takes some payments at the simulator through their whole life. Returns the database's CPU for each part, in ms a payment. */
async function liveOnce(bench, account, round) {
  const { rig } = bench;
  const { apiUrl, pspUrl, merchants } = rig.settings;
  const merchant = merchants.find(({ pspAccount }) => pspAccount === account);
  const { webhooks } = rig.psp.accounts[account].acquirer;
  webhooks.url = `${apiUrl}/v1/webhooks/${account}`;
  const cost = async (work) => (await databaseCpuOf(rig, work)) / PAYMENTS;

  const payment = await cost(() => inParallel(PAYMENTS, () => rig.pay(merchant)));
  const webhook = await cost(async () => {
    while (webhooks.waiting.all().length) await webhooks.deliverDue();
  });
  const relay = await cost(() => relayOf(bench)(() => untilSent(rig)));
  const charts = await cost(() => rig.lambdas.invoke("reconcile", {}));

  const report = await fetch(`${pspUrl}/_sim/reports/${account}`, { method: "POST" });
  await rig.aws.bucket.put(`${account}/${round}.csv`, await report.text());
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

/** That of the PSP which costs more. The first round only warms up. */
export async function lifeVsPayment(bench) {
  const figures = {};
  for (const account of ["stripe", "adyen"]) {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await liveOnce(bench, account, round));
    const parts = Object.keys(rounds[0]).map((part) => [part, median(rounds.slice(1).map((one) => one[part]))]);
    for (const [part, ms] of parts) figures[`${account}.${part}CpuMs`] = ms;
    figures[`${account}.lifeVsPayment`] = parts.reduce((sum, [, ms]) => sum + ms, 0) / parts[0][1];
  }
  return { lifeVsPayment: Math.max(figures["stripe.lifeVsPayment"], figures["adyen.lifeVsPayment"]), ...figures };
}

/** Every table and index, packed tight on both sides, since the room that the archive frees is used again. */
export async function keptVsStored(bench) {
  const { owner, lambdas } = bench.rig;
  async function bytes() {
    await owner.query("VACUUM FULL");
    return scalar(owner, "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables");
  }
  const empty = await bytes();
  for (let round = 0; round < ROUNDS; round++) await liveOnce(bench, "stripe", round);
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
