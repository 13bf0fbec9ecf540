import { create } from "../../functions/handlers/api.ts";
import { scalar } from "../../functions/platform/database.ts";
import { toEvent } from "../../infra/local/gateway.ts";
import { plainPsp } from "./baselines.ts";
import { median, percentile, rateOf, secondsFor } from "./measure.ts";
import { relayOf, untilSent } from "./relay.ts";
import { newOrder } from "./rig.ts";

export async function roundTrips({ rig }) {
  const runtime = rig.lambdas.runtimes.api;
  let calls = 0;
  const handler = create({ ...runtime, db: { query: (...call) => ++calls && runtime.db.query(...call) } });
  for (const key of ["cold", "warm"]) {
    const headersDistinct = { authorization: [`Bearer ${rig.merchants[0].apiKey}`], "idempotency-key": [key] };
    const { event } = toEvent(
      { method: "POST", url: "/v1/payments", headersDistinct },
      Buffer.from(JSON.stringify(newOrder())),
    );
    calls = 0;
    const { statusCode } = await handler(event, { getRemainingTimeInMillis: () => 15_000 });
    if (statusCode !== 201) throw new Error(`A payment got ${statusCode}`);
  }
  return { roundTrips: calls };
}

/** One payment at a time, less the median of a plain call to the same PSP. */
export async function addedLatency({ rig, stubsUrl }) {
  await rateOf(() => rig.pay(), { seconds: 2 });
  const [ours, psps] = [[], []];
  for (let turn = 0; turn < 1_000; turn++) {
    ours.push(await secondsFor(() => rig.pay()));
    psps.push(await secondsFor(() => plainPsp(stubsUrl)(newOrder(), "key")));
  }
  const added = (share) => 1000 * (percentile(ours, share) - median(psps));
  return { addedLatencyMsMedian: added(0.5), addedLatencyMsP99: added(0.99) };
}

/** All tables and indexes, with each payment's key, transfer and sent event, and the room that updates left. */
export async function storedBytes(bench) {
  const { rig } = bench;
  const { owner } = rig;
  async function sizes() {
    const sql = "SELECT json_object_agg(relname, pg_total_relation_size(relid)) FROM pg_stat_user_tables";
    const { webhook_inbox: webhooks, ...others } = await scalar(owner, sql);
    return { webhooks, payments: Object.values(others).reduce((sum, bytes) => sum + bytes) };
  }

  const before = await sizes();
  // Autovacuum comes round as often, for the size of the tables, in a database that has run for a while.
  await relayOf(bench)(async () => {
    for (let round = 0; round < 10; round++) {
      await rateOf(() => rig.pay().then(rig.confirm), { seconds: 2 });
      await owner.query("VACUUM");
    }
    await untilSent(rig);
  });
  const [after, count] = [await sizes(), await scalar(owner, "SELECT count(*) FROM payments")];
  return {
    bytesPerPayment: (after.payments - before.payments) / count,
    bytesPerWebhook: (after.webhooks - before.webhooks) / count,
  };
}
