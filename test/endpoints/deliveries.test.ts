import { Webhook } from "standardwebhooks";
import { expect, vi } from "vitest";
import { readGauges } from "../../functions/reporting/overview.ts";
import { deliverNext } from "../../infra/local/triggers.ts";
import { test } from "../support/cuadre.ts";
import { answering, subscribe } from "../support/receiver.ts";

const verified = (secret, { body, headers }) => new Webhook(secret).verify(body, headers);
const gauges = (cuadre) => readGauges(cuadre.lambdas.runtimes.monitor.db);

test("an endpoint gets its merchant's events from then on, signed by the standard", async ({ cuadre, shop }) => {
  await cuadre.captured();
  await cuadre.relayAll();
  const [all, refunds, stranger] = [
    await subscribe(shop),
    await subscribe(shop, undefined, { types: ["RefundSucceeded"] }),
    await subscribe(cuadre.otherShop),
  ];
  const payment = await cuadre.captured({ metadata: { name: "Zoë 😀 \uffff" } });
  await shop.refund(payment);
  await cuadre.settle();
  await cuadre.callEndpoints();
  await cuadre.callEndpoints("2 hours");

  const events = all.calls.map((call) => verified(all.secret, call)).sort((a, b) => a.sequence - b.sequence);
  expect(events).toEqual((await shop.get(`/payments/${payment.id}/events`)).body.data);
  expect(all.calls.map(({ headers }) => headers["webhook-id"])).toEqual(all.events().map(({ eventId }) => eventId));
  expect([refunds.events(), stranger.calls]).toMatchObject([[{ type: "RefundSucceeded" }], []]);
  expect(() => verified(refunds.secret, all.calls[0])).toThrow("No matching signature");
  expect(await refunds.attempts()).toMatchObject([{ attempt: 1, httpStatus: 204, failure: null, status: "DELIVERED" }]);
});

test("a secret is neither stored nor shown again, and both verify for a day after it is rotated", async ({
  cuadre,
  shop,
}) => {
  const endpoint = await subscribe(shop);
  const rotate = async () => (await shop.post(`${endpoint.path}/rotate-secret`, {}, "one key")).body.secret;
  const [old, secret] = [endpoint.secret, await rotate()];
  expect(await rotate()).toBe(secret);
  const newest = (await shop.post(`${endpoint.path}/rotate-secret`, {})).body.secret;
  const seen = JSON.stringify([
    await cuadre.sql("SELECT * FROM webhook_endpoints"),
    await shop.get("/webhook-endpoints"),
  ]);
  for (const one of [old, secret]) expect(seen).not.toContain(one.slice(6));

  for (const wait of ["23 hours", "2 hours"]) {
    await cuadre.captured();
    await cuadre.callEndpoints(wait);
  }
  const [during, after] = endpoint.calls;
  expect([verified(old, during), verified(secret, during), verified(newest, after)]).toHaveLength(3);
  expect(() => verified(old, after)).toThrow("No matching signature");
});

test("an endpoint that is down for two days gets every event in the end, with growing waits", async ({
  cuadre,
  shop,
}) => {
  const [down, up] = [await subscribe(shop, answering(503)), await subscribe(shop)];
  for (let count = 0; count < 12; count++) await cuadre.captured();
  await cuadre.callEndpoints();
  await cuadre.callEndpoints();
  expect([down.calls.length, up.calls.length]).toEqual([12, 12]);

  await cuadre.callEndpoints("2 days");
  expect(down.calls.length).toBe(22);
  expect((await cuadre.ops.get("/health")).body.failingEndpoints).toMatchObject([
    { id: down.id, merchantId: "shop-1" },
  ]);

  down.answer = answering(200);
  down.calls.length = 0;
  for (const _ of [1, 2]) await cuadre.callEndpoints("1 hour");
  const ids = (receiver) =>
    receiver
      .events()
      .map(({ eventId }) => eventId)
      .sort();
  expect([ids(down), (await shop.get(down.path)).body.failingSince]).toEqual([ids(up), null]);
});

