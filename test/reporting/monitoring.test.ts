import { expect } from "vitest";
import { gauges } from "../../functions/contract/metrics.ts";
import { readGauges } from "../../functions/reporting/overview.ts";
import { localSecrets } from "../../infra/local/home.ts";
import { CHARGE, operationRoute, test } from "../support/cuadre.ts";
import { captureLog } from "../support/log-lines.ts";
import { REVIEW_ALL, setRules } from "../support/risk.ts";
import { fault } from "../support/wiretap.ts";

/** The gauges that count something, or have waited a day. */
async function raised(cuadre) {
  const values = await readGauges(cuadre.lambdas.runtimes.monitor.db);
  expect(Object.keys(values).sort()).toEqual(Object.keys(gauges).sort());
  return Object.keys(values).filter((name) => values[name] >= (gauges[name] === "Count" ? 1 : 86_400));
}

test("finished work, and a hold that waits for its merchant, raise no gauge", async ({ cuadre, shop }) => {
  await shop.refund(await cuadre.captured());
  await shop.pay({ capture: false });
  await cuadre.settle();
  await cuadre.upload(await cuadre.pspReport());
  await cuadre.lambdas.invoke("reconcile", { daily: true });
  await cuadre.passTime("2 days");
  await cuadre.recoverAfter();
  await cuadre.relayAll();

  expect(await raised(cuadre)).toEqual([]);
});

test("each way of getting stuck raises its own gauge", async ({ cuadre, shop }) => {
  const payment = await cuadre.captured();
  const { body: hold } = await shop.pay({ orderId: "hold", capture: false });
  const OLD = "now() - interval '2 days'";
  const sql = (text) => () => cuadre.sql(text);
  const aged = (table, column, cause) => async () => {
    await cause();
    await cuadre.sql(`UPDATE ${table} SET ${column} = ${OLD}`);
  };
  const breakOf = (reason, status) =>
    sql(`INSERT INTO breaks (psp_account, subject, reason, status) VALUES ('stripe', 'x', '${reason}', '${status}')`);
  cuadre.psp.on(operationRoute(hold, "capture"), fault.status(500));

  const causes = {
    UndecidedPaymentAge: aged("payments", "first_attempt_at", () => cuadre.unknown()),
    PendingOperationAge: aged("payments", "first_attempt_at", () => shop.capture(hold)),
    PendingRefundAge: aged("refunds", "created_at", () => shop.refund(payment)),
    RecoveryLag: sql(`UPDATE refunds SET due_at = ${OLD}`),
    UnsentEventAge: sql(`UPDATE outbox SET created_at = ${OLD}`),
    DispatchLag:
      sql(`WITH added AS (INSERT INTO webhook_endpoints (merchant_id, url, read_up_to) VALUES ('shop-2', '', 0) RETURNING id)
                      INSERT INTO deliveries (outbox_id, endpoint_id, event_id, due_at) SELECT 1, id, id, ${OLD} FROM added`),
    FailedDeliveries: sql(
      "INSERT INTO deliveries (outbox_id, endpoint_id, event_id, due_at, given_up_at) SELECT 2, id, id, NULL, now() FROM webhook_endpoints",
    ),
    DisputesDueSoon: () =>
      cuadre.hearOf(payment, "dispute", { status: "warning_needs_response", secondsToRespond: 3_600 }),
    async ReviewsDueSoon() {
      await setRules(cuadre, [REVIEW_ALL], "shop-2");
      await cuadre.otherShop.pay();
      await cuadre.sql("UPDATE payments SET created_at = now() - interval '73 hours' WHERE status = 'IN_REVIEW'");
    },
    WaitingWebhookAge: aged("webhook_inbox", "received_at", sql("SELECT store_webhook('stripe', 'evt', '{}')")),
    WaitingReportAge: aged("report_fetches", "created_at", sql("SELECT queue_report('stripe', 'run', 'a.csv')")),
    RejectedFiles: () => cuadre.upload("not a report"),
    LoadingFileAge: sql(`INSERT INTO settlement_files (psp_account, object_key, object_version, bytes, received_at)
                         VALUES ('stripe', 'stripe/b.csv', '1', 1, ${OLD})`),
    UnfinishedRunAge: aged("reconciliation_runs", "created_at", () => cuadre.ops.post("/reconciliations", {})),
    DailyRunAge: sql(`UPDATE schema_migrations SET applied_at = ${OLD}`),
    MissingFiles: breakOf("FILE_MISSING", "SUSPECTED"),
    OpenBreaks: breakOf("MISSING_INTERNAL", "OPEN"),
  };
  const expected = [];
  for (const [gauge, cause] of Object.entries(causes)) {
    await cause();
    expected.push(gauge);
    expect((await raised(cuadre)).sort()).toEqual(expected.toSorted());
  }
  expect(expected.sort()).toEqual(Object.keys(gauges).sort());
});

