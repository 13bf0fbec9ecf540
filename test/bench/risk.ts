import { randomInt } from "node:crypto";
import { scalar } from "../../functions/platform/database.ts";
import { deploy, replacing } from "../support/release.ts";
import { payBare } from "./baselines.ts";
import { databaseCpuOf, inParallel } from "./database-cpu.ts";
import { medians } from "./measure.ts";

const PAYMENTS = 400;
const newKey = () => randomInt(2 ** 47);

/** The database's CPU for a payment under the default rules, against that of a release whose claim screens nothing. */
export async function riskVsNone({ cleanup, rig }) {
  const { db } = rig.lambdas.runtimes.api;
  await deploy({ cleanup, ...rig }, { "functions/payments/sql/claims.sql": replacing("s := screen_request(", "-- ") });
  const schema = await scalar(rig.owner, "SELECT schema_name FROM releases ORDER BY deployed_at DESC LIMIT 1");
  const unscreened = { query: (text, values) => db.query(text.replace("release.", `${schema}.`), values) };
  const proxy = newKey();
  const cost = (database, keys) => async () =>
    (await databaseCpuOf(rig, () => inParallel(PAYMENTS, () => payBare(database, undefined, keys())))) / PAYMENTS;

  const { none, known, unknown, behindProxy } = await medians(15, {
    none: cost(unscreened, () => null),
    unknown: cost(db, () => null),
    known: cost(db, () => [newKey(), newKey(), newKey(), null]),
    behindProxy: cost(db, () => [newKey(), newKey(), proxy, null]),
  });
  return {
    riskVsNone: known / none,
    riskVsNoneBehindProxy: behindProxy / none,
    riskVsNoneWithNoKeys: unknown / none,
    unscreenedCpuMs: none,
  };
}
