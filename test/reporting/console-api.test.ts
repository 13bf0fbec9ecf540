import { randomUUID } from "node:crypto";
import { expect } from "vitest";
import { ACCOUNTS, CHARGE, test } from "../support/cuadre.ts";
import { fault } from "../support/wiretap.ts";

async function totals(cuadre, period = "week") {
  await cuadre.lambdas.invoke("reconcile", {});
  return (await cuadre.ops.get(`/activity?period=${period}`)).body.buckets.flatMap(({ totals }) => totals);
}

test("an operator learns their name, role and routes", async ({ cuadre }) => {
  const { body } = await (await cuadre.operator("sam", "support")).get("/me");

  expect(body).toMatchObject({ name: "sam", role: "support", may: expect.arrayContaining(["refundPayment"]) });
  expect(body.may).not.toContain("writeOffBreak");
  expect((await cuadre.ops.get("/me")).body.may).toContain("createOperator");
});

test("a payment of any merchant is found by each of its names", async ({ cuadre, shop, cuadre: { ops } }) => {
  const { body: payment } = await shop.pay();
  const { body: namesake } = await cuadre.adyenShop.pay();
  const { body: refund } = await shop.refund(payment);
  await cuadre.settle();
  const find = async (q) => (await ops.get(`/payments?${new URLSearchParams({ q })}`)).body.data.map(({ id }) => id);

  const { pspReference: refundReference } = await shop.refundState(refund);
  const names = [payment.id.toUpperCase(), payment.pspReference, cuadre.atPsp(payment).chargeId, refund.refundId];
  for (const name of [...names, refundReference]) expect(await find(name)).toEqual([payment.id]);
  expect(await find("ORD-1")).toEqual([namesake.id, payment.id]);
  expect([await find("ORD-%"), await find(randomUUID())]).toEqual([[], []]);
  expect((await ops.get("/payments")).body.data.map(({ merchantId }) => merchantId)).toEqual(["shop-3", "shop-1"]);
  expect([(await ops.get("/payments?q=%00")).status, (await ops.get(`/payments/${randomUUID()}`)).status]).toEqual([
    400, 404,
  ]);
});

test.for(ACCOUNTS)("a timeline at %s holds all that happened to one payment, in order", async (account, { cuadre }) => {
  const shop = cuadre.shopAt(account);
  const { body: payment } = await shop.pay();
  await shop.pay({ orderId: "another" });
  await cuadre.settle();
  await cuadre.ops.post(`/payments/${payment.id}/refunds`, { amount: 30_000 });
  await cuadre.settle();
  await cuadre.upload(await cuadre.pspReport(account), `${account}/report.csv`);
  await cuadre.reconcile();

  const { timeline, refundableAmount } = (await cuadre.ops.get(`/payments/${payment.id}`)).body;
  const told = timeline.map(({ kind, type, topic }) => type ?? topic ?? kind);
  expect(told.filter((name) => name !== "REFUND")).toEqual([
    ...["created", "PaymentCaptured", "transfer", "CHARGE"],
    ...["action", "RefundRequested", "RefundSucceeded", "transfer", "line", "line"],
  ]);
  expect(told).toContain("REFUND");
  expect(refundableAmount).toBe(70_000);
});

test("an operator sees neither a token nor the customer's next action", async ({ cuadre, shop, cuadre: { ops } }) => {
  const { body: challenged } = await shop.pay({
    source: "tok_threeDSecure2Required",
    returnUrl: "https://shop.example",
  });
  const unknown = await cuadre.unknown({ orderId: "ORD-2" });
  await cuadre.hearAll();

  for (const path of ["/payments", `/payments/${challenged.id}`, `/payments/${unknown.id}`]) {
    const { status, text } = await ops.get(path);
    expect([status, text]).toEqual([200, expect.not.stringMatching(/nextAction|\/challenge\/|tok_/)]);
  }
});