test("the gauges read a few pages, however much is finished and however much is stuck", async ({ cuadre }) => {
  cuadre.isCorruptedOnPurpose = true;
  const rows = "FROM generate_series(1, 20000) n, LATERAL (SELECT CASE WHEN n > 10000 THEN now() END AS due) d";
  await cuadre.sql(`
    INSERT INTO payments (id, amount, merchant_id, psp_account, order_id, part, currency, status, metadata, due_at)
    SELECT md5(n::text)::uuid, 1, 'm', 'a', n, '', 'EUR', CASE WHEN due IS NULL THEN 'FAILED' ELSE 'UNKNOWN' END, '{}', due ${rows};
    INSERT INTO refunds (id, payment_id, amount, merchant_id, origin, status, due_at)
    SELECT md5(n::text)::uuid, md5(n::text)::uuid, 1, 'm', 'PSP', CASE WHEN due IS NULL THEN 'FAILED' ELSE 'PENDING' END, due ${rows};
    INSERT INTO outbox (stream_id, destination, type, body, feed_position)
    SELECT md5(n::text)::uuid, 'events', 'Old', '{}', CASE WHEN due IS NULL THEN n END ${rows};
    INSERT INTO webhook_inbox (psp_account, event_id, notice, result, due_at)
    SELECT 'a', n, '{}', CASE WHEN due IS NULL THEN 'done' END, due ${rows};
    INSERT INTO breaks (psp_account, subject, reason, status) SELECT 'a', n, 'MISSING_AT_PSP', 'SUSPECTED' ${rows};
    ANALYZE`);
  const [explained] = await cuadre.sql("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM gauges");
  const { Plan } = explained["QUERY PLAN"][0];

  // The smallest of these tables has over 150.
  expect(Plan["Shared Hit Blocks"] + Plan["Shared Read Blocks"]).toBeLessThan(80);
});

test("overlapping requests each log their own ids, and no key, secret or token", async ({ cuadre }) => {
  const lines = captureLog();
  const { shop, lambdas } = await cuadre.anotherInstance({ LOG_LEVEL: "INFO" });
  const slow = cuadre.psp.hold(CHARGE);
  const paying = shop.pay({ orderId: "first" });
  await slow.arrived;
  cuadre.psp.on(CHARGE, fault.status(500));
  const { body: second } = await shop.pay({ orderId: "second" });
  slow.release();
  const { body: first } = await paying;
  const { body: refund } = await shop.refund(first);
  await shop.get("/payments/tok_visa?source=tok_visa");
  await lambdas.invoke("refund-worker", { Records: [{ body: JSON.stringify(refund) }] });

  const answers = lines.filter(({ message }) => message === "Request answered");
  expect(answers.map(({ route, status, paymentId, merchantId }) => [route, status, paymentId, merchantId])).toEqual([
    ["POST /v1/payments", 202, second.id, "shop-1"],
    ["POST /v1/payments", 201, first.id, "shop-1"],
    ["POST /v1/payments/{id}/refunds", 202, first.id, "shop-1"],
    ["GET /v1/payments/{id}", 400, undefined, "shop-1"],
  ]);
  expect(new Set(answers.map(({ requestId }) => requestId)).size).toBe(4);
  expect(lines.filter(({ level }) => level === "WARN")).toMatchObject([{ requestId: answers[0].requestId }]);
  expect(lines.at(-1)).toMatchObject({ function: "refund-worker", paymentId: first.id, refundId: refund.refundId });

  const { stripe, merchants } = localSecrets(cuadre.home);
  for (const secret of [
    "tok_visa",
    stripe.apiKey,
    merchants[0].apiKey,
    cuadre.aws.secrets.get(cuadre.login).password,
  ]) {
    expect(JSON.stringify(lines)).not.toContain(secret);
  }
});

test.extend({ environment: { LOG_LEVEL: "ERROR" } })(
  "an invocation that runs out of time logs that with its name, and its work is not cut short",
  async ({ cuadre }) => {
    const lines = captureLog();
    const lock = await cuadre.holding("LOCK ledger_checkpoints");
    const invocation = cuadre.lambdas.invoke("reconcile", { daily: true }, 150);

    await expect.poll(() => lines).toMatchObject([{ message: "The invocation is out of time", function: "reconcile" }]);
    await lock.rollBack();
    await invocation;
    expect(await cuadre.count("reconciliation_runs WHERE status = 'RUNNING'")).toBe(1);
  },
);
