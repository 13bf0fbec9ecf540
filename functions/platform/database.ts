import pg from "pg";
import { parseIntoClientConfig } from "pg-connection-string";
import { Problem } from "../contract/errors.ts";
import { RELEASE_SCHEMA } from "./release.ts";
import { beforeDeadline } from "./time.ts";

export interface Queryable {
  /** In `text`, `release.` names the schema of this release's functions and views. */
  query<Row>(text: string, values?: unknown[], timeoutMs?: number): Promise<Row[]>;
}

export interface Transaction extends Queryable {
  client: pg.ClientBase;
}

export interface Database extends Queryable {
  /** For batch work only: it lifts the role's statement timeout. A request makes single calls to SQL functions. */
  transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result>;
  /** For the migrator only: one connection, with no transaction around the work. */
  session<Result>(work: (session: Queryable) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export interface Connection {
  url: string;
  password?: () => Promise<string>;
  /** Called when the server refuses the password, before one more try. It may have been rotated. */
  forgetPassword?: () => void;
  poolSize?: number;
  /** How long to wait for a single query. The server's own timeout cannot reach us over a connection gone silent. */
  timeoutMs?: number;
}

// A little above the statement timeout of a transaction.
export const BATCH_TIMEOUT_MS = 14.5 * 60_000;

// Lost connections, rollbacks, exhausted resources, shutdowns and timeouts, a read-only writer, a lock not granted.
const TRANSIENT_SQL_STATE = /^(08|40|53|57|25006|55P03)/;

const WRONG_PASSWORD = "28P01";

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, (digits: string): number => {
  if (!Number.isSafeInteger(Number(digits))) throw new RangeError(`${digits} is too large to hold exactly`);
  return Number(digits);
});

/** Sets no startup options and names no statements: RDS Proxy refuses the first, and may pin on the second. */
export function openDatabase(connection: Connection): Database {
  const { url, poolSize = 2, timeoutMs: usualTimeoutMs = BATCH_TIMEOUT_MS, forgetPassword, ...login } = connection;
  const pool = new pg.Pool({
    ...parseIntoClientConfig(url),
    ...login,
    types,
    max: poolSize,
    connectionTimeoutMillis: 5_000,
    maxLifetimeSeconds: 3_600,
  });
  // A broken connection also fails its next query, which is where we deal with it.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));

  async function connect(): Promise<pg.PoolClient> {
    try {
      return await pool.connect();
    } catch (error) {
      if (!forgetPassword || sqlState(error) !== WRONG_PASSWORD) throw error;
      forgetPassword();
      return pool.connect();
    }
  }

  async function withClient<Result>(work: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    const client = await connect().catch((error) => Promise.reject(unavailable(error)));
    try {
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  return {
    query: (text, values, timeoutMs = usualTimeoutMs) =>
      withClient((client) => queryableOf(client).query(text, values, timeoutMs)),
    transaction: (work) =>
      withClient(async (client) => {
        const { query } = queryableOf(client);
        await query("BEGIN; SET LOCAL statement_timeout = '14min'", undefined, usualTimeoutMs);
        const result = await work({ client, query });
        const { command } = await run(client, "COMMIT", undefined, BATCH_TIMEOUT_MS);
        if (command !== "COMMIT") throw new Error("The transaction was rolled back");
        return result;
      }),
    session: (work) => withClient((client) => work(queryableOf(client))),
    close: () => pool.end(),
  };
}

function queryableOf(client: pg.ClientBase): Queryable {
  return {
    query: async (text, values, timeoutMs = BATCH_TIMEOUT_MS) => (await run(client, text, values, timeoutMs)).rows,
  };
}

/** A query that timed out may still commit. */
async function run(
  client: pg.ClientBase,
  text: string,
  values: unknown[] | undefined,
  timeoutMs: number,
): Promise<pg.QueryResult> {
  const sql = text.replace(/\brelease\.(?=[a-z])/g, `${RELEASE_SCHEMA}.`);
  try {
    return await beforeDeadline(Date.now() + timeoutMs, client.query(sql, values));
  } catch (error) {
    const isOurMistake = error instanceof pg.DatabaseError && !TRANSIENT_SQL_STATE.test(error.code ?? "");
    throw isOurMistake ? error : unavailable(error);
  }
}

function unavailable(cause: unknown): Problem {
  const problem = new Problem("database_unavailable", "The database is not available.");
  problem.cause = cause;
  return problem;
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof Problem && error.code === "database_unavailable";
}

export function sqlState(error: unknown): string | undefined {
  const cause = error instanceof Problem ? error.cause : error;
  return cause instanceof pg.DatabaseError ? cause.code : undefined;
}

export async function ping(db: Queryable): Promise<void> {
  await db.query("SELECT 1");
}

export async function oneRow<Row>(db: Queryable, text: string, values?: unknown[]): Promise<Row> {
  const [row] = await db.query<Row>(text, values);
  if (!row) throw new Error(`No row came back from: ${text}`);
  return row;
}

/** The only column of each row. */
export async function column<Value>(db: Queryable, text: string, values?: unknown[]): Promise<Value[]> {
  const rows = await db.query<Record<string, Value>>(text, values);
  return rows.flatMap((row) => Object.values(row));
}

/** The only column of the first row, if there is one. */
export async function maybeScalar<Value>(db: Queryable, text: string, values?: unknown[]): Promise<Value | undefined> {
  return (await column<Value>(db, text, values))[0];
}

export async function scalar<Value>(db: Queryable, text: string, values?: unknown[]): Promise<Value> {
  return Object.values(await oneRow<Record<string, Value>>(db, text, values))[0] as Value;
}

/** JSON of a PSP's words that PostgreSQL will always take, so that no stray byte keeps a capture from committing. */
export function storableJson(value: object, maxLength = 255): string {
  return JSON.stringify(value, (_, member: unknown) =>
    typeof member === "string" ? storableText(member, maxLength) : member,
  );
}

export function storableText(text: string, maxLength: number): string {
  return text.slice(0, maxLength).toWellFormed().replaceAll("\0", "\uFFFD");
}