test.extend({ environment: { WEBHOOK_LONGEST_WAIT_SECONDS: "3600" } })(
  "the waits grow to an hour; after three days it is given up with an alarm, and can be sent again",
  async ({ cuadre, shop }) => {
    const endpoint = await subscribe(shop, answering(500));
    await cuadre.captured();
    const waits = [];
    for (const after of [undefined, "20 minutes", "1 day"]) {
      await cuadre.callEndpoints(after);
      const [{ attemptedAt, nextAttemptAt }] = await endpoint.attempts();
      waits.push(Math.round((Date.parse(nextAttemptAt) - Date.parse(attemptedAt)) / 60_000));
    }
    expect([waits, (await gauges(cuadre)).FailedDeliveries]).toEqual([[0, 5, 60], 0]);

    await cuadre.callEndpoints("2 days");
    await cuadre.callEndpoints("2 hours");
    const [last] = await endpoint.attempts();
    expect([last, (await gauges(cuadre)).FailedDeliveries]).toMatchObject([{ attempt: 4, status: "FAILED" }, 1]);

    endpoint.answer = answering(200);
    const resend = async (body) => (await shop.post(`${endpoint.path}/resend`, body)).body;
    expect([await resend({ since: new Date() }), await resend({ since: "2020-01-01T00:00:00Z" })]).toMatchObject([
      { count: 0 },
      { count: 1 },
    ]);
    await cuadre.callEndpoints();
    await resend({ eventId: last.eventId });
    await cuadre.callEndpoints();
    expect([(await endpoint.attempts()).slice(0, 2), (await gauges(cuadre)).FailedDeliveries]).toMatchObject([
      [6, 5].map((attempt) => ({ attempt, status: "DELIVERED" })),
      0,
    ]);

    await cuadre.archiveAfter("31 days");
    expect([await cuadre.count("deliveries"), await cuadre.count("delivery_attempts")]).toEqual([0, 0]);
  },
);

test("an endpoint that hangs takes two senders at most, and holds up no other", async ({ cuadre, shop }) => {
  const held = [];
  const [hanging, other] = [await subscribe(shop, (response) => held.push(response)), await subscribe(shop)];
  const senders = [];
  for (const count of [1, 2, 3, 4]) {
    await cuadre.captured();
    await cuadre.dispatchOnce();
    senders.push(...[1, 2].map(() => deliverNext(cuadre.lambdas, cuadre.aws.queues, "deliveries")));
    await vi.waitUntil(
      () => cuadre.drain("delivery-results").then(async () => (await other.attempts()).length === count),
      { timeout: 5_000 },
    );
  }
  expect(hanging.calls.length).toBe(2);

  hanging.answer = answering(200);
  for (const response of held) response.end();
  await Promise.all(senders);
  for (const _ of [1, 2]) await cuadre.callEndpoints();
  expect((await hanging.attempts()).map(({ status }) => status)).toEqual(Array(4).fill("DELIVERED"));
});

test("deliveries that no sender takes raise the alarm", async ({ cuadre, shop }) => {
  await subscribe(shop);
  await cuadre.captured();
  for (const _ of [1, 2, 3]) await cuadre.passTime("6 minutes").then(() => cuadre.dispatchOnce());
  expect((await gauges(cuadre)).DispatchLag).toBeGreaterThan(600);
});

test("a pause does not use up a delivery's three days", async ({ cuadre, shop }) => {
  const endpoint = await subscribe(shop, answering(500));
  await cuadre.captured();
  await cuadre.callEndpoints();
  await shop.patch(endpoint.path, { status: "PAUSED" });
  await cuadre.passTime("5 days");
  await shop.patch(endpoint.path, { status: "ACTIVE" });
  await cuadre.callEndpoints();
  expect(await endpoint.attempts()).toMatchObject([{ status: "PENDING" }, { attempt: 1 }]);
});

