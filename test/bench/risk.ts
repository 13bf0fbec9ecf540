import { randomInt } from "node:crypto";
import { scratchDatabase, scratchDirectory } from "../../infra/local/scratch.ts";
import { released } from "../support/released.ts";
import { payBare } from "./baselines.ts";
import { databaseCpuOf, inParallel } from "./database-cpu.ts";
import { medians } from "./measure.ts";

const LAST_WITHOUT_RISK = "a1c0fb3";
const PAYMENTS = 400;
const newKey = () => randomInt(2 ** 47);

/** The database's CPU for a payment with a customer, an e-mail and an address, against that before there were rules. */
export async function riskVsNone({ cleanup, rig, serverUrl }) {
  const stored = {
    home: await scratchDirectory(cleanup),
    databaseUrl: await scratchDatabase(cleanup, serverUrl),
    port: 0,
  };
  const before = await (await released(LAST_WITHOUT_RISK)).startSystem(cleanup, stored);
  const proxy = newKey();
  const cost =
    ({ lambdas }, keys) =>
    async () =>
      (await databaseCpuOf(rig, () =>
        inParallel(PAYMENTS, () => payBare(lambdas.runtimes.api.db, undefined, keys?.())),
      )) / PAYMENTS;

  const { none, known, unknown, behindProxy } = await medians(15, {
    none: cost(before),
    unknown: cost(rig),
    known: cost(rig, () => [newKey(), newKey(), newKey(), null]),
    behindProxy: cost(rig, () => [newKey(), newKey(), proxy, null]),
  });
  return {
    riskVsNone: known / none,
    riskVsNoneBehindProxy: behindProxy / none,
    riskVsNoneWithNoKeys: unknown / none,
    unscreenedCpuMs: none,
  };
}
