import type { PspAccountSettings } from "../../contract/schemas.ts";
import type { Queryable } from "../../platform/database.ts";
import { hashKey, type Merchant } from "./keys.ts";

export interface PspAccount extends PspAccountSettings {
  name: string;
}

export async function savePspAccount(db: Queryable, { name, timeZone, lagBusinessDays }: PspAccount): Promise<boolean> {
  const saved = await db.query(
    `INSERT INTO psp_accounts (name, time_zone, lag_business_days)
     SELECT $1, name, $3 FROM pg_timezone_names WHERE lower(name) = lower($2) LIMIT 1
     ON CONFLICT (name) DO UPDATE SET time_zone = excluded.time_zone, lag_business_days = $3 RETURNING name`,
    [name, timeZone, lagBusinessDays],
  );
  return saved.length > 0;
}

export function listPspAccounts(db: Queryable): Promise<PspAccount[]> {
  return db.query(
    `SELECT name, time_zone AS "timeZone", lag_business_days AS "lagBusinessDays" FROM psp_accounts ORDER BY name`,
  );
}

/** False if the id is taken. */
export async function addMerchant(
  db: Queryable,
  { id, pspAccount }: Pick<Merchant, "id" | "pspAccount">,
  apiKey: string,
): Promise<boolean> {
  const added = await db.query(
    `WITH merchant AS (INSERT INTO merchants (id, psp_account) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id)
     INSERT INTO api_keys (key_hash, merchant_id) SELECT $3, id FROM merchant RETURNING merchant_id`,
    [id, pspAccount, hashKey(apiKey)],
  );
  return added.length > 0;
}

export async function addMerchantKey(db: Queryable, merchantId: string, apiKey: string): Promise<void> {
  const sql = "INSERT INTO api_keys (key_hash, merchant_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
  await db.query(sql, [hashKey(apiKey), merchantId]);
}

export async function setMerchantRate(
  db: Queryable,
  id: string,
  requestsPerSecond: number,
): Promise<Merchant | undefined> {
  const [merchant] = await db.query<Merchant>(
    `UPDATE merchants SET requests_per_second = $2 WHERE id = $1
     RETURNING id, psp_account AS "pspAccount", requests_per_second AS "requestsPerSecond"`,
    [id, requestsPerSecond],
  );
  return merchant;
}
