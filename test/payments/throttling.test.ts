import { randomUUID } from "node:crypto";
import { Valkey } from "iovalkey";
import { describe, expect, onTestFinished, vi } from "vitest";
import { ACCOUNTS, CHARGE, REFUND, SEARCH, test } from "../support/cuadre.ts";
import { startRedis } from "../support/valkey.ts";
import { fault, findsNothing } from "../support/wiretap.ts";

const payNewOrder = (shop, changes) => shop.pay({ orderId: randomUUID(), ...changes });

/** Each failure is a 503 of the PSP's, so each payment is UNKNOWN. */
async function fail(cuadre, shops, times) {
  for (let index = 0; index < times; index++) {
    cuadre.psp.on(CHARGE, fault.status(503));
    expect((await payNewOrder(shops[index % shops.length])).status).toBe(202);
  }
}

/** The counters in memory go by this clock. */
function stopClock() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

describe("one instance, counting in memory", () => {
  test("a new rate is in force within 30 seconds, for that merchant only, and a refused request writes nothing", async ({
    cuadre,
    shop,
  }) => {
    const skip = stopClock();
    await cuadre.captured();
    const setRate = (id, requestsPerSecond) => cuadre.ops.request("PATCH", `/merchants/${id}`, { requestsPerSecond });
    expect((await setRate("shop-1", 1)).body).toMatchObject({
      id: "shop-1",
      pspAccount: "stripe",
      requestsPerSecond: 1,
    });
    expect([(await setRate("shop-1", 0)).body.field, (await setRate("nobody", 1)).status]).toEqual([
      "requestsPerSecond",
      404,
    ]);
    skip(30);

    expect((await shop.get("/payments")).status).toBe(200);
    expect(await shop.pay({}, "key")).toMatchObject({
      status: 429,
      body: { code: "rate_limited" },
      headers: { "retry-after": "1" },
    });
    expect(await cuadre.count("payments")).toBe(1);
    expect((await cuadre.otherShop.pay()).status).toBe(201);

    skip(1);
    expect((await shop.pay({}, "key")).status).toBe(201);
  });

  test("an open breaker answers 503 and writes nothing; replays and reads work; the same key then goes through once", async ({
    cuadre,
    shop,
  }) => {
    const skip = stopClock();
    const paid = await shop.pay({ orderId: "paid" }, "paid");
    await fail(cuadre, [shop], 10);

    expect(await shop.pay({}, "key")).toMatchObject({
      status: 503,
      body: { code: "psp_unavailable" },
      headers: { "retry-after": "2" },
    });
    expect([await cuadre.count("payments"), await cuadre.count("idempotency_keys"), cuadre.psp.calls.length]).toEqual([
      11, 11, 11,
    ]);
    expect(await shop.pay({ orderId: "paid" }, "paid")).toMatchObject({ status: 201, text: paid.text });
    expect((await shop.pay({ orderId: "other" }, "paid")).status).toBe(422);
    expect(await shop.payment(paid.body)).toEqual(paid.body);

    skip(6);
    expect((await shop.pay({ orderId: "paid" }, "paid")).status).toBe(201);
    const { status, body } = await shop.pay({}, "key");
    expect([status, (await shop.pay({}, "key")).status, (await payNewOrder(shop)).status]).toEqual([201, 201, 201]);
    expect((await cuadre.books(body)).charges).toHaveLength(1);
  });

  test("a probe that fails keeps the breaker open", async ({ cuadre, shop }) => {
    const skip = stopClock();
    await fail(cuadre, [shop], 10);
    skip(6);
    await fail(cuadre, [shop], 1);

    expect((await shop.pay()).status).toBe(503);
  });

  test("declines do not trip the breaker, nor do failures among more successes", async ({ cuadre, shop }) => {
    for (let index = 0; index < 12; index++)
      expect((await shop.pay({ source: "tok_chargeDeclined" })).status).toBe(402);
    for (let index = 0; index < 12; index++) {
      await fail(cuadre, [shop], 1);
      for (const _ of [1, 2]) await cuadre.captured();
    }
  });

  test("old errors that the PSP replays, and throttled lookups, do not trip it", async ({ cuadre, shop }) => {
    const skip = stopClock();
    for (let index = 0; index < 10; index++) {
      await payNewOrder(shop, { source: "tok_sim_errorCharged" });
      skip(5);
    }

    for (const lookup of [findsNothing, fault.status(429)]) {
      cuadre.psp.on(SEARCH, ...Array(10).fill(lookup));
      await cuadre.recoverAfter();
      expect((await payNewOrder(shop)).status).toBe(201);
    }
    expect([cuadre.psp.callsTo(SEARCH).length, cuadre.psp.callsTo(CHARGE).length]).toEqual([20, 22]);
  });

  test("recovery and refunds leave a failing PSP alone, use up no deliveries, and finish when it is back", async ({
    cuadre,
    shop,
  }) => {
    const skip = stopClock();
    const { body: refund } = await shop.refund(await cuadre.captured());
    await fail(cuadre, [shop], 10);
    const callsSoFar = cuadre.psp.calls.length;

    for (let round = 0; round < 8; round++) {
      await cuadre.recoverAfter();
      await cuadre.sendRefunds();
    }
    expect(cuadre.psp.calls).toHaveLength(callsSoFar);
    expect(await cuadre.aws.queues.consume("refunds", 0, async () => {})).toBe(false);

    skip(6);
    for (const _ of [1, 2]) await cuadre.recoverAfter("2 minutes");
    await cuadre.sendRefunds();
    expect(await shop.refundState(refund)).toMatchObject({ status: "SUCCEEDED" });
    expect(await cuadre.count("payments WHERE status <> 'CAPTURED'")).toBe(0);
    expect((await cuadre.books()).charges).toHaveLength(11);
  });

  test("a throttled refund waits longer the longer it has been throttled", async ({ cuadre, shop }) => {
    await shop.refund(await cuadre.captured());
    const waits = [];
    for (const interval of ["0 seconds", "10 minutes", "20 hours"]) {
      cuadre.psp.on(REFUND, fault.status(429));
      await cuadre.recoverAfter(interval);
      await cuadre.sendRefunds();
      waits.push(
        (await cuadre.sql("SELECT round(extract(epoch FROM due_at - now()) / 60)::int AS minutes FROM refunds"))[0]
          .minutes,
      );
    }

    expect(waits).toEqual([0, 1, 15]);
  });
});

