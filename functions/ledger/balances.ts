import type { FeeRate } from "../contract/closing.ts";
import type { AccountFilter } from "../contract/fields.ts";
import type { Page } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import { type Database, type Queryable, scalar } from "../platform/database.ts";
import { queryPage } from "../platform/paging.ts";
import { repeatSteps } from "../platform/steps.ts";
import type { Budget } from "../platform/time.ts";

/** As JSON text, so that no sum loses a digit. `isFinal` says that no transfer can be added before `asOf` any more. */
export function balancesAt(db: Queryable, asOf?: Date): Promise<string> {
  return scalar(
    db,
    `SELECT to_json(shown)::text FROM (
       SELECT release.iso_time(at) AS "asOf", at <= release.final_before() AS "isFinal",
              ARRAY(SELECT to_json(b) FROM release.balances_before(at) b ORDER BY account, currency) AS data
         FROM coalesce($1, now() + interval '1 ms') AS at) shown`,
    [asOf],
  );
}

export function checkpointBalances(db: Database, budget: Budget): Promise<void> {
  return repeatSteps(db, budget, (transaction) => call(transaction, "checkpoint_balances_if_final", {}));
}

/** Charges, refunds and chargebacks whose money has moved, and whose line no run has matched. */
export function listUnsettled(db: Queryable, { pspAccount, cursor, limit }: AccountFilter): Promise<Page<object>> {
  return queryPage(
    db,
    `SELECT record_id AS cursor, json_build_object(
              'kind', kind, 'isReversal', NOT is_booked, 'pspAccount', a.psp_account, 'merchantId', merchant_id,
              'paymentId', payment_id, 'refundId', refund_id, 'orderId', order_id, 'pspReference', psp_reference,
              'amount', amount, 'currency', currency, 'since', release.iso_time(since)) AS item
       FROM awaited_records a, LATERAL (SELECT * FROM release.our_records WHERE id = record_id LIMIT 1) r
      WHERE ($1::text IS NULL OR a.psp_account = $1) AND ($2::uuid IS NULL OR record_id > $2)
      ORDER BY record_id`,
    [pspAccount, cursor],
    limit,
  );
}

export function listFeeRates(db: Queryable): Promise<FeeRate[]> {
  return db.query(
    `SELECT psp_account AS "pspAccount", month, currency, charges, fees, percent
       FROM (SELECT *, dense_rank() OVER (ORDER BY month DESC) AS age FROM release.fee_rates) rates
      WHERE age <= 24 ORDER BY month DESC, psp_account, currency`,
  );
}
