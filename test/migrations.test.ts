import { appendFileSync, cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "vitest";
import { migrate } from "../functions/platform/migrations.ts";
import { scratchDirectory } from "../infra/local/scratch.ts";
import { test } from "./support/cuadre.ts";

/** The SQL of a later release: one more migration, and a changed file of the functions that payments call. */
async function nextRelease(cuadre, migration) {
  const directory = await scratchDirectory(cuadre.cleanup);
  cpSync("sql", directory, { recursive: true });
  writeFileSync(join(directory, "migrations/999_next.sql"), migration);
  appendFileSync(join(directory, "functions/charges.sql"), "-- Changed.\n");
  return pathToFileURL(`${directory}/`);
}

const isApplied = (cuadre) => cuadre.count("schema_migrations WHERE name = 'migrations/999_next.sql'");

test("payments go on while a migration waits for a table, and while it is applied", async ({ cuadre, shop }) => {
  const release = await nextRelease(cuadre, "ALTER TABLE payments ADD note text; ALTER TABLE outbox ADD note text");
  const report = await cuadre.holding("SELECT FROM payments");
  let isMigrating = true;
  const migrating = migrate(cuadre.owner, release).finally(() => {
    isMigrating = false;
  });
  await report.untilBlocking(1);

  // It queues behind the migration, and would time out if that never gave way.
  const statuses = [(await shop.pay()).status];
  expect(await isApplied(cuadre)).toBe(0);

  await report.commit();
  async function keepPaying(payer) {
    while (isMigrating) statuses.push((await shop.pay({ orderId: `${payer}-${statuses.length}` })).status);
  }
  await Promise.all([migrating, keepPaying("a"), keepPaying("b"), keepPaying("c")]);
  statuses.push((await shop.pay({ orderId: "after" })).status);

  expect([await isApplied(cuadre), new Set(statuses)]).toEqual([1, new Set([201])]);
  expect((await cuadre.books()).charges).toHaveLength(statuses.length);
});

test("a migration that takes away a signature or a column is undone, unless it retires them by name", async ({
  cuadre,
}) => {
  const losses = {
    "DROP FUNCTION purge_stored_answers": "purge_stored_answers(integer) bigint",
    "ALTER TABLE refunds RENAME reason TO why": "refunds.reason text",
    "ALTER TABLE merchants ALTER requests_per_second TYPE bigint": "merchants.requests_per_second integer",
  };
  for (const [statement, lost] of Object.entries(losses)) {
    await expect(migrate(cuadre.owner, await nextRelease(cuadre, statement))).rejects.toThrow(`-- Retires: ${lost}`);
  }
  expect(await isApplied(cuadre)).toBe(0);

  const [[statement, lost]] = Object.entries(losses);
  await migrate(cuadre.owner, await nextRelease(cuadre, `-- Retires: ${lost}\n${statement}`));
  expect(await isApplied(cuadre)).toBe(1);
});

test("after a rollback, the older migrator accepts the newer schema", async ({ cuadre, shop }) => {
  await migrate(cuadre.owner, await nextRelease(cuadre, "ALTER TABLE payments ADD note text"));
  await cuadre.lambdas.invoke("migrate", {});

  expect([await isApplied(cuadre), (await shop.pay()).status]).toEqual([1, 201]);
});
