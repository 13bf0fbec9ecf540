import { expect } from "vitest";
import { settlementBucket } from "../../functions/platform/aws/bucket.ts";
import { NO_DEADLINE } from "../../functions/platform/time.ts";
import { advanceArchive } from "../../functions/retention/archive.ts";
import { daysFromNow, test } from "../support/cuadre.ts";
import { adyen } from "../support/files.ts";
import { closeMonth } from "../support/packs.ts";
import { subscribe } from "../support/receiver.ts";
import { ANY, gist, rule, setRules } from "../support/risk.ts";

const OLD = "91 days";
const saleOf = ({ pspReference: reference }, changes) => [
  "Settled",
  { reference, gross: 100, net: 97, fee: 3, ...changes },
];

/** A sale of 100.00 at Adyen, which a report of May has paid out. */
async function settledInMay(cuadre) {
  const { body: payment } = await cuadre.adyenShop.pay({ amount: 10_000 }, "key");
  await cuadre.hearAll();
  const report = adyen(saleOf(payment), ["MerchantPayout", { net: -97 }]);
  const file = await cuadre.upload(report);
  expect(await cuadre.openBreaks()).toEqual([]);
  return { payment, report, file };
}

async function archivedSale(cuadre) {
  const sale = await settledInMay(cuadre);
  expect((await closeMonth(cuadre, "2026-05")).status).toBe("CLOSED");
  await cuadre.archiveAfter(OLD);
  expect(await cuadre.sql("SELECT kind FROM settlement_lines")).toEqual([{ kind: "PAYOUT" }]);
  return sale;
}

test("events, webhooks and signals leave after 90 days, and lines once their month is closed too", async ({
  cuadre,
}) => {
  await setRules(cuadre, [rule("watch", ANY, "block", { isShadow: true })], "shop-3");
  await cuadre.captured({ customerId: "ann", customerIp: "203.0.113.7", source: "tok_visa" }, "adyen");
  await cuadre.sql("DELETE FROM awaited_records");
  const { payment, file } = await settledInMay(cuadre);
  const kept = () =>
    Promise.all(
      ["outbox", "webhook_inbox", "screenings", "tries", "settlement_lines"].map((table) => cuadre.count(table)),
    );
  const [before, balances] = [await kept(), await cuadre.balances()];

  await cuadre.archiveAfter("89 days");
  expect(await kept()).toEqual(before);
  await cuadre.archiveAfter("2 days");
  expect(await kept()).toEqual([0, 0, 0, 1, 2]);
  await closeMonth(cuadre, "2026-05");

  expect(
    (await cuadre.archived("events"))
      .filter(({ stream_id }) => stream_id === payment.id)
      .map(({ body }) => JSON.parse(body)),
  ).toMatchObject([{ type: "PaymentCaptured", payment: { id: payment.id, amount: 10_000 } }]);
  expect(await cuadre.archived("lines")).toMatchObject([{ record_id: payment.id, file_id: file.id, fee: 300 }]);
  expect(await cuadre.archived("screenings")).toMatchObject(Array(2).fill({ hits: [{ rule: "watch" }] }));
  expect([(await cuadre.archived("webhooks")).length, await cuadre.balances()]).toEqual([before[1], balances]);
  expect(JSON.stringify(await cuadre.archived(""))).not.toContain('ann\\"');
  const erasure = { customerId: "ann", reason: "Asked for" };
  expect((await cuadre.ops.post("/merchants/shop-3/erasures", erasure)).body.payments).toBe(1);
  await cuadre.drain("settlement-files");
  expect(await cuadre.count("settlement_files")).toBe(1);
});

test("nothing leaves in the first 30 days, nor before an endpoint has it", async ({ cuadre, shop }) => {
  const endpoint = await subscribe(shop);
  await cuadre.captured();
  await cuadre.archiveAfter(OLD);
  expect(await cuadre.count("outbox WHERE type = 'PaymentCaptured'")).toBe(1);

  await cuadre.callEndpoints();
  await cuadre.sql("UPDATE archive SET starts_at = DEFAULT");
  await cuadre.age("31 days");
  expect(await cuadre.archived("")).toEqual([]);

  await cuadre.archiveAfter("0 days");
  expect(await cuadre.archived("deliveries")).toMatchObject([
    { endpoint_id: endpoint.id, attempts: [{ http_status: 204 }] },
  ]);
  expect(await cuadre.count("outbox WHERE type = 'PaymentCaptured'")).toBe(0);
});

test("a delivery that waits for a paused endpoint is not archived", async ({ cuadre, shop }) => {
  const endpoint = await subscribe(shop, (response) => response.writeHead(500).end());
  await cuadre.captured();
  await cuadre.callEndpoints();
  await shop.patch(endpoint.path, { status: "PAUSED" });
  await cuadre.archiveAfter(OLD);

  await shop.patch(endpoint.path, { status: "ACTIVE" });
  await cuadre.callEndpoints();
  expect(await endpoint.attempts()).toHaveLength(2);
});

