import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { column, type Database, type Queryable, sqlState } from "./database.ts";

// The migrate bundle keeps this relative place; see infra/aws/bundle.ts.
export const SQL_DIRECTORY = new URL("../../sql/", import.meta.url);

type SqlFile = [name: string, sql: string];

// Payments queue behind a migration that waits for a lock. This is also below PostgreSQL's second before it looks for
// a deadlock, so that the migration is the one to give way.
const LOCK_PATIENCE_MS = 500;
const PAUSE_MS = 2_000;
const TRIES = 100;
const LOST_A_LOCK = ["55P03", "40P01"];

/** Applies the new migrations, then the function files that changed, in one transaction. A newer schema is left as it is. */
export async function migrate(owner: Database, directory: URL = SQL_DIRECTORY): Promise<void> {
  const files = [...(await readFolder(directory, "migrations")), ...(await readFolder(directory, "functions"))];

  for (let tries = 1; ; tries++) {
    try {
      return await owner.transaction((db) => applyAll(db, files));
    } catch (error) {
      if (tries === TRIES || !LOST_A_LOCK.includes(sqlState(error) ?? "")) throw error;
      await sleep(PAUSE_MS);
    }
  }
}

async function applyAll(db: Queryable, files: SqlFile[]): Promise<void> {
  await db.query(`
    SELECT pg_advisory_xact_lock(hashtext('cuadre.migrate'));
    SET LOCAL lock_timeout = ${LOCK_PATIENCE_MS};
    SET LOCAL check_function_bodies = off;
    CREATE TABLE IF NOT EXISTS schema_migrations (
      name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())`);

  const before = await whatCodeReliesOn(db);
  const retired: string[] = [];
  for (const [name, sql] of files) {
    if (await applyIfNew(db, name, sql)) retired.push(...(sql.match(/(?<=^-- Retires: ).+/gm) ?? []));
  }

  const allowed = new Set([...(await whatCodeReliesOn(db)), ...retired]);
  const lost = before.filter((item) => !allowed.has(item));
  if (lost.length > 0) {
    const lines = lost.map((item) => `-- Retires: ${item}`).join("\n");
    throw new Error(`The code that is running may need these. If it does not, say so in the migration:\n${lines}`);
  }
}

/** Every function's signature, and every column with its type. */
function whatCodeReliesOn(db: Queryable): Promise<string[]> {
  return column(
    db,
    `SELECT format('%s %s', oid::regprocedure, pg_get_function_result(oid)) FROM pg_proc
      WHERE pronamespace = current_schema()::regnamespace
     UNION ALL
     SELECT format('%s.%s %s', relname, attname, format_type(atttypid, atttypmod))
       FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
      WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p', 'v') AND attnum > 0 AND NOT attisdropped`,
  );
}

async function applyIfNew(db: Queryable, name: string, sql: string): Promise<boolean> {
  const checksum = createHash("sha256").update(sql).digest("hex");
  const [applied] = await column<string>(db, "SELECT checksum FROM schema_migrations WHERE name = $1", [name]);
  if (applied === checksum) return false;
  if (applied && name.startsWith("migrations/"))
    throw new Error(`sql/${name} has changed since it was applied to this database.`);

  await db.query(sql);
  await db.query(
    "INSERT INTO schema_migrations (name, checksum) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET checksum = $2, applied_at = now()",
    [name, checksum],
  );
  return true;
}

async function readFolder(parent: URL, folder: string): Promise<SqlFile[]> {
  const directory = new URL(`${folder}/`, parent);
  const names = (await readdir(directory)).filter((name) => name.endsWith(".sql")).sort();
  return Promise.all(
    names.map(async (name) => [`${folder}/${name}`, await readFile(new URL(name, directory), "utf8")]),
  );
}
