import { setTimeout as sleep } from "node:timers/promises";
import { sizesFor, USUAL_PEAK } from "../../functions/contract/sizes.ts";
import { create } from "../../functions/handlers/dispatcher.ts";
import { scalar } from "../../functions/platform/database.ts";
import { deliverNext } from "../../infra/local/triggers.ts";
import { payBare } from "./baselines.ts";
import { medians, rateOf, secondsFor } from "./measure.ts";
import { relayOf, untilSent } from "./relay.ts";
import { startProcess } from "./rig.ts";

const [ENDPOINTS, EVENTS] = [10, 1_500];

/** Ten endpoints of one merchant, which answer in 100 ms, work off a backlog through the real handlers and queues. */
export async function deliveries(bench) {
  const { cleanup, rig } = bench;
  const url = await startProcess(cleanup, "receiver.ts");
  const add = (path) =>
    rig.owner.query(
      "INSERT INTO webhook_endpoints (merchant_id, url, read_up_to) SELECT 'merchant-0', $1, last_feed_position FROM relay_lease",
      [url + path],
    );
  const relay = () => relayOf(bench)(() => untilSent(rig));
  const isBehind = () =>
    scalar(
      rig.owner,
      `SELECT EXISTS (SELECT FROM webhook_endpoints e WHERE url NOT LIKE '%hang' AND (
         EXISTS (SELECT FROM outbox WHERE merchant_id = e.merchant_id AND feed_position > read_up_to)
         OR EXISTS (SELECT FROM deliveries WHERE endpoint_id = e.id AND due_at IS NOT NULL)))`,
    );

  async function rate() {
    for (let left = EVENTS; left > 0; left -= 10)
      await Promise.all(Array.from({ length: 10 }, () => payBare(rig.lambdas.runtimes.api.db)));
    await relay();
    let isRunning = true;
    const poll = async (name) => {
      while (isRunning) await deliverNext(rig.lambdas, rig.aws.queues, name, 1);
    };
    const workers = [
      create(rig.lambdas.runtimes.dispatcher)({}, { getRemainingTimeInMillis: () => (isRunning ? 60_000 : 0) }),
      ...["deliveries", "delivery-results"].flatMap((name) =>
        Array.from({ length: sizesFor(USUAL_PEAK).consumers[name] }, () => poll(name)),
      ),
    ];
    const seconds = await secondsFor(async () => {
      while (await isBehind()) await sleep(50);
    });
    isRunning = false;
    await Promise.all(workers);
    return (ENDPOINTS * EVENTS) / seconds;
  }

  const { payments } = await medians(3, { payments: () => rateOf(() => rig.pay()) });
  await relay();
  for (let count = 0; count < ENDPOINTS; count++) await add(`/${count}`);
  const { healthy } = await medians(3, { healthy: rate });
  await add("/hang");
  const beside = await rate();
  await rig.owner.query("UPDATE webhook_endpoints SET status = 'REMOVED'");
  return {
    deliveriesVsPayments: healthy / payments,
    deliveriesPerSecond: healthy,
    deliveriesBesideHanging: beside / healthy,
  };
}
