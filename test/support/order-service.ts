import { randomUUID } from "node:crypto";
import pg from "pg";
import { inject, vi } from "vitest";
import { consume } from "../../examples/order-service/consumer.ts";
import { createTables } from "../../examples/order-service/database.ts";
import { subscribe } from "../../examples/order-service/local/subscription.ts";
import { createOrderService } from "../../examples/order-service/service.ts";
import { scratchDatabase } from "../../infra/local/scratch.ts";
import { test as base } from "./cuadre.ts";
import { Wiretap } from "./wiretap.ts";

export const ORDER = { id: "ORD-1", amount: 100_000, currency: "EUR" };
export const ONE_OF_EACH = { shipments: 1, emails: 1, point_grants: 1 };
export const NOTHING = { shipments: 0, emails: 0, point_grants: 0 };

/** The example as the first shop's subscriber: a rule, a queue and a database of its own. */
export const test = base.extend({
  orders: async ({ cuadre }, use) => use(await Orders.start(cuadre)),
});

/** A pool on an empty database. */
export async function scratchPool(cleanup) {
  const db = new pg.Pool({ connectionString: await scratchDatabase(cleanup, inject("serverUrl")) });
  db.on("error", () => {});
  db.on("connect", (client) => client.on("error", () => {}));
  cleanup.add(() => db.end());
  return db;
}

export function untilBlocked(db, waiters) {
  const waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  return vi.waitUntil(async () => (await db.query(waiting)).rowCount >= waiters, { timeout: 10_000, interval: 10 });
}

class Orders {
  static async start(cuadre) {
    const { apiUrl, merchants, aws } = cuadre.settings;
    const [{ id: merchantId, apiKey }] = merchants;
    const db = await scratchPool(cuadre.cleanup);
    await createTables(db);

    const network = new Wiretap(cuadre.cleanup, async (_, forward) => ({
      ...(await forward()),
      headers: { "content-type": "application/json" },
    }));
    const service = createOrderService({ db, fetch, apiUrl: await network.start(apiUrl), apiKey, merchantId });
    return Object.assign(new Orders(), service, {
      cuadre,
      db,
      network,
      subscription: await subscribe(aws, merchantId),
    });
  }

  /** Places the order if need be, and returns its new payment. */
  async pay(changes) {
    await this.place(ORDER);
    const { paymentId } = await this.checkout(ORDER.id, {
      source: "tok_visa",
      idempotencyKey: randomUUID(),
      ...changes,
    });
    return { id: paymentId };
  }

  /** Has the relay publish, and the service consume, all that there is. */
  async hear(consumer = (messages) => consume(this, messages)) {
    await this.cuadre.relayAll();
    while (await this.subscription.deliver(consumer));
  }

  /** Takes the events out of the queue unheard, for the test to lose, repeat or shuffle. */
  async intercept() {
    const events = [];
    await this.hear(async (messages) => {
      events.push(...messages.map(({ body }) => JSON.parse(body).detail));
      return { batchItemFailures: [] };
    });
    return events;
  }

  async status(id = ORDER.id) {
    return (await this.find(id))?.status;
  }

  async effects() {
    const counts = Object.keys(NOTHING).map((table) => `(SELECT count(*)::int FROM ${table}) AS ${table}`);
    return (await this.db.query(`SELECT ${counts}`)).rows[0];
  }

  /** Starts each racer in turn, once the last one waits for the statement's lock, and then lets them all go. */
  async race(statement, racers, meanwhile = () => {}) {
    const holder = await this.db.connect();
    const running = [];
    try {
      await holder.query(`BEGIN; ${statement}`);
      for (const racer of racers) {
        running.push(racer());
        await untilBlocked(this.db, running.length);
      }
      await meanwhile();
    } finally {
      holder.release(true);
    }
    return Promise.all(running);
  }

  /** Runs `work`, and cuts its connection just as it writes to the table. */
  async dieAt(table, work) {
    const cut = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                  WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    const [error] = await this.race(`LOCK ${table} IN SHARE MODE`, [() => work().catch((error) => error)], () =>
      this.db.query(cut),
    );
    return error;
  }
}
