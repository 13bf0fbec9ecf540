import { GUARD_TABLES } from "../../sdk/index.ts";

export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

/** As much of a `pg` pool as the service uses. */
export interface Database extends Queryable {
  connect(): Promise<Queryable & { release(isBroken?: boolean): void }>;
}

const TABLES = `
  CREATE TABLE orders (
    id             text PRIMARY KEY CONSTRAINT id_fits_a_path CHECK (id ~ '^[A-Za-z0-9_-]{1,64}$'),
    amount         bigint NOT NULL CONSTRAINT amount_is_positive CHECK (amount > 0),
    currency       text NOT NULL,
    status         text NOT NULL DEFAULT 'created',
    updated_at     timestamptz(3) NOT NULL DEFAULT now(),
    is_reported    boolean NOT NULL DEFAULT false,
    report_refusal text
  );
  CREATE INDEX unreported_orders ON orders (updated_at) WHERE NOT is_reported;
  CREATE INDEX cancelled_orders ON orders (id) WHERE status = 'cancelled';

  -- Each payment as its latest event carried it. An event can come before its order, so there is no foreign key.
  CREATE TABLE payments (
    id                       uuid PRIMARY KEY,
    order_id                 text NOT NULL,
    sequence                 int NOT NULL,
    state                    jsonb NOT NULL,
    refund_asked_at_sequence int NOT NULL DEFAULT 0
  );
  CREATE INDEX payments_by_order ON payments (order_id);

  -- Work for the warehouse, the mailer and the loyalty scheme. Only the kit's guard keeps a second row out.
  CREATE TABLE shipments (order_id text NOT NULL REFERENCES orders);
  CREATE TABLE emails (order_id text NOT NULL REFERENCES orders, template text NOT NULL);
  CREATE TABLE point_grants (order_id text NOT NULL REFERENCES orders, points int NOT NULL);
  CREATE INDEX shipments_by_order ON shipments (order_id);`;

/** Several instances may start at once. Only the first makes the tables, since that would block the others' writes. */
export function createTables(db: Database): Promise<void> {
  return inTransaction(db, async (transaction) => {
    await transaction.query("SELECT pg_advisory_xact_lock(hashtext('order-service'))");
    const existing = await select(
      transaction,
      "SELECT FROM pg_tables WHERE tablename = 'orders' AND schemaname = current_schema",
    );
    if (existing.length === 0) await transaction.query(GUARD_TABLES + TABLES);
  });
}

export async function select<Row>(db: Queryable, text: string, values?: unknown[]): Promise<Row[]> {
  return (await db.query(text, values)).rows as Row[];
}

export async function inTransaction<Result>(
  db: Database,
  work: (transaction: Queryable) => Promise<Result>,
): Promise<Result> {
  const client = await db.connect();
  try {
    await client.query("BEGIN");
    const result = await work(client);
    await client.query("COMMIT");
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, whatever state it is in.
    client.release(true);
    throw error;
  }
}
