import { checkInvariants } from "../../functions/ledger/invariants.ts";
import { accountOf, unresolvedBreaks } from "./account.ts";
import { Background } from "./background.ts";
import { judgeOrders } from "./judge-orders.ts";
import { Merchants } from "./merchants.ts";
import { plantDifferences } from "./plant.ts";
import { Risk } from "./risk.ts";
import { surprisesOf } from "./surprises.ts";
import { Upheavals } from "./upheavals.ts";

const MINUTE_MS = 60_000;
// Long enough for every backoff, for a challenge to run out, and for a payment that was never sent to expire.
const SETTLING_WAITS = [1, 1, 16, 16, 13 * 60, 1, 25 * 60, 25 * 60, 25 * 60, 16, 16].map(
  (minutes) => minutes * MINUTE_MS,
);

/** Everybody around the service. */
export async function castOf(world) {
  const [merchants, background] = [new Merchants(world), new Background(world)];
  const [surprises, risk] = [surprisesOf(world), new Risk(world, background)];
  world.chance.isCalm = true;
  await risk.setRules();
  world.chance.isCalm = false;
  return { merchants, background, surprises, risk };
}

const weighted = (mix) => mix.flatMap(([weight, operation]) => Array(weight).fill(operation));

/** What merchants ask for, and what the PSPs do unasked. Any number of these can be under way at once. */
export function tradeOf({ merchants, surprises }) {
  return weighted([
    [40, () => merchants.pay()],
    [16, () => merchants.retryPayment()],
    [12, () => merchants.payAgainUnderNewKey()],
    [3, () => merchants.saveCard()],
    [1, () => merchants.testCards()],
    [14, () => merchants.capture()],
    [6, () => merchants.cancel()],
    [8, () => merchants.authenticate()],
    [5, () => merchants.retryOperation()],
    [20, () => merchants.refund()],
    [8, () => merchants.retryRefund()],
    [3, surprises.refundInDashboard],
    [2, surprises.openDispute],
    [4, surprises.moveDispute],
    [3, surprises.takeCaptureBack],
    [3, surprises.captureAgain],
    [2, surprises.chargeDeclined],
    [4, surprises.stallRefund],
    [2, surprises.retryRefund],
    [2, surprises.expireHold],
  ]);
}

/** Throws a Violation if the world ever shows one. */
export async function run(world, operations, onProgress) {
  const { chance, judge, advance, shop, endpoint } = world;
  const [cast, upheavals] = [await castOf(world), new Upheavals(world)];
  const { background, surprises, risk } = cast;
  const chores = weighted([
    [5, () => risk.review()],
    [28, () => background.deliverWebhooks()],
    [20, () => background.relay()],
    [8, () => endpoint.deliver()],
    [1, () => endpoint.resendGivenUp()],
    [16, () => background.workOnRefunds()],
    [10, () => background.recover()],
    [2, () => background.reconcile()],
    [2, () => background.settleDoubts()],
    [12, () => shop.work()],
    [4, () => shop.cancel()],
    [1, () => background.workBreaks("CANCELLED_ORDER_CHARGED", "refund")],
    [10, () => upheavals.wakeWorker()],
    [2, () => upheavals.landRequest()],
  ]);
  const mix = [...tradeOf(cast), ...chores];

  for (let step = 1; step <= operations; step++) {
    await advance(chance.between(100, 900));
    await upheavals.strike();
    surprises.changeSettings();
    await chance.oneOf(mix)();
    judge.throwIfViolated();
    if (step % 5_000 === 0) onProgress(step);
  }

  chance.note("the faults stop");
  await upheavals.calmDown();
  return settleAndJudge(world, cast);
}

/** Once the faults have stopped. */
export async function settleAndJudge(world, { merchants, background, surprises, risk }, otherSchedules = []) {
  const { judge, advance, shop, endpoint } = world;
  surprises.finishAnnouncedRetries();
  for (const wait of SETTLING_WAITS) {
    await advance(wait);
    await background.deliverWebhooks(Number.POSITIVE_INFINITY);
    await background.recover();
    await background.workBreaks("ORDER_NOT_PAID", "replay");
    await drainOutbox(world, background);
    await endpoint.catchUp();
    await shop.work();
    await background.workOnRefunds(Number.POSITIVE_INFINITY);
    await background.settleDoubts();
    for (const name of otherSchedules) await world.invoke(name, {});
    await background.reconcile();
  }
  await drainOutbox(world, background);
  await endpoint.catchUp();
  await endpoint.judge();
  await merchants.judgeSavedCards();

  const account = await accountOf(world);
  judge.deliverVerdict(account);
  const screened = await risk.judge(account);
  judgeOrders(judge, shop.merchantId, await shop.orders(), account);
  for (const { invariant, violations } of await checkInvariants(world.owner))
    judge.require(!violations.length, `broken: ${invariant}`);
  judge.throwIfViolated();

  await risk.setRules([]);
  const planted = await plantDifferences(world, background, () => unresolvedBreaks(world));
  judge.throwIfViolated();
  return { ...account, ...screened, planted };
}

/** Stops when a pass sends nothing, so that a relay which is stuck is judged and not waited for. */
async function drainOutbox({ owner }, background) {
  const unsent = async () => (await owner.query("SELECT count(*) FROM outbox WHERE feed_position IS NULL"))[0].count;
  for (
    let [before, left] = [Number.POSITIVE_INFINITY, await unsent()];
    left < before;
    [before, left] = [left, await unsent()]
  ) {
    await background.relay();
  }
}
