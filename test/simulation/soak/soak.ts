import { setTimeout as sleep } from "node:timers/promises";
import { Cleanup } from "../../../infra/local/cleanup.ts";
import { startTriggers } from "../../../infra/local/triggers.ts";
import { castOf, settleAndJudge, tradeOf } from "../run.ts";
import { TOO_LATE_MS } from "./world.ts";

const CALLERS = 32;
const THINKING_MS = 600;

/** What befalls the whole system, and about every how many seconds. */
function upheavalsOf({ chance, fleet, network, owner, logins, settings, killValkey }) {
  const setFaults = (faults) =>
    fetch(`${settings.pspUrl}/_sim/faults`, { method: "PUT", body: JSON.stringify(faults) });
  return {
    "process killed": [8, () => fleet.killOne()],
    "Valkey killed": [60, () => killValkey(chance.between(1, 8) * 1000)],
    "database connections cut": [
      45,
      () => owner.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = ANY ($1)", [logins]),
    ],
    "PSP outage": [
      90,
      () =>
        Object.assign(network, { downUntil: Date.now() + 8_000, downAccounts: [chance.oneOf(["stripe", "adyen"])] }),
    ],
    "PSP throttling": [
      90,
      () =>
        setFaults({ rateLimit: 3 })
          .then(() => sleep(5_000))
          .then(() => setFaults({})),
    ],
  };
}

/** Many callers at once, beside the real schedules, queues and webhooks. Throws a Violation if the world ever shows one. */
export async function soak(world, seconds, onProgress) {
  const { chance, judge, shop, fleet, network, psps, settings } = world;
  const cast = await castOf(world);
  const { background, surprises, risk } = cast;
  const [trade, triggers, endsAt] = [tradeOf(cast), new Cleanup(), Date.now() + seconds * 1000];
  startTriggers(triggers, world);

  let operations = 0;
  async function repeat(meanMs, work) {
    while (Date.now() < endsAt) {
      await sleep(Math.min(2 * meanMs * chance.fraction(), endsAt - Date.now()));
      await work();
      judge.throwIfViolated();
    }
  }
  async function operate() {
    await chance.oneOf(trade)();
    if (++operations % 500 === 0) onProgress(operations);
  }

  await Promise.all([
    ...Array.from({ length: CALLERS }, () => repeat(THINKING_MS, operate)),
    ...Object.entries(upheavalsOf(world)).map(([name, [every, strike]]) =>
      repeat(every * 1000, () => chance.force(name, "") && strike()),
    ),
    repeat(100, () => background.deliverEvents()),
    repeat(100, () => surprises.changeSettings()),
    repeat(300, () => risk.review()),
    repeat(500, () => shop.work()),
    repeat(1_000, () => shop.cancel()),
    repeat(5_000, () => background.workBreaks("CANCELLED_ORDER_CHARGED", "refund")),
    repeat(30_000, () => background.reconcile()),
    repeat(90_000, () =>
      fetch(`${settings.pspUrl}/_sim/reports/${chance.oneOf(psps.accounts).name}/publish`, { method: "POST" }),
    ),
  ]).finally(triggers.run);

  chance.isCalm = true;
  network.downUntil = 0;
  for (const { webhooks } of psps.accounts) webhooks.url = undefined;
  await Promise.all([fleet.killAll(), sleep(2 * TOO_LATE_MS)]);
  return { operations, ...(await settleAndJudge(world, cast, ["fetch-reports"])) };
}
