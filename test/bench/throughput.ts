import { readFileSync } from "node:fs";
import { payBare, payByTheBook, plainPsp } from "./baselines.ts";
import { medians, rateOf } from "./measure.ts";

const ROUNDS = 7;

export async function dbVsTextbook({ rig }) {
  const { db } = rig.lambdas.runtimes.api;
  await rig.owner.query(readFileSync(new URL("textbook.sql", import.meta.url), "utf8"));
  const { ours, textbook } = await medians(ROUNDS, {
    ours: () => rateOf(() => payBare(db)),
    textbook: () => rateOf(() => payByTheBook(db)),
  });
  return { dbVsTextbook: ours / textbook, dbPerSecond: ours, textbookPerSecond: textbook };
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
  async function delayCommits(microseconds) {
    await rig.owner.query(`ALTER SYSTEM SET commit_delay = ${microseconds}`);
    await rig.owner.query("ALTER SYSTEM SET commit_siblings = 0");
    await rig.owner.query("SELECT pg_reload_conf()");
  }
  let turn = 0;
  await delayCommits(2_000);
  const { one, many } = await medians(ROUNDS, {
    one: () => rateOf(() => rig.pay()),
    many: () => rateOf(() => rig.pay(rig.merchants[turn++ % rig.merchants.length])),
  }).finally(() => delayCommits(0));
  return { oneMerchantVsMany: one / many, oneMerchantPerSecond: one, manyMerchantsPerSecond: many };
}

export async function fullVsEmpty({ rig, fullRig }) {
  const stored = await fullRig();
  const { full, empty } = await medians(ROUNDS, {
    full: () => rateOf(() => stored.pay()),
    empty: () => rateOf(() => rig.pay()),
  });
  return { fullVsEmpty: full / empty, fullPerSecond: full, emptyPerSecond: empty };
}
