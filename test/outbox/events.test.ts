import { expect, vi } from "vitest";
import { create } from "../../functions/handlers/relay.ts";
import { test } from "../support/cuadre.ts";
import { gate } from "../support/wiretap.ts";

const CAPTURE = "SELECT capture_payment(lock_payment($1), 'pi_1', NULL, 100000, 'EUR')";

async function feed(shop, cursor) {
  return (await shop.get(`/events${cursor ? `?cursor=${cursor}` : ""}`)).body;
}

test("an event reaches the bus with its sequence and the payment's whole state, and the API shows the same", async ({
  cuadre,
  shop,
}) => {
  const entries = [];
  cuadre.aws.bus.subscribers.push((entry) => entries.push(entry));
  const payment = await cuadre.captured();
  const { body: refund } = await shop.refund(payment, { amount: 100 });
  const { data: timeline } = (await shop.get(`/payments/${payment.id}/events`)).body;
  await cuadre.relayAll();

  const envelope = {
    eventId: expect.any(String),
    version: 1,
    occurredAt: expect.stringMatching(/Z$/),
    merchantId: "shop-1",
  };
  expect(cuadre.published).toEqual([
    { ...envelope, type: "PaymentCaptured", sequence: 1, payment },
    { ...envelope, type: "RefundRequested", sequence: 2, payment: { ...payment, refundedAmount: 100 }, refund },
  ]);
  expect(entries[0]).toMatchObject({ Source: "cuadre", DetailType: "PaymentCaptured" });
  expect(timeline).toEqual(cuadre.published);
  expect((await feed(shop)).data).toEqual(cuadre.published);
  expect((await shop.get(`/payments/${payment.id}/events?limit=1`)).body).toEqual({
    data: [timeline[0]],
    nextCursor: "1",
  });
  expect((await shop.get(`/payments/${payment.id}/events?cursor=1`)).body).toEqual({
    data: [timeline[1]],
    nextCursor: null,
  });
});

test("a transition whose guard does not hold announces nothing", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  await cuadre.sql("SELECT capture_payment(lock_payment($1), $2, NULL, 100000, 'EUR')", [
    payment.id,
    payment.pspReference,
  ]);
  await cuadre.sql("SELECT end_payment(lock_payment($1), 'FAILED', 'card_declined', NULL, $2)", [
    payment.id,
    payment.pspReference,
  ]);
  await shop.refund(payment, { amount: 100_001 });

  expect(await cuadre.sql("SELECT type FROM outbox")).toEqual([{ type: "PaymentCaptured" }]);
});

test("a transition that rolls back announces nothing", async ({ cuadre }) => {
  const capture = await cuadre.holding(CAPTURE, [(await cuadre.unknown()).id]);
  await cuadre.relayOnce();
  await capture.rollBack();
  await cuadre.relayOnce();

  expect(cuadre.published).toEqual([]);
  expect([await cuadre.count("outbox"), await cuadre.count("ledger_transfers")]).toEqual([0, 0]);
});

test("an outbox row that commits after a later one is still published, and the feed still shows it", async ({
  cuadre,
  shop,
}) => {
  const slow = await cuadre.unknown();
  const capture = await cuadre.holding(CAPTURE, [slow.id]);
  const quick = await cuadre.captured();
  await cuadre.relayAll();
  const firstPage = await feed(shop);

  await capture.commit();
  await cuadre.relayAll();
  const secondPage = await feed(shop, firstPage.nextCursor);

  expect(await cuadre.sql("SELECT stream_id AS id FROM outbox ORDER BY outbox.id")).toEqual([
    { id: slow.id },
    { id: quick.id },
  ]);
  expect(cuadre.published.map(({ payment }) => payment.id)).toEqual([quick.id, slow.id]);
  expect([...firstPage.data, ...secondPage.data]).toEqual(cuadre.published);
  expect(await feed(shop, secondPage.nextCursor)).toEqual({ data: [], nextCursor: null });
});

test("when three of ten entries fail inside a 200, those three are sent again", async ({ cuadre, shop }) => {
  for (let index = 0; index < 10; index++) await cuadre.captured();
  let seen = 0;
  cuadre.aws.bus.screen = () => ([1, 4, 9].includes(seen++) ? "InternalFailure" : undefined);

  await cuadre.relayOnce();
  expect(cuadre.published).toHaveLength(7);
  expect((await feed(shop)).data).toEqual(cuadre.published);

  await cuadre.relayAll();
  expect(new Set(cuadre.published.map(({ eventId }) => eventId)).size).toBe(10);
  expect(seen).toBe(13);
});