test("an operator's refund is made and audited once, under keys of their own", async ({ cuadre, shop }) => {
  const { body: payment } = await shop.pay();
  const [sam, kim] = [await cuadre.operator("sam", "support"), await cuadre.operator("kim", "support")];
  const refund = (who, amount) => who.post(`/payments/${payment.id}/refunds`, { amount }, "key");

  const [first, again] = await Promise.all([refund(sam, 100), refund(sam, 100)]);
  expect([first.status, again.text]).toEqual([202, first.text]);
  expect((await refund(sam, 200)).body.code).toBe("idempotency_key_reused");
  expect((await refund(kim, 100_000)).body.code).toBe("refund_exceeds_remaining");
  expect([(await refund(kim, 20)).status, (await refund(shop, 3)).status]).toEqual([202, 202]);
  expect((await sam.request("POST", `/payments/${payment.id}/refunds`, {})).body.code).toBe("idempotency_key_required");
  expect((await sam.post(`/payments/${randomUUID()}/refunds`, {})).status).toBe(404);

  expect((await shop.payment(payment)).refundedAmount).toBe(123);
  expect((await sam.get("/audit")).body.data.filter(({ action }) => action === "refunded")).toMatchObject([
    { actor: "sam", paymentId: payment.id, evidence: { amount: 100 } },
    { actor: "kim", evidence: { amount: 20 } },
  ]);
});

test("an operator cannot refund an amount that the PSP cannot express", async ({ cuadre }) => {
  const { id } = await cuadre.captured({ currency: "KWD" });

  expect((await cuadre.ops.post(`/payments/${id}/refunds`, { amount: 15 })).body).toMatchObject({
    status: 400,
    field: "amount",
  });
});

test("the charts count each outcome once, in whatever steps, and no replay", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  await cuadre.adyenShop.pay({ amount: 500, currency: "JPY" });
  await shop.pay({ source: "tok_chargeDeclined", amount: 700 });
  await cuadre.relayAll();
  await cuadre.sql("SELECT roll_up_activity(1)");
  await totals(cuadre);
  await cuadre.captured({ amount: 11 });
  await cuadre.ops.post(`/payments/${payment.id}/replay`);
  await shop.refund(payment, { amount: 250 });
  await cuadre.settle();
  await cuadre.relayAll();
  await totals(cuadre);
  // So that the test may run across the end of an hour.
  await cuadre.sql(`WITH spread AS (DELETE FROM activity RETURNING *) INSERT INTO activity
                    SELECT now() - interval '2 hours', sum(events), sum(amount), currency, outcome FROM spread GROUP BY 4, 5`);

  for (const period of ["day", "week", "month"]) {
    expect(await totals(cuadre, period)).toEqual([
      { outcome: "captured", currency: "EUR", count: 2, amount: 100_011 },
      { outcome: "captured", currency: "JPY", count: 1, amount: 500 },
      { outcome: "failed", currency: "EUR", count: 1, amount: 700 },
      { outcome: "refunded", currency: "EUR", count: 1, amount: 250 },
    ]);
  }
});

test("the charts' days begin at midnight in the books' zone", async ({ cuadre, cuadre: { ops } }) => {
  await ops.put("/books", { timeZone: "Asia/Kathmandu" });
  const { startsAt } = (await ops.get("/activity")).body.buckets[3];
  await cuadre.sql(
    `INSERT INTO activity VALUES ($1::timestamptz - interval '15 minutes', 1, 1, 'EUR', 'captured'), ($1, 2, 2, 'EUR', 'captured')`,
    [startsAt],
  );

  const { buckets } = (await ops.get("/activity")).body;
  expect([startsAt.slice(11, 16), buckets.length]).toEqual(["18:15", 7]);
  expect(buckets.flatMap(({ totals }) => totals.map(({ count }) => count))).toEqual([1, 2]);
});

test("health tells what is stuck", async ({ cuadre, shop, cuadre: { ops } }) => {
  expect((await ops.get("/health")).body).toMatchObject({ oldestUnknownPayment: null, oldestUnsentEventMs: 0 });
  await cuadre.captured();
  const oldest = await cuadre.unknown();
  await cuadre.passTime("1 hour");
  for (let order = 0; order < 10; order++) {
    cuadre.psp.on(CHARGE, fault.status(500));
    await shop.pay({ orderId: `down-${order}` });
  }
  await cuadre.sql(`INSERT INTO breaks (psp_account, subject, reason, status, created_at)
                    SELECT 'stripe', hours, 'FILE_MISSING', 'OPEN', now() - hours * interval '1 hour'
                      FROM unnest(ARRAY[1, 25, 26, 27, 900]) hours`);
  await ops.post(`/breaks/${(await cuadre.breaks())[1].id}/resolve`, { reason: "Known" });

  const { body: health } = await ops.get("/health");
  expect(health.oldestUnknownPayment.id).toBe(oldest.id);
  expect(Math.min(health.oldestUnknownPayment.ageMs, health.oldestUnsentEventMs)).toBeGreaterThan(3_600_000);
  expect(health.breakers).toEqual([
    { pspAccount: "adyen", isOpen: false },
    { pspAccount: "stripe", isOpen: true },
  ]);
  expect(health.breaksByAge.map(({ count }) => count)).toEqual([1, 2, 0, 0, 1]);
  expect((await cuadre.sql("SELECT health_json(1)"))[0].health_json.breaksByAge[1]).toMatchObject({
    count: 1,
    hasMore: true,
  });
});

