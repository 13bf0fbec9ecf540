import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { merchantRoutes } from "../../functions/contract/merchant-api/index.ts";
import { operatorRoutes } from "../../functions/contract/operator-api/index.ts";
import { paymentStatuses, refundStatuses } from "../../functions/contract/vocabulary.ts";
import { column, oneRow, scalar } from "../../functions/platform/database.ts";
import { toEvent } from "../../infra/local/gateway.ts";
import { startLambdas } from "../../infra/local/lambdas.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { deliverNext } from "../../infra/local/triggers.ts";
import { awaitStripesFile, history } from "./history.ts";
import { paymentsIn, writeSettlementFile } from "./settlement-file.ts";

// What the server has counted, so the queries inside functions count too, and so does a walk along a whole index.
const ROWS_READ = `
  SELECT (sum(seq_tup_read) + sum((SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)))::bigint
    FROM pg_stat_user_tables t WHERE pg_relation_size(relid) > 1e6`;

/** Every GET of the route tables but those of one action, close, payout, method or endpoint, each filter at a value that few rows have, and each kind of write. */
function requestsAbout({ id, order_id, psp_reference, refund_id, ...others }) {
  const ids = { ...others, refunds: refund_id, merchants: "merchant-0" };
  const today = new Date().toISOString().slice(0, 10);
  const plain = Object.values({ ...merchantRoutes, ...operatorRoutes })
    .filter(({ method }) => method === "GET")
    .map(({ path }) => path.replace(/(\w+)\/\{id\}/, (_, resource) => `${resource}/${ids[resource] ?? id}`))
    .filter((path) => !/\/(break-actions|closes|payouts|payment-methods|webhook-endpoints)\//.test(path))
    .map((path) => path.replace("{month}", "2000-01").replace(/ops\/payments\/.*\/refunds$/, "$&?idempotencyKey=none"))
    .map((path) =>
      path.replace(/payment-methods$/, "$&?customerId=none").replace(/ops\/webhook-endpoints$/, "$&?merchantId=none"),
    )
    .map((path) => path.replace(/risk-rules\/payments$/, "$&?rule=none"))
    .map((path) => (path.endsWith("/journal") ? `${path}?from=2000-01-01&to=2000-01-31` : path));
  const filtered = [
    ...paymentStatuses.map((status) => `/v1/payments?status=${status}`),
    ...refundStatuses.map((status) => `/v1/refunds?status=${status}`),
    ...[`orderId=${order_id}`, `cursor=${id}`, `to=${today}T00:00:00Z`].map((query) => `/v1/payments?${query}`),
    ...[order_id, psp_reference, id, "nothing"].map((text) => `/v1/ops/payments?q=${text}`),
    `/v1/refunds?paymentId=${id}`,
    "/v1/events?cursor=1000000",
    "/v1/events?cursor=now",
    "/v1/disputes?status=AWAITS_RESPONSE",
    "/v1/ops/unsettled?pspAccount=adyen",
    "/v1/ops/breaks?status=UNRESOLVED&assignee=nobody",
    "/v1/ops/activity?period=month",
  ];
  const order = { orderId: "another", amount: 100, currency: "EUR" };
  return [
    ...[...plain, ...filtered].map((url) => ["GET", url]),
    ["POST", "/v1/payments", { ...order, source: "tok_visa" }],
    ["POST", `/v1/payments/${id}/refunds`, { amount: 1 }],
    ["PUT", "/v1/orders/another", { amount: 100, currency: "EUR", status: "paid", updatedAt: new Date() }],
    ["POST", `/v1/ops/payments/${id}/replay`, {}],
  ];
}

// So that each step of recovery and of the run has a little to do, beside large tables of finished work.
const AFTER = paymentsIn(1_000_000);
const SOME_WORK = `
  UPDATE breaks SET status = 'RESOLVED', resolution = 'ACCEPTED', resolved_at = now() WHERE random() > 0.05;
  INSERT INTO breaks (psp_account, subject, reason, status) VALUES ('adyen', '2000-01-01', 'FILE_MISSING', 'OPEN');
  INSERT INTO checks (completed_at) VALUES (now());
  UPDATE reconciliation_runs SET last_event_id = (SELECT max(id) - 1000 FROM outbox);
  INSERT INTO awaited_records SELECT id, at - interval '30 days', false, account FROM ${history(AFTER + 2_100)} WHERE n > ${AFTER};
  INSERT INTO orders (amount, updated_at, status, needs_review, merchant_id, order_id, currency)
  SELECT amount, at, 'paid', n % 1000 = 0, merchant_id, order_id, 'EUR' FROM ${history(300_000)};
  INSERT INTO webhook_inbox (psp_account, event_id, notice, result, payment_id, due_at)
  SELECT account, key, jsonb_build_object('kind', 'CHARGE', 'ourId', id, 'outcome', '{"kind": "pending"}'::jsonb),
         'already_recorded', id, CASE WHEN n <= 10 THEN now() END FROM ${history(300_000)};
  UPDATE idempotency_keys SET created_at = created_at - interval '3 days'
   WHERE created_at < (SELECT began_at + interval '10 seconds' FROM history_start)`;

/** The most rows of large tables that one request or scheduled job reads. */
export async function rowsRead({ cleanup, fullRig }) {
  const rig = await fullRig();
  const { owner, environment, merchants, settings, aws } = rig;
  await awaitStripesFile(rig);
  await rig.lambdas.invoke("reconcile", {});
  await owner.query(SOME_WORK);
  await owner.query("VACUUM ANALYZE orders, webhook_inbox, breaks");
  const file = join(await scratchDirectory(cleanup), "next.csv");
  await writeSettlementFile(owner, file, 2_000, AFTER);
  await aws.bucket.put("adyen/next.csv", createReadStream(file));
  await deliverNext(rig.lambdas, aws.queues, "settlement-files");

  const sample = await oneRow(
    owner,
    `SELECT p.id, order_id, p.psp_reference, r.id AS refund_id, (SELECT id FROM breaks LIMIT 1) AS breaks,
            (SELECT id FROM reconciliation_runs LIMIT 1) AS reconciliations, (SELECT id FROM checks LIMIT 1) AS checks,
            (SELECT id FROM settlement_files LIMIT 1) AS files
       FROM refunds r JOIN payments p ON p.id = payment_id WHERE r.merchant_id = 'merchant-0' LIMIT 1`,
  );

  // A connection reports its counts when it ends, and no other may report meanwhile.
  async function endConnections() {
    await column(
      owner,
      "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
    );
  }
  const lambdas = startLambdas({ ...environment, DATABASE_POOL_SIZE: "1" });
  cleanup.add(lambdas.stop);
  async function totalRead() {
    for (const { db } of [lambdas.runtimes.api, lambdas.runtimes.operator, lambdas.runtimes.monitor])
      await db.query("SELECT pg_stat_force_next_flush()");
    return scalar(owner, ROWS_READ);
  }

  const jobs = requestsAbout(sample).map(([method, url, body]) => {
    const key = url.startsWith("/v1/ops") ? settings.operatorKey : merchants[0].apiKey;
    const headersDistinct = { authorization: [`Bearer ${key}`], "idempotency-key": [randomUUID()] };
    const { target, event } = toEvent({ method, url, headersDistinct }, Buffer.from(JSON.stringify(body) ?? ""));
    return [`${method} ${url}`, target, event];
  });
  jobs.push(
    ["recovery", "recovery", {}],
    ["the monitor", "monitor", {}],
    ["the daily run", "reconcile", { daily: true }],
  );

  await endConnections();
  await owner.query("SELECT pg_stat_force_next_flush()");
  let most = { mostRowsRead: 0 };
  for (const [name, target, event] of jobs) {
    const before = await totalRead();
    const answer = await lambdas.invoke(target, event);
    if (answer?.statusCode >= 300) throw new Error(`${name} got ${answer.body}`);
    const rows = (await totalRead()) - before;
    if (rows > most.mostRowsRead) most = { mostRowsRead: rows, mostRowsReadBy: name };
  }
  return most;
}
