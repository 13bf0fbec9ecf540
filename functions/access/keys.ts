import { hash, randomBytes } from "node:crypto";
import type { Merchant, Operator } from "../contract/resources.ts";
import type { Queryable } from "../platform/database.ts";
import { MERCHANT } from "./accounts.ts";

export type Authenticate<Caller> = (key: string) => Promise<Caller | undefined>;

export function newKey(kind: "merchant" | "operator"): string {
  return `cuadre_${kind}_${randomBytes(24).toString("hex")}`;
}

/** Keys are long and random, so a fast hash is as safe as a slow one. */
export function hashKey(key: string): Buffer {
  return hash("sha256", key, "buffer");
}

export function merchantAuthenticator(db: Queryable): Authenticate<Merchant> {
  return authenticator(
    db,
    `SELECT ${MERCHANT} FROM api_keys JOIN merchants ON merchants.id = merchant_id
      WHERE key_hash = $1 AND coalesce(expires_at > now(), true)`,
  );
}

export function operatorAuthenticator(db: Queryable): Authenticate<Operator> {
  return authenticator(db, "SELECT operator AS name, role FROM api_keys WHERE key_hash = $1 AND operator IS NOT NULL");
}

function authenticator<Caller>(db: Queryable, lookup: string): Authenticate<Caller> {
  return async (key) => (key ? (await db.query<Caller>(lookup, [hashKey(key)]))[0] : undefined);
}

/** Only once for each key, so that a deployment does not bring back one that was removed. */
export async function setAdminKey(owner: Queryable, name: string, key: string): Promise<void> {
  await owner.query(
    `WITH unseen AS (INSERT INTO deployed_keys VALUES ($1) ON CONFLICT DO NOTHING RETURNING key_hash)
     INSERT INTO api_keys (key_hash, operator, role) SELECT key_hash, $2, 'admin' FROM unseen
     ON CONFLICT (operator) DO UPDATE SET key_hash = $1, role = 'admin'`,
    [hashKey(key), name],
  );
}
