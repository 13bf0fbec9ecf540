import { deepStrictEqual, ok } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { scalar } from "../../functions/platform/database.ts";
import { startTriggers } from "../../infra/local/triggers.ts";
import { percentile } from "./measure.ts";
import { startProcess } from "./rig.ts";

const STEADY_RATE = 20;
const SELLERS_LIMIT = 100;
const NEIGHBOURS_RATE = 10;
const DRAIN_PATIENCE_SECONDS = 60;

const phase = (seconds, rate, latencyMs) => Array(seconds).fill({ rate, latencyMs });
const SECONDS = [...phase(8, STEADY_RATE, 100), ...phase(15, 25 * STEADY_RATE, 2_000), ...phase(10, STEADY_RATE, 100)];

const BACKLOG = `SELECT (SELECT count(*) FROM outbox WHERE feed_position IS NULL) + (SELECT count(*) FROM payments WHERE due_at IS NOT NULL)`;

/** The whole local system, with the simulator, its webhooks, the relay and recovery. */
export async function flashSale({ cleanup, rig }) {
  const {
    settings,
    owner,
    merchants: [seller, neighbour],
  } = rig;
  await owner.query("UPDATE merchants SET requests_per_second = $2 WHERE id = $1", [seller.id, SELLERS_LIMIT]);
  startTriggers(cleanup, rig);

  const startsAt = Date.now() + 2_000;
  const shops = [
    { ...seller, rates: SECONDS.map(({ rate }) => rate) },
    { ...neighbour, rates: SECONDS.map(() => NEIGHBOURS_RATE) },
  ];
  const [answers, samples] = await Promise.all([
    startProcess(cleanup, "shoppers.ts", JSON.stringify({ apiUrl: settings.apiUrl, startsAt, shops })),
    slowPspAndWatch(rig, startsAt),
  ]);
  for (let waited = 0; await scalar(owner, BACKLOG); await sleep(1_000))
    ok(++waited < DRAIN_PATIENCE_SECONDS, "The backlog stays.");

  const isAccepted = ({ status }) => status === 201 || status === 202;
  const [accepted, refused] = [answers.filter(isAccepted), answers.filter((answer) => !isAccepted(answer))];
  const { charges } = await (await fetch(`${settings.pspUrl}/_sim/books`)).json();
  const idsOf = (items) => items.map(({ paymentId }) => paymentId).sort();
  deepStrictEqual(
    idsOf(charges),
    idsOf(accepted),
    "The PSP must have one charge for each accepted order, and no other.",
  );
  ok(
    refused.length > 0 && refused.every(({ shop, status }) => shop === seller.id && [429, 503].includes(status)),
    "Only the excess may be refused.",
  );

  const msOf = (some, share) =>
    percentile(
      some.map(({ ms }) => ms),
      share,
    );
  return {
    flashSaleAccepted: accepted.length,
    flashSaleRefused: refused.length,
    flashSaleRefusalMsMedian: msOf(refused, 0.5),
    flashSaleRefusalMsP99: msOf(refused, 0.99),
    flashSaleNeighbourMsP99: msOf(
      answers.filter(({ shop }) => shop === neighbour.id),
      0.99,
    ),
    flashSaleMemoryGrowthMb: Math.max(...samples.map(({ memoryMb }) => memoryMb)) - samples[0].memoryMb,
    flashSaleSeconds: samples.map((sample, second) => {
      const count = (some, { id }) => some.filter((answer) => answer.second === second && answer.shop === id).length;
      return {
        ...sample,
        accepted: count(accepted, seller),
        refused: count(refused, seller),
        neighbour: count(accepted, neighbour),
      };
    }),
  };
}

async function slowPspAndWatch({ settings, owner }, startsAt) {
  const samples = [];
  for (const [second, { latencyMs }] of SECONDS.entries()) {
    await sleep(Math.max(0, startsAt + second * 1000 - Date.now()));
    await fetch(`${settings.pspUrl}/_sim/faults`, { method: "PUT", body: JSON.stringify({ latencyMs }) });
    samples.push({ latencyMs, backlog: await scalar(owner, BACKLOG), memoryMb: process.memoryUsage.rss() / 1e6 });
  }
  return samples;
}
