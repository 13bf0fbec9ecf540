import { invalidField, notFound } from "../contract/errors.ts";
import type { MerchantChanges, PspAccountSettings } from "../contract/operator-api/access.ts";
import type { Merchant, PspAccount } from "../contract/resources.ts";
import { nameOf } from "../contract/vocabulary.ts";
import { maybeScalar, oneRow, type Queryable } from "../platform/database.ts";

const ACCOUNT = `name, time_zone AS "timeZone", lag_business_days AS "lagBusinessDays", starts_on::text AS "startsOn",
                 is_shared AS "isShared", is_paused AS "isPaused", layout, prices, reporting_merchant AS "reportingMerchant"`;

/** PostgreSQL's own spelling of the zone, if it knows it. */
export function knownTimeZone(db: Queryable, name: string): Promise<string | undefined> {
  return maybeScalar(db, "SELECT name FROM pg_timezone_names WHERE lower(name) = lower($1)", [name]);
}

/** A setting that is left out stays as it is, so that changing one cannot undo a cutover. */
export async function savePspAccount(
  db: Queryable,
  name: string,
  settings: PspAccountSettings = {},
): Promise<PspAccount> {
  const { timeZone, lagBusinessDays, isShared, reportingMerchant } = settings;
  if (reportingMerchant && !(await maybeScalar(db, "SELECT id FROM merchants WHERE id = $1", [reportingMerchant]))) {
    throw invalidField("reportingMerchant", "must be the id of a merchant");
  }
  await db.query("INSERT INTO psp_accounts (name) VALUES ($1) ON CONFLICT DO NOTHING", [name]);
  return oneRow(
    db,
    `UPDATE psp_accounts
        SET time_zone = coalesce($2, time_zone), lag_business_days = coalesce($3, lag_business_days),
            is_shared = coalesce($4, is_shared), is_paused = coalesce((given->'isPaused')::boolean, is_paused),
            starts_on = CASE WHEN given ? 'startsOn' THEN (given->>'startsOn')::date ELSE starts_on END,
            layout = CASE WHEN given ? 'layout' THEN nullif(given->'layout', 'null') ELSE layout END,
            prices = CASE WHEN given ? 'prices' THEN nullif(given->'prices', 'null') ELSE prices END,
            reporting_merchant = CASE WHEN given ? 'reportingMerchant' THEN given->>'reportingMerchant' ELSE reporting_merchant END
       FROM (SELECT $5::jsonb AS given) settings WHERE name = $1 RETURNING ${ACCOUNT}`,
    [name, timeZone, lagBusinessDays, isShared, JSON.stringify(settings)],
  );
}

export function listPspAccounts(db: Queryable): Promise<PspAccount[]> {
  return db.query(`SELECT ${ACCOUNT} FROM psp_accounts ORDER BY name`);
}

export const MERCHANT = `merchants.id, psp_account AS "pspAccount", release.accounts_of(psp_account, accounts) AS "pspAccounts",
                         requests_per_second AS "requestsPerSecond"`;

/** False if the id is taken. */
export async function addMerchant(
  db: Queryable,
  { id, pspAccount }: Pick<Merchant, "id" | "pspAccount">,
): Promise<boolean> {
  const sql = "INSERT INTO merchants (id, psp_account) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id";
  return (await db.query(sql, [id, pspAccount])).length > 0;
}

export function listMerchants(db: Queryable): Promise<Merchant[]> {
  return db.query(`SELECT ${MERCHANT} FROM merchants ORDER BY id`);
}

export async function changeMerchant(
  db: Queryable,
  id: string,
  { requestsPerSecond, pspAccounts }: Omit<MerchantChanges, "pspAccount">,
): Promise<Merchant | undefined> {
  const [merchant] = await db.query<Merchant>(
    `UPDATE merchants
        SET requests_per_second = coalesce($2, requests_per_second), psp_account = coalesce($3, psp_account), accounts = coalesce($4, accounts)
      WHERE id = $1 RETURNING ${MERCHANT}`,
    [id, requestsPerSecond, pspAccounts?.map(nameOf)[0], JSON.stringify(pspAccounts)],
  );
  return merchant;
}

export function findMerchant(db: Queryable, id: string): Promise<Merchant> {
  return oneRow(db, `SELECT ${MERCHANT} FROM merchants WHERE id = $1`, [id]);
}

export async function requirePspAccount(db: Queryable, name: string, field = "pspAccount"): Promise<void> {
  const names = (await listPspAccounts(db)).map((account) => account.name);
  if (!names.includes(name)) throw invalidField(field, `must be one of the PSP accounts: ${names.join(", ")}`);
}

export async function requireTimeZone(db: Queryable, name: string): Promise<string> {
  const known = await knownTimeZone(db, name);
  if (!known) throw invalidField("timeZone", "is not known to the database");
  return known;
}

export async function knownMerchant(db: Queryable, id: string): Promise<string> {
  return (
    (await maybeScalar<string>(db, "SELECT id FROM merchants WHERE id = $1", [id])) ??
    Promise.reject(notFound("merchant"))
  );
}
