import type { MethodFilter } from "../contract/merchant-api/payment-methods.ts";
import type { Page, PaymentMethod } from "../contract/resources.ts";
import type { Queryable } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";
import type { MethodWork } from "./settle.ts";

export interface StoredMethod {
  shown: PaymentMethod;
  work: MethodWork;
  /** The PSP's name for its kind. */
  type: string | null;
}

export async function findMethod(db: Queryable, merchantId: string, id: string): Promise<StoredMethod | undefined> {
  const sql = `SELECT release.method_json(m) AS shown, release.method_work(m) AS work, paid_with->>'type' AS type
                 FROM payment_methods m WHERE id = $1 AND merchant_id = $2`;
  return (await db.query<StoredMethod>(sql, [id, merchantId]))[0];
}

/** A card that was saved twice under one token is listed once. */
export function listMethods(
  db: Queryable,
  merchantId: string,
  { customerId, cursor, limit }: MethodFilter,
): Promise<Page<PaymentMethod>> {
  return queryPage(
    db,
    `SELECT (m).id AS cursor, release.method_json(m) AS item FROM (
       SELECT DISTINCT ON (psp_account, token) m FROM payment_methods m
        WHERE (merchant_id, customer_id, status) = ($1, $2, 'ACTIVE') ORDER BY psp_account, token, created_at) cards
      WHERE $3::uuid IS NULL OR ((m).created_at, (m).id) < ((SELECT created_at FROM payment_methods WHERE id = $3), $3)
      ORDER BY (m).created_at DESC, (m).id DESC`,
    [merchantId, customerId, cursor],
    limit,
  );
}