test("an event that commits after a later one is delivered", async ({ cuadre, shop }) => {
  const endpoint = await subscribe(shop);
  const unknown = await cuadre.unknown({ orderId: "LATE" });
  const outcome = { kind: "succeeded", pspReference: "pi_late", amount: unknown.amount, currency: "EUR" };
  const late = await cuadre.holding("SELECT record_charge_outcome($1, $2)", [unknown.id, outcome]);
  await cuadre.captured({ orderId: "EARLY" });
  await cuadre.callEndpoints();
  await late.commit();
  await cuadre.callEndpoints();

  expect(endpoint.events().map(({ payment }) => payment.orderId)).toEqual(["EARLY", "LATE"]);
});

test("if the sender dies after its call, the event comes once more with the same id", async ({ cuadre, shop }) => {
  const endpoint = await subscribe(shop);
  await cuadre.captured();
  await cuadre.dispatchOnce();
  await cuadre.drain("deliveries");
  const lose = { invoke: async () => {} };
  await deliverNext(lose, cuadre.aws.queues, "delivery-results");

  for (const after of ["30 seconds", "1 minute", "1 hour"]) await cuadre.callEndpoints(after);
  const [first, ...others] = endpoint.calls.map(({ headers }) => headers["webhook-id"]);
  expect(others).toEqual([first]);
});

test("a paused endpoint catches up, and a removed one gets nothing more", async ({ cuadre, shop }) => {
  const [paused, removed] = [await subscribe(shop), await subscribe(shop, answering(500))];
  await shop.patch(paused.path, { status: "PAUSED" });
  await cuadre.captured();
  await cuadre.callEndpoints();
  expect([(await shop.delete(removed.path)).status, (await shop.delete(removed.path)).status]).toEqual([200, 200]);
  await cuadre.callEndpoints("5 days");
  expect([paused.calls.length, removed.calls.length, (await shop.get(removed.path)).status]).toEqual([0, 1, 404]);

  await shop.patch(paused.path, { status: "ACTIVE" });
  await cuadre.callEndpoints();
  expect([paused.calls.length, (await shop.get("/webhook-endpoints")).body.data]).toMatchObject([
    1,
    [{ id: paused.id }],
  ]);
});

test("a mistake is named, and another merchant's endpoint is not found", async ({ cuadre, shop }) => {
  const { path, url } = await subscribe(shop);
  const answers = [
    await shop.post("/webhook-endpoints", { url: "shop.example/hook" }),
    await shop.post("/webhook-endpoints", { url: "http://shop.example/hook" }),
    await shop.post("/webhook-endpoints", { url: "https://me:pw@shop.example/hook" }),
    await shop.patch(path, { url: "https://10.0.0.1/hook" }),
    await shop.post("/webhook-endpoints", { url, types: ["payment.captured"] }),
    await shop.post(`${path}/resend`, {}),
    await shop.post(`${path}/resend`, { eventId: crypto.randomUUID() }),
  ];
  expect(answers.map(({ status, body }) => `${status} ${body.field}`)).toEqual(
    ["url", "url", "url", "url", "types.0", "eventId", "eventId"].map((field) => `400 ${field}`),
  );

  const { otherShop } = cuadre;
  const asStranger = [
    otherShop.get(`${path}/deliveries`),
    otherShop.post(`${path}/rotate-secret`, {}),
    otherShop.delete(path),
  ];
  expect((await Promise.all(asStranger)).map(({ status }) => status)).toEqual([404, 404, 404]);

  const add = (key) => shop.post("/webhook-endpoints", { url }, key);
  expect((await add("same")).body).toEqual((await add("same")).body);
  const statuses = (await Promise.all(Array.from({ length: 20 }, () => add()))).map(({ status }) => status);
  expect([statuses.filter((status) => status === 409).length, await cuadre.count("webhook_endpoints")]).toEqual([
    2, 20,
  ]);
});

test.extend({ environment: { WEBHOOKS_TO_LOOPBACK: undefined } })(
  "by default, this machine is no endpoint",
  async ({ shop }) => {
    for (const host of ["localhost", "127.0.0.1", "[::1]", "2130706433", "[::ffff:127.0.0.1]", "shop.localhost."]) {
      expect((await shop.post("/webhook-endpoints", { url: `https://${host}/` })).body.detail).toContain(
        "public address",
      );
    }
  },
);
