import pg from "pg";
import { vi } from "vitest";
import { seeingRelease } from "../release.ts";

/** Reads the database, moves its clocks, and forces races in it. */
export class DatabaseHarness {
  /** The login of the functions that take payments. */
  get login() {
    return JSON.parse(this.environment.LOGIN_SECRETS).payments;
  }

  sql(text, values) {
    return this.owner.query(text, values);
  }

  async count(table) {
    return (await this.sql(`SELECT count(*) FROM ${table}`))[0].count;
  }

  async balance(account, currency = "EUR") {
    const [{ balance }] = await this.sql(
      `SELECT coalesce(sum(amount * ((debit_account = $1)::int - (credit_account = $1)::int)), 0)::bigint AS balance
         FROM ledger_transfers WHERE currency = $2`,
      [account, currency],
    );
    return balance;
  }

  /** Moves every stored clock of the payment side back. */
  async passTime(interval) {
    const clocks = {
      payments: ["created_at", "first_attempt_at", "due_at", "pending_until"],
      tries: ["tried_at"],
      payment_methods: ["created_at", "due_at"],
      deliveries: ["created_at", "begun_at", "due_at"],
      webhook_endpoints: ["old_secret_until", "failing_since"],
      refunds: ["created_at", "first_attempt_at", "due_at"],
      idempotency_keys: ["created_at"],
      webhook_inbox: ["received_at", "due_at"],
      outbox: ["created_at", "retry_at"],
      relay_lease: ["expires_at"],
      settlement_files: ["due_at"],
      report_fetches: ["created_at", "due_at"],
    };
    for (const [table, columns] of Object.entries(clocks)) {
      await this.sql(`UPDATE ${table} SET ${columns.map((name) => `${name} = ${name} - $1::interval`).join(", ")}`, [
        interval,
      ]);
    }
  }

  /** The process dies just before its next call of this SQL function. */
  dieBefore(sqlFunction) {
    let isArmed = true;
    for (const db of new Set(Object.values(this.lambdas.runtimes).flatMap(({ db }) => db ?? []))) {
      const { query } = db;
      db.query = async (text, values) => {
        if (!isArmed || !text.includes(sqlFunction)) return query(text, values);
        isArmed = false;
        throw new Error("Killed");
      };
    }
  }

  /** Runs the statement in a transaction that stays open, to force an overlap. */
  async holding(statement, values) {
    const connection = new pg.Client(seeingRelease(this.settings.databaseUrl));
    await connection.connect();
    this.cleanup.add(() => connection.end());
    await connection.query("BEGIN");
    await connection.query(statement, values);

    const waiting = () =>
      this.count("pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'");
    const untilBlocking = (waiters) =>
      vi.waitUntil(async () => (await waiting()) >= waiters, { timeout: 4_000, interval: 10 });
    return {
      untilBlocking,
      commit: () => connection.query("COMMIT"),
      rollBack: () => connection.query("ROLLBACK"),
      releaseOnceBlocking: (waiters) => untilBlocking(waiters).finally(() => connection.query("ROLLBACK")),
    };
  }

  lockPayment({ id }) {
    return this.holding("SELECT FROM payments WHERE id = $1 FOR UPDATE", [id]);
  }
}
