import { deepStrictEqual, ok } from "node:assert";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { sizesFor, USUAL_PEAK } from "../../functions/contract/sizes.ts";
import { create as createRelay } from "../../functions/handlers/relay.ts";
import { scalar } from "../../functions/platform/database.ts";
import { deliverNext, startTriggers } from "../../infra/local/triggers.ts";
import { inParallel } from "./database-cpu.ts";
import { medians, percentile, rateOf, secondsFor } from "./measure.ts";
import { startProcess, startRigWithValkey } from "./rig.ts";

// One process serves every request here, and 25 times this is what it can refuse without a queue.
const LIMIT = 10;
const SECONDS = 30;
// The first seconds have the burst that the PSP had saved up.
const SETTLING_SECONDS = 3;
const NEIGHBOURS_RATE = 2;
const REFUNDS = 3_000;
const UNKNOWN = 10_000;
const RECOVERY_LIMIT = 100;

const setFaults = ({ settings }, faults) =>
  fetch(`${settings.pspUrl}/_sim/faults`, { method: "PUT", body: JSON.stringify(faults) });

async function until({ owner }, sql) {
  while (!(await scalar(owner, `SELECT ${sql}`))) await sleep(100);
}

/** One merchant offers 25 times what the PSP allows, over HTTP and with Valkey. Nobody has set a limit in Cuadre. */
export async function goodputAtPspLimit({ cleanup, serverUrl }) {
  const rig = await startRigWithValkey(cleanup, serverUrl);
  const [seller, neighbour] = rig.merchants;
  await setFaults(rig, { rateLimit: LIMIT, latencyMs: 300 });
  startTriggers(cleanup, rig);

  const shops = [
    { ...seller, rates: Array(SECONDS).fill(25 * LIMIT) },
    { ...neighbour, rates: Array(SECONDS).fill(NEIGHBOURS_RATE) },
  ];
  const load = { apiUrl: rig.settings.apiUrl, startsAt: Date.now() + 2_000, shops };
  const all = await startProcess(cleanup, "shoppers.ts", JSON.stringify(load));
  const { charges } = await (await fetch(`${rig.settings.pspUrl}/_sim/books`)).json();
  const isCaptured = ({ status }) => status === 201;
  const idsOf = (items) => items.map(({ paymentId }) => paymentId).sort();
  ok(all.every(({ status }) => [201, 429, 503].includes(status)));
  deepStrictEqual(idsOf(charges), idsOf(all.filter(isCaptured)));
  await rig.requireInvariants();

  const answers = all.filter(({ second }) => second >= SETTLING_SECONDS);
  const neighbours = answers.filter(({ shop }) => shop === neighbour.id);
  const refusalsMs = answers.filter((answer) => !isCaptured(answer)).map(({ ms }) => ms);
  return {
    goodputAtPspLimit: answers.filter(isCaptured).length / (SECONDS - SETTLING_SECONDS) / LIMIT,
    neighbourServedShare: neighbours.filter(isCaptured).length / neighbours.length,
    excessRefusalMsP99: percentile(refusalsMs, 0.99),
  };
}

/** From a backlog in the outbox, through the relay and the queue, with as many workers as the stack has by default. */
export async function refundsVsPayments({ rig }) {
  const ids = [];
  const { payments } = await medians(9, {
    payments: () => rateOf(async () => ids.push(JSON.parse(await rig.pay()).id)),
  });
  await rig.owner.query("UPDATE outbox SET feed_position = -id");
  const authorization = `Bearer ${rig.merchants[0].apiKey}`;
  await inParallel(REFUNDS, (n) =>
    rig.call("POST", `/v1/payments/${ids[n]}/refunds`, { authorization, "idempotency-key": randomUUID() }, "{}"),
  );

  let isRunning = true;
  const relay = createRelay(rig.lambdas.runtimes.relay)(
    {},
    { getRemainingTimeInMillis: () => (isRunning ? 60_000 : 0) },
  );
  const workers = Array.from({ length: sizesFor(USUAL_PEAK).consumers.refunds }, async () => {
    while (isRunning) await deliverNext(rig.lambdas, rig.aws.queues, "refunds", 1);
  });
  const seconds = await secondsFor(() => until(rig, `count(*) = ${REFUNDS} FROM refunds WHERE status = 'SUCCEEDED'`));
  isRunning = false;
  await Promise.all([relay, ...workers]);
  return { refundsVsPayments: REFUNDS / seconds / payments, refundsPerSecond: REFUNDS / seconds };
}

/** After an outage at Adyen, where each takes one call. Recovery starts each minute, as on AWS. */
export async function recoveryAtPspLimit({ cleanup, serverUrl }) {
  const rig = await startRigWithValkey(cleanup, serverUrl);
  await rig.owner.query(`
    SELECT release.claim_payment(gen_random_uuid(), 'merchant-0', 'adyen', n::text, '', 0, n::text, '', 2500, 'EUR', false,
                                 '{"source": "tok_visa", "capture": true}', '{}') FROM generate_series(1, ${UNKNOWN}) n`);
  await setFaults(rig, { rateLimit: RECOVERY_LIMIT, latencyMs: 300 });

  const recover = () => void rig.lambdas.invoke("recovery", {});
  const schedule = setInterval(recover, 60_000);
  recover();
  const seconds = await secondsFor(() => until(rig, "NOT EXISTS (SELECT FROM payments WHERE due_at IS NOT NULL)"));
  clearInterval(schedule);
  await rig.requireInvariants();
  return { recoveryAtPspLimit: UNKNOWN / seconds / RECOVERY_LIMIT, recoverySeconds: seconds };
}
