import { expect } from "vitest";
import { checkInvariants } from "../../functions/ledger/invariants.ts";
import { ACCOUNTS, test } from "../support/cuadre.ts";
import { plain } from "../support/files.ts";

test("the database itself refuses a refunded amount above the capture", async ({ cuadre }) => {
  await cuadre.captured();

  await expect(cuadre.sql("UPDATE payments SET refunded_amount = 100001")).rejects.toThrow(
    "refunds_stay_within_capture",
  );
});

test("each invariant notices its own violation", async ({ cuadre, shop }) => {
  await shop.refund(await cuadre.captured());
  await cuadre.sendRefunds();
  await cuadre.unknown();
  await cuadre.hearOf(await cuadre.captured(), "dispute");
  for (const account of ACCOUNTS) await cuadre.upload(plain("x,CHARGE,1,EUR,2026-05-04,,"), `${account}/a.csv`);
  cuadre.isCorruptedOnPurpose = true;

  const corruptions = {
    "at most one live payment": "DROP INDEX one_live_payment_per_order; UPDATE payments SET order_id = 'same'",
    "sum of the live refunds": "UPDATE payments SET refunded_amount = 0",
    "each capture": "DELETE FROM ledger_transfers WHERE cause LIKE 'charge:%'",
    "each dispute": "DELETE FROM ledger_transfers WHERE cause LIKE 'dispute:%'",
    "each refund": "DELETE FROM ledger_transfers",
    "no gap": "DELETE FROM outbox WHERE type = 'RefundRequested'",
    "each outcome has its event": "DELETE FROM outbox",
    forgotten: "UPDATE payments SET due_at = NULL",
    token: "UPDATE payments SET psp_request = '{}'",
    checkpoint: "INSERT INTO ledger_checkpoints VALUES (now(), 1, 'bank', 'EUR')",
    fees: "SELECT post_transfer('slip', 'fees:stripe', 'psp:stripe', 1, 'EUR')",
    "only what its statements":
      "SELECT post_transfer('gift', 'bank:main', 'in_transit:stripe', 1, 'EUR', p_moved_on => current_date)",
    "all its rows": "UPDATE settlement_files SET row_count = 2",
    "two accounts": "UPDATE settlement_files SET sha256 = 'same', format = 'stripe'",
  };
  const broken = async () =>
    (await checkInvariants(cuadre.owner))
      .filter(({ violations }) => violations.length)
      .map(({ invariant }) => invariant);

  for (const [index, [name, corruption]] of Object.entries(corruptions).entries()) {
    expect(await broken()).toHaveLength(index);
    await cuadre.sql(corruption);
    expect(await broken()).toContainEqual(expect.stringContaining(name));
  }
  expect(await checkInvariants(cuadre.owner)).toHaveLength(Object.keys(corruptions).length);
});

test("a payment reads no more rows for those before it, even on a plan that was made for an empty table", async ({
  cuadre,
}) => {
  const { lambdas, shop } = await cuadre.anotherInstance({ DATABASE_POOL_SIZE: "1" });
  for (let order = 0; order < 60; order++) await shop.pay({ orderId: `O${order}` });
  await lambdas.runtimes.api.db.query("SELECT pg_stat_force_next_flush()");

  const [{ rows }] = await cuadre.sql(`
    SELECT (seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = t.relid))::int AS rows
      FROM pg_stat_user_tables t WHERE relname = 'payments'`);
  expect(rows).toSatisfy((read) => read >= 60 && read < 60 * 10);
});
