import { readFileSync } from "node:fs";
import { payBare, payByTheBook, plainPsp } from "./baselines.ts";
import { awaitStripesFile } from "./history.ts";
import { medians, rateOf } from "./measure.ts";

const ROUNDS = 11;

/** On Aurora a commit waits for other zones. */
async function withCommitDelay({ owner }, work) {
  async function delayCommits(microseconds) {
    await owner.query(`ALTER SYSTEM SET commit_delay = ${microseconds}`);
    await owner.query("ALTER SYSTEM SET commit_siblings = 0");
    await owner.query("SELECT pg_reload_conf()");
  }
  await delayCommits(2_000);
  return work().finally(() => delayCommits(0));
}

export async function dbVsTextbook({ rig }) {
  const { db } = rig.lambdas.runtimes.api;
  await rig.owner.query(readFileSync(new URL("textbook.sql", import.meta.url), "utf8"));
  const sides = { ours: () => rateOf(() => payBare(db)), textbook: () => rateOf(() => payByTheBook(db)) };
  const { ours, textbook } = await medians(ROUNDS, sides);
  const delayed = await withCommitDelay(rig, () => medians(3, sides));
  return {
    dbVsTextbook: ours / textbook,
    dbVsTextbookWithCommitDelay: delayed.ours / delayed.textbook,
    dbPerSecond: ours,
    textbookPerSecond: textbook,
  };
}

export async function apiVsBare({ rig, stubsUrl }) {
  const { api, bare } = await medians(ROUNDS, {
    api: () => rateOf(() => rig.pay()),
    bare: () => rateOf(() => payBare(rig.lambdas.runtimes.api.db, plainPsp(stubsUrl))),
  });
  return { apiVsBare: api / bare, apiPerSecond: api, barePerSecond: bare };
}

/** A row that a merchant's payments all lock would be held for each delay, and show here. */
export async function oneMerchantVsMany({ rig }) {
  let turn = 0;
  const { one, many } = await withCommitDelay(rig, () =>
    medians(ROUNDS, {
      one: () => rateOf(() => rig.pay()),
      many: () => rateOf(() => rig.pay(rig.merchants[turn++ % rig.merchants.length])),
    }),
  );
  return { oneMerchantVsMany: one / many, oneMerchantPerSecond: one, manyMerchantsPerSecond: many };
}

export async function fullVsEmpty({ rig, fullRig }) {
  const stored = await fullRig();
  await awaitStripesFile(stored);
  const { full, empty } = await medians(ROUNDS, {
    full: () => rateOf(() => stored.pay()),
    empty: () => rateOf(() => rig.pay()),
  });
  return { fullVsEmpty: full / empty, fullPerSecond: full, emptyPerSecond: empty };
}
