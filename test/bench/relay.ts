import { setTimeout as sleep } from "node:timers/promises";
import { awsPublishers, create } from "../../functions/handlers/relay.ts";
import { scalar } from "../../functions/platform/database.ts";
import { payBare } from "./baselines.ts";
import { medians, percentile, rateOf, secondsFor } from "./measure.ts";

const UNSENT = "SELECT count(*) FROM outbox WHERE feed_position IS NULL";

/** The real relay and AWS client, on the stub's bus, for as long as `work` lasts. */
export function relayOf({ rig, stubsUrl }) {
  const runtime = rig.lambdas.runtimes.relay;
  const handler = create(runtime, awsPublishers({ config: { ...runtime.config, AWS_ENDPOINT_URL: stubsUrl } }));
  return async (work) => {
    let remainingMs = 60_000;
    const running = handler({}, { getRemainingTimeInMillis: () => remainingMs });
    const result = await work().finally(() => {
      remainingMs = 0;
    });
    await running;
    return result;
  };
}

export async function untilSent({ owner }) {
  while (await scalar(owner, "SELECT EXISTS (SELECT FROM outbox WHERE feed_position IS NULL)")) await sleep(10);
}

export async function relayVsPayments(bench) {
  const { rig } = bench;
  const whileRelaying = relayOf(bench);
  const { events, payments } = await medians(5, {
    payments: () => rateOf(() => rig.pay()),
    async events() {
      await rateOf(() => payBare(rig.lambdas.runtimes.api.db));
      const backlog = await scalar(rig.owner, UNSENT);
      return backlog / (await whileRelaying(() => secondsFor(() => untilSent(rig))));
    },
  });
  return { relayVsPayments: events / payments, eventsPerSecond: events };
}

/** At 200 payments a second, from the start of a capture's transaction to the bus's answer. */
export async function publishDelay(bench) {
  const { rig, stubsUrl } = bench;
  const takeDelays = async () => (await fetch(`${stubsUrl}/delays`)).json();
  await rateOf(() => rig.pay());
  await relayOf(bench)(async () => {
    await untilSent(rig);
    await takeDelays();
    const startedAt = performance.now();
    await Promise.all(
      Array.from({ length: 1_000 }, (_, turn) => sleep(startedAt + turn * 5 - performance.now()).then(() => rig.pay())),
    );
    await untilSent(rig);
  });
  const delays = await takeDelays();
  return { commitToPublishMsMedian: percentile(delays, 0.5), commitToPublishMsP99: percentile(delays, 0.99) };
}
