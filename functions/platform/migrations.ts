import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import pg from "pg";
import { column, type Database, type Queryable } from "./database.ts";

// The migrate bundle keeps this relative place; see infra/aws/bundle.ts.
export const SQL_DIRECTORY = new URL("../../sql/", import.meta.url);

export interface Login {
  username: string;
  password: string;
}

/** Applies the new migrations, then the function files that changed, in one transaction. A newer schema is left as it is. */
export async function migrate(owner: Database): Promise<void> {
  const [migrations, functions] = await Promise.all([readFolder("migrations"), readFolder("functions")]);

  await owner.transaction(async (db) => {
    await db.query(`
      SELECT pg_advisory_xact_lock(hashtext('cuadre.migrate'));
      SET LOCAL lock_timeout = '10s';
      SET LOCAL check_function_bodies = off;
      CREATE TABLE IF NOT EXISTS schema_migrations (
        name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())`);

    for (const [name, sql] of [...migrations, ...functions]) await applyIfNew(db, name, sql);
  });
}

async function applyIfNew(db: Queryable, name: string, sql: string): Promise<void> {
  const checksum = createHash("sha256").update(sql).digest("hex");
  const [applied] = await column<string>(db, "SELECT checksum FROM schema_migrations WHERE name = $1", [name]);
  if (applied === checksum) return;
  if (applied && name.startsWith("migrations/"))
    throw new Error(`sql/${name} has changed since it was applied to this database.`);

  await db.query(sql);
  await db.query(
    "INSERT INTO schema_migrations (name, checksum) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET checksum = $2, applied_at = now()",
    [name, checksum],
  );
}

async function readFolder(folder: string): Promise<[name: string, sql: string][]> {
  const directory = new URL(`${folder}/`, SQL_DIRECTORY);
  const names = (await readdir(directory)).filter((name) => name.endsWith(".sql")).sort();
  return Promise.all(
    names.map(async (name) => [`${folder}/${name}`, await readFile(new URL(name, directory), "utf8")]),
  );
}

/** The functions' own login. Its settings sit on the role, because SET would pin a connection of RDS Proxy. */
export async function provideAppLogin(owner: Queryable, { username, password }: Login): Promise<void> {
  const role = pg.escapeIdentifier(username);
  const existing = await owner.query("SELECT FROM pg_roles WHERE rolname = $1", [username]);
  await owner.query(`
    ${existing.length ? "ALTER" : "CREATE"} ROLE ${role} LOGIN PASSWORD ${pg.escapeLiteral(password)};
    GRANT cuadre_app TO ${role};
    ALTER ROLE ${role} SET statement_timeout = '5s';
    ALTER ROLE ${role} SET idle_in_transaction_session_timeout = '1min';
    ALTER ROLE ${role} SET jit = off`);
}