test("a relay that dies before it marks causes a duplicate and no loss", async ({ cuadre, shop }) => {
  await cuadre.captured();
  cuadre.dieBefore("mark_sent_if_leased");
  await cuadre.relayOnce();
  await cuadre.relayAll();

  const { data } = await feed(shop);
  expect(data).toHaveLength(1);
  expect(cuadre.published).toEqual([data[0], data[0]]);
});

test("a refused event holds back its own payment's later events, and nothing else", async ({ cuadre, shop }) => {
  const [stuck, other] = [await cuadre.captured(), await cuadre.captured()];
  await shop.refund(stuck);
  cuadre.aws.bus.screen = ({ Detail, DetailType }) =>
    Detail.includes(stuck.id) && DetailType === "PaymentCaptured" ? "MalformedDetail" : undefined;
  for (let pass = 0; pass < 3; pass++) await cuadre.relayOnce();
  await cuadre.drain("refunds");

  expect(cuadre.published).toMatchObject([{ payment: { id: other.id } }]);
  expect((await cuadre.books()).refunds).toHaveLength(1);
});

test("a second relay stands by, takes over when the lease has gone, and the first one's waking does no harm", async ({
  cuadre,
  shop,
}) => {
  const payment = await cuadre.captured();
  for (const amount of [1, 2, 3]) await shop.refund(payment, { amount });

  const [asleep, awake] = [gate(), gate()];
  cuadre.aws.bus.screen = async () => {
    cuadre.aws.bus.screen = () => undefined;
    asleep.open();
    await awake.opened;
  };
  const sleeper = cuadre.relayOnce();
  await asleep.opened;

  await cuadre.relayOnce();
  expect(cuadre.published).toEqual([]);

  await cuadre.passTime("11 seconds");
  await cuadre.relayAll();
  const [before] = await cuadre.sql("SELECT last_feed_position FROM relay_lease");
  awake.open();
  await sleeper;

  expect(cuadre.published.map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4, 1]);
  expect((await feed(shop)).data.map(({ sequence }) => sequence)).toEqual([1, 2, 3, 4]);
  expect(await cuadre.sql("SELECT last_feed_position FROM relay_lease")).toEqual([before]);
});

test("nothing is marked as sent to a bus that does not exist, and the monitor says how long events have waited", async ({
  cuadre,
}) => {
  await cuadre.captured();
  await cuadre.passTime("10 minutes");
  const report = vi.spyOn(cuadre.lambdas.runtime.log, "measure");
  cuadre.aws.bus.name = "another";
  await cuadre.relayOnce();
  await cuadre.lambdas.invoke("monitor", {});

  expect(await cuadre.count("outbox WHERE feed_position IS NULL")).toBe(1);
  expect(report.mock.lastCall[0].UnsentEventAge).toBeGreaterThanOrEqual(600);
});

test("a backlog of events does not hold up a refund", async ({ cuadre, shop }) => {
  await cuadre.sql(
    "INSERT INTO outbox (stream_id, destination, type, body) SELECT gen_random_uuid(), 'events', 'Old', '{}' FROM generate_series(1, 500)",
  );
  await shop.refund(await cuadre.captured());
  cuadre.aws.bus.name = "another";
  await cuadre.relayOnce();
  await cuadre.drain("refunds");

  expect((await cuadre.books()).refunds).toHaveLength(1);
});

test("a slow call holds up only its own messages, which are sent once and in order", async ({ cuadre, shop }) => {
  const [slowCall, sent] = [gate(), []];
  const slow = await cuadre.captured();
  await shop.refund(slow);
  async function publish(messages) {
    const isFirst = sent.length === 0;
    sent.push(...messages.map(({ streamId, type }) => `${streamId === slow.id ? "slow" : "other"} ${type}`));
    if (isFirst) await slowCall.opened;
    return messages.map(() => null);
  }
  let remainingMs = 60_000;
  const relay = create(cuadre.lambdas.runtimes.relay, { events: publish, refunds: async (all) => all.map(() => null) });
  const running = relay({}, { getRemainingTimeInMillis: () => remainingMs });
  const marked = () => cuadre.count("outbox WHERE destination = 'events' AND feed_position IS NOT NULL");

  await expect.poll(() => sent.length).toBe(1);
  await cuadre.captured();
  await expect.poll(marked).toBe(1);
  slowCall.open();
  await expect.poll(marked).toBe(3);
  remainingMs = 0;
  await running;
  expect(sent).toEqual(["slow PaymentCaptured", "other PaymentCaptured", "slow RefundRequested"]);
});