test.for([
  ["before", 0],
  ["after", 1],
])("archiving that dies %s its export loses nothing, and repeats nothing", async ([, written], { cuadre }) => {
  const payment = await cuadre.captured();
  await cuadre.age(OLD);
  await cuadre.sql("UPDATE archive SET starts_at = now()");
  const { db, config } = cuadre.lambdas.runtimes.reconcile;
  async function dying(...object) {
    if (written) await settlementBucket(config).write(...object);
    throw new Error("Killed");
  }
  const exported = async () =>
    (await cuadre.archived("events")).filter(({ stream_id }) => stream_id === payment.id).length;

  await expect(advanceArchive(db, dying, NO_DEADLINE)).rejects.toThrow("Killed");
  expect([await cuadre.shop.eventTypes(payment), await exported()]).toEqual([["PaymentCaptured"], written]);
  await cuadre.lambdas.invoke("reconcile", {});
  expect([await cuadre.shop.eventTypes(payment), await exported()]).toEqual([[], 1]);
});

test("a step that died after its export is not exported twice when another kind goes first", async ({ cuadre }) => {
  const payment = await cuadre.captured();
  await cuadre.hearOf(payment, "dispute");
  await cuadre.passTime(OLD);
  await cuadre.sql("UPDATE archive SET starts_at = now()");
  const { db, config } = cuadre.lambdas.runtimes.reconcile;
  async function dying(name, content) {
    await settlementBucket(config).write(name, content);
    throw new Error(name);
  }

  await expect(advanceArchive(db, dying, NO_DEADLINE)).rejects.toThrow("_archive/webhooks/");
  await cuadre.relayAll();
  await cuadre.reconcile();
  expect([await cuadre.shop.eventTypes(payment), (await cuadre.archived("webhooks")).length]).toEqual([[], 1]);
});

test("a reader whose cursor lies before the archive is told so, and one who has missed nothing is not", async ({
  cuadre,
  shop,
}) => {
  for (const _ of [1, 2]) await cuadre.captured();
  await cuadre.relayAll();
  const cursorAfter = async (limit) => (await shop.get(`/events?limit=${limit}`)).body.nextCursor;
  const [behind, upToDate] = [await cursorAfter(1), await cursorAfter(2)];
  await cuadre.otherShop.pay();
  await cuadre.archiveAfter(OLD);
  const later = await cuadre.captured();
  await cuadre.relayAll();

  expect(await shop.get(`/events?cursor=${behind}`)).toMatchObject({
    status: 410,
    body: { code: "archived", resumeCursor: upToDate },
  });
  expect((await shop.get(`/events?cursor=${upToDate}`)).body.data).toMatchObject([{ payment: { id: later.id } }]);
});

test("an archived payment is not charged again, is refunded and disputed as before, and says what has left", async ({
  cuadre,
}) => {
  const { payment } = await archivedSale(cuadre);
  const [shop, { ops }] = [cuadre.adyenShop, cuadre];
  const period = { merchantId: "shop-3", from: "2020-01-01T00:00:00Z", to: daysFromNow(1) };
  await cuadre.recoverAfter();
  expect([
    gist(await shop.pay({ amount: 10_000 }, "key")),
    gist(await ops.post(`/payments/${payment.id}/replay`, {})),
    gist(await ops.post("/replays", period)),
    gist(await shop.refund(payment, { amount: 10_001 })),
    gist(await shop.refund(payment, { amount: 1_000 })),
  ]).toEqual([
    "409 order_already_has_payment",
    "410 archived",
    "410 archived",
    "409 refund_exceeds_remaining",
    "202 PENDING",
  ]);

  await cuadre.settle();
  await cuadre.surprise(payment, "dispute", { amount: 2_000 });
  await cuadre.hearAll();
  expect([await cuadre.bothBalances(payment), await cuadre.openBreaks()]).toEqual([[7_000, 7_000], []]);
  expect((await shop.get(`/payments/${payment.id}/events?limit=1`)).body).toMatchObject({
    archivedEvents: 1,
    data: [{ sequence: 2 }],
  });
  expect((await ops.get(`/payments/${payment.id}`)).body.timeline).toContainEqual(
    expect.objectContaining({ kind: "archived" }),
  );
});

test("an old report that comes again, as it was or edited, is refused, and its file cannot be taken back", async ({
  cuadre,
}) => {
  const { payment, report, file } = await archivedSale(cuadre);
  const balances = await cuadre.balances();
  const refused = { status: "REJECTED", rejection: expect.stringContaining("have been archived") };

  expect(await cuadre.upload(report)).toMatchObject(refused);
  expect(await cuadre.upload(adyen(saleOf(payment, { batch: "", fee: 4, net: 96 })))).toMatchObject(refused);
  expect(await cuadre.replace(file, adyen(["Fee", { net: -1, batch: 9 }]))).toMatchObject(refused);
  expect(gist(await cuadre.ops.post(`/settlement-files/${file.id}/withdraw`, { reason: "Wrong" }))).toBe(
    "410 archived",
  );
  expect([await cuadre.balances(), await cuadre.openBreaks()]).toEqual([balances, []]);

  expect((await cuadre.upload(adyen(["Fee", { net: -1, batch: 9 }]))).status).toBe("LOADED");
});

test("a later line is still held against the archived one", async ({ cuadre }) => {
  const { payment } = await archivedSale(cuadre);
  const again = await cuadre.upload(adyen(saleOf(payment, { batch: 8 })));
  for (const _ of [1, 2])
    expect(await cuadre.reconcile()).toMatchObject([{ reason: "DUPLICATE_AT_PSP", paymentId: payment.id }]);

  await cuadre.withdraw(again);
  expect(await cuadre.openBreaks(daysFromNow(30))).toEqual([]);
});
