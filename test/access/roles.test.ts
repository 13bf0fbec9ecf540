import { expect } from "vitest";
import { test } from "../support/cuadre.ts";

const REWRITING_HISTORY = [
  "UPDATE ledger_transfers SET amount = 1",
  "DELETE FROM ledger_transfers",
  "TRUNCATE ledger_transfers",
  "UPDATE outbox SET body = '{}'",
  "DELETE FROM audit_log",
  "UPDATE audit_log SET actor = 'other'",
  "UPDATE ledger_checkpoints SET balance = 1",
  "DELETE FROM payments",
  "DELETE FROM schema_migrations",
  "CREATE TABLE mine ()",
];
const BACK_OFFICE = [
  "INSERT INTO api_keys (key_hash, operator, role) VALUES ('x', 'me', 'admin')",
  "SELECT release.add_merchant_key(NULL, 'shop-1', 'x', 'x', NULL)",
  "UPDATE api_keys SET expires_at = NULL",
  "UPDATE merchants SET requests_per_second = 1",
  "UPDATE psp_accounts SET is_shared = true",
  "SELECT amount FROM settlement_lines",
  "UPDATE settlement_files SET tries = 0",
  "UPDATE breaks SET assignee = 'me'",
  "INSERT INTO audit_log (actor, action, evidence) VALUES ('admin', 'noted', '{}')",
];
const MARKING_SENT = ["UPDATE outbox SET feed_position = 1", "UPDATE relay_lease SET holder = NULL"];
const MOVING_MONEY = [
  "SELECT FROM payments",
  "SELECT FROM settlement_lines",
  "SELECT release.post_transfer('slip', 'a', 'b', 1, 'EUR')",
];

test("each role is refused the jobs of the others, and none can rewrite history", async ({ cuadre }) => {
  const forbidden = {
    api: [...BACK_OFFICE, ...MARKING_SENT],
    relay: [...BACK_OFFICE, ...MOVING_MONEY],
    monitor: [...BACK_OFFICE, ...MOVING_MONEY, ...MARKING_SENT, "SELECT FROM outbox"],
    operator: MARKING_SENT,
  };
  for (const [name, statements] of Object.entries(forbidden)) {
    for (const statement of [...statements, ...REWRITING_HISTORY]) {
      const attempt = cuadre.lambdas.runtimes[name].db.query(statement);
      await expect(attempt, `${name}: ${statement}`).rejects.toThrow("permission denied");
    }
  }
});

test("the payments' role ends only the breaks of its own transitions, and only by evidence", async ({ cuadre }) => {
  await cuadre.sql(`
    INSERT INTO breaks (psp_account, status, subject, reason, kind, line_id) VALUES
      ('stripe', 'OPEN', 'doubt', 'UNRESOLVED_OUTCOME', 'CHARGE', NULL), ('stripe', 'OPEN', 'line', 'AMOUNT_MISMATCH', 'CHARGE', 1),
      ('stripe', 'OPEN', 'order', 'AMOUNT_MISMATCH', 'ORDER', NULL), ('stripe', 'OPEN', 'day', 'FILE_MISSING', NULL, NULL)`);
  const { db } = cuadre.lambdas.runtimes.api;
  const resolve = (subject, resolution) =>
    db.query("UPDATE breaks SET status = 'RESOLVED', resolved_at = now(), resolution = $2 WHERE subject = $1", [
      subject,
      resolution,
    ]);

  for (const subject of ["line", "order", "day"]) await expect(resolve(subject, "EVIDENCE")).rejects.toThrow("denied");
  for (const how of ["ACCEPTED", "WRITTEN_OFF"]) await expect(resolve("doubt", how)).rejects.toThrow("denied");
  await expect(db.query("UPDATE breaks SET line_id = NULL")).rejects.toThrow("denied");
  await resolve("doubt", "EVIDENCE");
  expect(await cuadre.sql("SELECT subject FROM breaks WHERE status = 'RESOLVED'")).toEqual([{ subject: "doubt" }]);
});

test("payments go on after a password is rotated, and the migrator does not put the old one back", async ({
  cuadre,
  shop,
}) => {
  const { login } = cuadre;
  await cuadre.captured();
  await cuadre.sql(`ALTER ROLE ${login} PASSWORD 'rotated'`);
  cuadre.aws.secrets.set(login, { username: login, password: "rotated" });
  await cuadre.lambdas.invoke("migrate", {});
  // A failed statement discards its connection, so the next request must log in.
  await cuadre.lambdas.runtimes.api.db.query("SELECT 1 / 0").catch(() => {});
  await expect.poll(() => cuadre.count(`pg_stat_activity WHERE usename = '${login}'`)).toBe(0);

  expect((await shop.pay()).status).toBe(201);
  expect((await (await cuadre.anotherInstance()).shop.pay({ orderId: "next" })).status).toBe(201);
});

test("running the migrator replaces the admin's key with the one in its secret", async ({ cuadre }) => {
  const key = "a-new-key-that-is-at-least-32-characters-long";
  cuadre.aws.secrets.set("operator", { ...cuadre.aws.secrets.get("operator"), key });
  await cuadre.lambdas.invoke("migrate", {});

  expect((await cuadre.ops.get("/operators")).status).toBe(401);
  expect((await cuadre.ops.request("GET", "/operators", undefined, { authorization: `Bearer ${key}` })).status).toBe(
    200,
  );
});
