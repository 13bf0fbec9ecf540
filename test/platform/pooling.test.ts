import { readdirSync, readFileSync } from "node:fs";
import pg from "pg";
import { expect, onTestFinished, vi } from "vitest";
import { startGateway } from "../../infra/local/gateway.ts";
import { deliverNext } from "../../infra/local/triggers.ts";
import { test } from "../support/cuadre.ts";
import { startPgbouncer } from "../support/pgbouncer.ts";

const PINS =
  /(^|;)\s*(SET|RESET|PREPARE|EXECUTE|DEALLOCATE|DISCARD|DECLARE|LISTEN|LOAD)\b|\b(set_config|nextval|setval|pg_(try_)?advisory_lock\w*)\(|\bTEMP(ORARY)?\b/i;
const SESSION_STATE =
  /\bset_config\((?!.*, true\)$)|\b(pg_(try_)?advisory_lock\w*|currval|lastval)\(|\b(TEMP|TEMPORARY|LISTEN|PREPARE|WITH HOLD)\b|(;|\bBEGIN|\bTHEN)\s*SET (?!LOCAL)/im;

test("the payment path works through a pooler in transaction mode, and sends nothing that pins RDS Proxy", async ({
  cuadre,
}) => {
  const logins = Object.values(JSON.parse(cuadre.environment.LOGIN_SECRETS)).map((id) => cuadre.aws.secrets.get(id));
  const DATABASE_URL = await startPgbouncer(cuadre.cleanup, cuadre.environment.DATABASE_URL, logins);
  const { lambdas, shop } = await cuadre.anotherInstance({ DATABASE_URL });
  const gateway = await startGateway(0, lambdas.invoke);
  cuadre.cleanup.add(gateway.close);
  const queries = vi.spyOn(pg.Client.prototype, "query");
  onTestFinished(() => queries.mockRestore());

  const paid = await Promise.all(
    Array.from({ length: 20 }, (_, n) => shop.pay({ orderId: `O${n % 10}` }, `k${n % 10}`)),
  );
  const { body: payment } = await shop.pay({ orderId: "O0" }, "k0");
  const holds = await Promise.all(["A", "B"].map((orderId) => shop.pay({ orderId, capture: false })));
  await shop.capture(holds[0].body);
  await shop.cancel(holds[1].body);
  const { body: lost } = await shop.pay({ orderId: "lost", source: "tok_sim_errorCharged" });
  await cuadre.passTime("1 minute");
  await lambdas.invoke("recovery", {});
  await shop.refund(payment);
  await shop.reportOrder(payment, "paid");
  await lambdas.invoke("relay", {}, 0);
  await deliverNext(lambdas, cuadre.aws.queues, "refunds");
  const { url, headers, body } = await cuadre.surprise(lost, "dispute");
  await fetch(gateway.url + url, { method: "POST", headers, body });
  await lambdas.invoke("monitor", {});

  expect(paid.filter(({ status }) => status >= 500)).toEqual([]);
  expect((await cuadre.books()).charges).toHaveLength(12);
  expect(await shop.eventTypes(payment)).toEqual(["PaymentCaptured", "RefundRequested", "RefundSucceeded"]);
  expect(await shop.payment(holds[1].body)).toMatchObject({ status: "CANCELLED" });
  expect(await shop.payment(lost)).toMatchObject({ status: "CAPTURED", disputedAmount: lost.amount });

  const { port } = new URL(DATABASE_URL);
  const isPooled = (connection) => connection.port === Number(port);
  const pooled = queries.mock.calls.filter((_, call) => isPooled(queries.mock.contexts[call]));
  // Only an object can name its statement.
  const pins = (query) => typeof query !== "string" || PINS.test(query) || Buffer.byteLength(query) > 16_000;
  expect(pooled.length).toBeGreaterThan(40);
  expect(pooled.map(([query]) => query).filter(pins)).toEqual([]);
  const sentAtStart = queries.mock.contexts
    .filter(isPooled)
    .flatMap((connection) => Object.keys(connection.getStartupConf()));
  expect(new Set(sentAtStart)).toEqual(new Set(["user", "database"]));
  expect(await lambdas.runtimes.api.db.query("SHOW statement_timeout")).toEqual([{ statement_timeout: "5s" }]);
});

test("no SQL function leaves state in its session, which a proxy could not see", () => {
  const leavesState = (name) => SESSION_STATE.test(readFileSync(`functions/${name}`, "utf8").replace(/--.*/g, ""));

  expect(
    readdirSync("functions", { recursive: true })
      .filter((name) => name.endsWith(".sql"))
      .filter(leavesState),
  ).toEqual([]);
});
