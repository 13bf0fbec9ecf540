import { MERCHANTS } from "./rig.ts";

export const STORED_PAYMENTS = 2_000_000;

// Row `n` is payment number n, of a day that ended an hour ago. The first half went through Adyen, and one in fifty
// is refunded in part. Its id is in order of time, as ours are, and its reference at the PSP is not.
export const history = (last = STORED_PAYMENTS) => `(
  SELECT n, (lpad(to_hex(n), 8, '0') || substr(hash, 9))::uuid AS id, (lpad(to_hex(n), 8, '0') || left(hash, 24))::uuid AS refund_id,
         'merchant-' || n % ${MERCHANTS} AS merchant_id, 'order-' || n AS order_id, hash AS key, 1000 + n % 9000 AS amount,
         CASE WHEN n <= ${STORED_PAYMENTS / 2} THEN 'adyen' ELSE 'stripe' END AS account, upper(right(hash, 16)) AS reference,
         n % 50 = 0 AS is_refunded, began_at + n * interval '24 hours' / ${STORED_PAYMENTS} AS at
    FROM (SELECT n, md5(n::text) AS hash FROM generate_series(1, ${last}) n OFFSET 0) numbers, history_start
) history`;

// A real event, with each payment's id.
const EVENT = `replace((SELECT body::text FROM outbox LIMIT 1), (SELECT stream_id::text FROM outbox LIMIT 1), id::text)::json`;

export const START =
  "CREATE TABLE history_start AS SELECT date_trunc('second', now()) - interval '25 hours' AS began_at";

const paymentsUpTo = (last) =>
  `INSERT INTO payments (id, amount, captured_amount, refunded_amount, created_at, captured_at, last_sequence, merchant_id,
                         psp_account, order_id, part, currency, status, psp_reference, charge_reference, metadata)
   SELECT id, amount, amount, 500 * is_refunded::int, at, at, 1 + is_refunded::int, merchant_id, account, order_id, '', 'EUR',
          'CAPTURED', reference, reference, '{}' FROM ${history(last)};
   INSERT INTO refunds (id, payment_id, amount, created_at, succeeded_at, merchant_id, origin, idempotency_key, status, psp_reference)
   SELECT refund_id, id, 500, at, at, merchant_id, 'API', key, 'SUCCEEDED', reverse(reference) FROM ${history(last)} WHERE is_refunded`;

const FILLS = [
  paymentsUpTo(STORED_PAYMENTS),

  `INSERT INTO outbox (stream_id, created_at, feed_position, sequence, merchant_id, destination, type, body)
   SELECT id, at, 2 * n + sequence, sequence, merchant_id, 'events', type, ${EVENT}
     FROM ${history()}, LATERAL (VALUES (1, 'PaymentCaptured'), (2, 'RefundSucceeded')) events (sequence, type)
    WHERE sequence = 1 OR is_refunded`,

  `INSERT INTO idempotency_keys (created_at, payment_id, merchant_id, key, request_hash, outcome, sequence)
   SELECT at, id, merchant_id, key, key::bytea, 'accepted', 1 FROM ${history()}`,

  `INSERT INTO ledger_transfers (posted_at, amount, payment_id, cause, debit_account, credit_account, currency)
   SELECT at, amount, id, 'charge:' || id, 'psp:' || account, 'merchant:' || merchant_id, 'EUR' FROM ${history()} UNION ALL
   SELECT at, 500, id, 'refund:' || refund_id, 'merchant:' || merchant_id, 'psp:' || account, 'EUR' FROM ${history()} WHERE is_refunded`,
];

// As if the relay, the console's roll-up and an earlier run had kept up with it.
const CAUGHT_UP = `
  UPDATE relay_lease SET last_feed_position = ${2 * STORED_PAYMENTS + 2};
  UPDATE activity_cursor SET feed_position = ${2 * STORED_PAYMENTS + 2};
  INSERT INTO reconciliation_runs (as_of, status, last_event_id) SELECT now(), 'COMPLETED', max(id) FROM outbox`;

/** Writes the rows in bulk, since the API would take an hour. The invariants hold for them too. */
export async function storeHistory(rig) {
  const { owner } = rig;
  await rig.pay();
  await owner.query(START);

  // Building an index afterwards is much quicker than keeping it up.
  const indexes = await owner.query(`
    SELECT indexname, indexdef FROM pg_indexes
     WHERE tablename IN ('payments', 'outbox', 'idempotency_keys', 'ledger_transfers') AND schemaname = 'public'
       AND indexname NOT IN (SELECT conname FROM pg_constraint)`);
  await owner.query(`DROP INDEX ${indexes.map(({ indexname }) => indexname)}`);
  await Promise.all(FILLS.map((fill) => owner.query(fill)));
  for (const { indexdef } of indexes) await owner.query(`SET LOCAL maintenance_work_mem = '512MB'; ${indexdef}`);

  await owner.query(CAUGHT_UP);
  await owner.query("VACUUM ANALYZE");
  await rig.lambdas.invoke("reconcile", {});
  await owner.query("CHECKPOINT");
}

/** Only what matching reads, in a database of either release. The invariants do not hold for it. */
export async function storePayments(owner, count) {
  await owner.query(`${START};
    INSERT INTO merchants (id, psp_account) SELECT 'merchant-' || n, 'adyen' FROM generate_series(0, ${MERCHANTS - 1}) n;
    ${paymentsUpTo(count)}`);
  await owner.query("VACUUM ANALYZE");
}

/** Stripe's half has had no file yet. */
export async function awaitStripesFile({ owner }) {
  await owner.query(
    `INSERT INTO awaited_records SELECT id, at, false, account FROM ${history()} WHERE account = 'stripe' ON CONFLICT DO NOTHING`,
  );
  await owner.query("VACUUM ANALYZE awaited_records");
  await owner.query("CHECKPOINT");
}