test("only the console's own files are served, and only its origin may upload", async ({ cuadre }) => {
  const { apiUrl } = cuadre.settings;
  const page = await fetch(`${apiUrl}/console`);
  const cached = await fetch(`${apiUrl}/console`, { headers: { "if-none-match": page.headers.get("etag") } });
  const outside = await fetch(`${apiUrl}/console/..%2Fsecrets.json`);
  expect([page.status, cached.status, outside.status]).toEqual([200, 304, 404]);

  const { uploadUrl } = (await cuadre.ops.post("/uploads", { pspAccount: "stripe", fileName: "a.csv" })).body;
  const ask = async (origin) => (await fetch(uploadUrl, { method: "OPTIONS", headers: { origin } })).status;
  expect([await ask(apiUrl), await ask("https://elsewhere.example")]).toEqual([200, 403]);
});

test("payments are listed by status, account, merchant and time, in pages", async ({
  cuadre,
  shop,
  cuadre: { ops },
}) => {
  await shop.pay({ orderId: "a" });
  await cuadre.unknown({ orderId: "b" });
  const { body: third } = await cuadre.adyenShop.pay({ orderId: "c" });
  await cuadre.otherShop.pay({ orderId: "d", source: "tok_chargeDeclined" });
  await cuadre.unknown({ orderId: "e" });
  async function orders(query, cursor = "") {
    const { data, nextCursor } = (await ops.get(`/payments?limit=2&${query}${cursor}`)).body;
    return (
      data.map(({ orderId }) => orderId).join("") + (nextCursor ? await orders(query, `&cursor=${nextCursor}`) : "")
    );
  }

  const expected = {
    "": "edcba",
    "status=UNKNOWN": "eb",
    "status=CAPTURED&pspAccount=stripe": "a",
    "pspAccount=stripe": "edba",
    "merchantId=shop-1": "eba",
    "merchantId=shop-2&status=UNKNOWN": "",
    [`from=${third.createdAt}`]: "edc",
    [`to=${third.createdAt}`]: "ba",
    "q=b&status=CAPTURED": "",
  };
  for (const [query, found] of Object.entries(expected)) expect(await orders(query), query).toBe(found);
});

test("an ordinary payment notes no call, and one that is tried again and again notes each kind of answer once", async ({
  cuadre,
  shop,
}) => {
  await shop.refund(await cuadre.captured());
  await cuadre.settle();
  expect(await cuadre.count("psp_calls")).toBe(0);

  cuadre.psp.on(CHARGE, ...Array(3).fill(fault.status(500)));
  const { body: payment } = await shop.pay();
  for (const _ of [1, 2, 3]) await cuadre.recoverAfter();
  cuadre.dieBefore("finish_payment_request");
  await shop.pay({ orderId: "killed" });
  await cuadre.recoverAfter();
  const callsOf = async ({ id }) =>
    (await cuadre.ops.get(`/payments/${id}`)).body.timeline
      .filter(({ kind }) => kind === "pspCall")
      .map(({ call, isRetry, result, httpStatus, times }) => [call, isRetry, result, httpStatus, times]);

  expect(await callsOf(payment)).toEqual([
    ["charge", false, "unknown", 500, 1],
    ["lookup", true, "not_found", null, 3],
    ["charge", true, "unknown", 500, 2],
    ["charge", true, "succeeded", null, 1],
  ]);
  expect((await callsOf((await shop.get("/payments?orderId=killed")).body.data[0]))[0]).toEqual([
    "charge",
    false,
    "interrupted",
    null,
    1,
  ]);
});

test("an inquiry is no chargeback in the charts, and counts once when it becomes one", async ({ cuadre }) => {
  const [asked, escalated] = [await cuadre.captured(), await cuadre.captured()];
  await cuadre.hearOf(asked, "dispute", { amount: 1, status: "warning_needs_response" });
  await cuadre.hearOf(escalated, "dispute", { amount: 700, status: "warning_needs_response" });
  for (const status of ["needs_response", "lost"]) await cuadre.hearOf(escalated, "move-dispute", { status });
  await cuadre.relayAll();

  expect((await totals(cuadre)).filter(({ outcome }) => outcome === "disputed")).toMatchObject([
    { count: 1, amount: 700 },
  ]);
});
