import pg from "pg";
import { createTables } from "../../examples/order-service/database.ts";
import { createOrderService } from "../../examples/order-service/service.ts";

class Interrupted extends Error {}

/** The example order service, as the first merchant's. It can lose an event, and die around any of its commits. */
export class Shop {
  #orderIds = [];
  #inbox = [];

  static async open(cleanup, world) {
    await world.owner.query("CREATE SCHEMA shop");
    const options = "-c search_path=shop,public,pg_catalog";
    const pool = new pg.Pool({ connectionString: world.settings.databaseUrl, options, max: 1 });
    pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    cleanup.add(() => pool.end());
    await createTables(pool);
    return new Shop(world, pool);
  }

  constructor(world, pool) {
    this.world = world;
    const [{ id: merchantId, apiKey }] = world.settings.merchants;
    const db = { query: (...args) => pool.query(...args), connect: async () => this.#mortal(await pool.connect()) };
    this.merchantId = merchantId;
    this.service = createOrderService({ db, merchantId, apiKey, apiUrl: "", fetch: (...args) => this.#fetch(...args) });
  }

  async place({ orderId: id, amount, currency }) {
    this.#orderIds.push(id);
    while (!(await this.#survives(() => this.service.place({ id, amount, currency }))));
  }

  async cancel() {
    const id = this.world.chance.recent(this.#orderIds);
    this.world.chance.note(`the shop cancels ${id}`);
    if (id) await this.#survives(() => this.service.cancel(id));
  }

  receive(event) {
    if (event.merchantId !== this.merchantId) return;
    if (!this.world.chance.strikes("event lost on its way to the order service", event.payment.orderId))
      this.#inbox.push(event);
  }

  async work() {
    this.world.chance.note("the shop works");
    for (const event of this.#inbox.splice(0)) {
      if (!(await this.#survives(() => this.service.handle(event)))) this.#inbox.push(event);
    }
    await this.#survives(() => this.service.requestRefunds());
    await this.#survives(async () => {
      while (await this.service.report());
    });
  }

  /** Each order, with how often each side effect has happened. */
  orders() {
    const times = (table) => `(SELECT count(*) FROM shop.${table} WHERE order_id = o.id)`;
    return this.world.owner.query(
      `SELECT id, status, ARRAY[${["shipments", "emails", "point_grants"].map(times)}]::int[] AS effects FROM shop.orders o`,
    );
  }

  async #survives(work) {
    try {
      await work();
      return true;
    } catch (error) {
      if (error instanceof Interrupted) return false;
      throw error;
    }
  }

  #mortal(client) {
    const mayDie = (text) => {
      if (text === "COMMIT" && this.world.chance.strikes("order service crashed")) throw new Interrupted();
    };
    return {
      release: (isBroken) => client.release(isBroken),
      async query(text, values) {
        mayDie(text);
        const result = await client.query(text, values);
        mayDie(text);
        return result;
      },
    };
  }

  /** A call that crashed or is paused never answers. */
  async #fetch(url, request) {
    let answer;
    await this.world.request({ url, ...request }, (given) => {
      answer = given;
    });
    if (!answer || answer.status >= 500 || answer.body.code === "request_in_progress") throw new Interrupted();
    return Response.json(answer.body, { status: answer.status });
  }
}