describe.for(ACCOUNTS)("when %s throttles", (account) => {
  const LIMIT = 10;

  test("the seller gets what the PSP allows, a neighbour is served, and refunds give way", async ({ cuadre }) => {
    const skip = stopClock();
    await cuadre.ops.request("PATCH", "/merchants/shop-2", { pspAccount: account });
    const [seller, neighbour] = [cuadre.shopAt(account), cuadre.otherShop];
    const refunds = [];
    for (const _ of [1, 2, 3]) refunds.push((await seller.refund(await cuadre.captured({}, account))).body);
    await cuadre.setFaults({ rateLimit: LIMIT });
    skip(1 - (Date.now() % 1000) / 1000);

    /** A second in which the seller offers four times the limit, and the neighbour two payments. */
    async function second() {
      const [before, sold, served] = [cuadre.psp.calls.length, [], []];
      for (let turn = 0; turn < 4 * LIMIT; turn++) {
        sold.push((await payNewOrder(seller)).status);
        if (turn % 20 === 9) served.push((await payNewOrder(neighbour)).status);
        skip(1 / (4 * LIMIT));
      }
      return { sent: cuadre.psp.calls.length - before, statuses: [...sold, ...served], served };
    }
    for (const _ of [1, 2]) await second();
    const seconds = [await second(), await second()];

    const statuses = seconds.flatMap(({ statuses }) => statuses);
    expect(new Set(statuses)).toEqual(new Set([201, 503]));
    expect(statuses.filter((status) => status === 201).length).toBeGreaterThanOrEqual(0.8 * 2 * LIMIT);
    expect(Math.max(...seconds.map(({ sent }) => sent))).toBeLessThan(2 * LIMIT);
    expect(seconds.flatMap(({ served }) => served).filter((status) => status === 201).length).toBeGreaterThan(2);

    await cuadre.setFaults({});
    const before = cuadre.psp.calls.length;
    await cuadre.sendRefunds();
    expect(cuadre.psp.calls.length - before).toBe(1);

    skip(11);
    await cuadre.recoverAfter();
    await cuadre.sendRefunds();
    await cuadre.hearAll();
    for (const refund of refunds) expect((await seller.refundState(refund)).status).toBe("SUCCEEDED");
  });
});

describe("two instances that share Valkey", () => {
  const shared = test.extend({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    redis: async ({}, use) => {
      const redis = await startRedis();
      const inspector = new Valkey(redis.url).on("error", () => {});
      await use({ ...redis, inspector });
      inspector.disconnect();
      await redis.kill();
    },
    environment: ({ redis }, use) => use({ REDIS_URL: redis.url }),
    shops: async ({ cuadre, redis }, use) => {
      const { lambdas: second, shop } = await cuadre.anotherInstance();
      await untilConnected([cuadre.lambdas, second], redis);
      await use(Object.assign([cuadre.shop, shop], { second }));
    },
  });

  async function untilConnected(instances, { inspector }) {
    for (const { runtime } of instances) {
      const name = randomUUID();
      await vi.waitUntil(() => runtime.counters.add(name, 60).then(() => inspector.exists(`cuadre:${name}`)), {
        timeout: 30_000,
      });
    }
  }

  shared("a merchant's rate counts the requests to both", async ({ cuadre, shops, redis }) => {
    await cuadre.ops.request("PATCH", "/merchants/shop-1", { requestsPerSecond: 4 });
    // Holds this second open for as long as the test takes.
    await redis.inspector.set("cuadre:requests:shop-1", 0, "EX", 600);

    const statuses = [];
    for (const shop of [...shops, ...shops, ...shops]) statuses.push((await shop.get("/payments")).status);
    expect(statuses).toEqual([200, 200, 200, 200, 429, 429]);
  });

  shared(
    "failures on both open the breaker for both, and only one of them may probe",
    async ({ cuadre, shops, redis }) => {
      await fail(cuadre, shops, 10);
      const payOnBoth = async () =>
        (await Promise.all([...shops, ...shops].map((shop) => payNewOrder(shop)))).map(({ status }) => status);
      expect(await payOnBoth()).toEqual([503, 503, 503, 503]);

      await redis.inspector.del("cuadre:breaker:stripe:turn");
      const probe = cuadre.psp.hold(CHARGE);
      const probing = payNewOrder(shops[1]);
      await probe.arrived;
      expect(await payOnBoth()).toEqual([503, 503, 503, 503]);

      probe.release();
      expect((await probing).status).toBe(201);
      expect(await payOnBoth()).toEqual([201, 201, 201, 201]);
    },
  );

  shared(
    "payments go on when Valkey hangs and when it is killed, and it is used again when it is back",
    async ({ cuadre, shops, redis }) => {
      const call = cuadre.psp.hold(CHARGE);
      const underway = payNewOrder(shops[0]);
      await call.arrived;

      redis.server.kill("SIGSTOP");
      for (const shop of shops) expect((await payNewOrder(shop)).status).toBe(201);
      await redis.kill();
      call.release();
      expect((await underway).status).toBe(201);
      for (const shop of shops) expect((await payNewOrder(shop)).status).toBe(201);
      expect((await cuadre.books()).charges).toHaveLength(5);

      onTestFinished((await startRedis(redis.port)).kill);
      await untilConnected([cuadre.lambdas, shops.second], redis);
    },
  );
});
