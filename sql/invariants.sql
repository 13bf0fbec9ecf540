-- Each view must be empty, and its comment says what that proves. `cuadre check` reads them all.

CREATE VIEW orders_charged_twice AS
SELECT merchant_id, order_id, part, count(*) AS payments
  FROM payments WHERE status NOT IN ('FAILED', 'CANCELLED')
 GROUP BY merchant_id, order_id, part HAVING count(*) > 1;
COMMENT ON VIEW orders_charged_twice IS 'an order has at most one live payment';

CREATE VIEW wrong_refunded_amounts AS
SELECT p.id AS payment_id, p.captured_amount, p.refunded_amount, p.psp_refunded_amount, sum(r.amount) AS refunds
  FROM payments p LEFT JOIN refunds r ON r.payment_id = p.id AND r.status <> 'FAILED'
 GROUP BY p.id
HAVING p.refunded_amount <> coalesce(sum(r.amount) FILTER (WHERE r.origin = 'API'), 0)
    OR p.psp_refunded_amount <> coalesce(sum(r.amount) FILTER (WHERE r.origin = 'PSP'), 0)
    OR p.refunded_amount > greatest(p.captured_amount, p.reversed_amount);
COMMENT ON VIEW wrong_refunded_amounts IS 'the refunded amount is the sum of the live refunds, and ours are within the capture';

CREATE VIEW unbooked_captures AS
SELECT p.id AS payment_id, p.captured_amount, sum(t.amount) AS booked
  FROM payments p LEFT JOIN psp_movements t
    ON t.payment_id = p.id AND t.currency = p.currency AND t.kind IN ('charge', 'charge_reversed')
 GROUP BY p.id HAVING p.captured_amount <> coalesce(sum(t.amount), 0);
COMMENT ON VIEW unbooked_captures IS 'the ledger holds each capture that was not taken back';

CREATE VIEW unbooked_disputes AS
SELECT d.id AS dispute_id, d.status, d.amount, -sum(t.amount) AS booked
  FROM disputes d LEFT JOIN psp_movements t ON t.kind = 'dispute' AND t.record_id = d.id::text
 GROUP BY d.id HAVING withheld_by(d) <> coalesce(-sum(t.amount), 0);
COMMENT ON VIEW unbooked_disputes IS 'the ledger holds what each dispute withholds';

CREATE VIEW unbooked_refunds AS
SELECT r.id AS refund_id, r.status, r.amount, -sum(t.amount) AS booked
  FROM refunds r LEFT JOIN psp_movements t ON t.kind IN ('refund', 'refund_returned') AND t.record_id = r.id::text
 GROUP BY r.id HAVING coalesce(-sum(t.amount), 0) <> CASE WHEN r.status = 'SUCCEEDED' THEN r.amount ELSE 0 END;
COMMENT ON VIEW unbooked_refunds IS 'the ledger holds each refund that succeeded, and no other';

CREATE VIEW gaps_in_events AS
SELECT payment_id, last_sequence, events FROM (
  SELECT p.id AS payment_id, p.last_sequence, count(o.id) AS events, count(DISTINCT o.sequence) AS numbers, max(o.sequence) AS latest,
         CASE WHEN p.created_at <= max(a.occurred_at) THEN coalesce(min(o.sequence) - 1, p.last_sequence) ELSE 0 END AS archived
    FROM payments p LEFT JOIN outbox o ON o.stream_id = p.id AND o.destination = 'events' AND NOT o.is_replay
    LEFT JOIN archived_feeds a ON a.merchant_id = p.merchant_id
   GROUP BY p.id
) counted WHERE archived + events <> last_sequence OR numbers <> events OR latest > last_sequence;
COMMENT ON VIEW gaps_in_events IS 'a payment''s events are numbered from 1 with no gap';

CREATE VIEW outcomes_without_events AS
SELECT p.id AS payment_id, p.status, latest.type AS latest_event
  FROM payments p LEFT JOIN (
    SELECT DISTINCT ON (stream_id) stream_id, type, body->'payment'->>'status' AS status FROM outbox
     WHERE (type LIKE 'Payment%' OR type = 'UnexpectedCharge') AND NOT is_replay
     ORDER BY stream_id, id DESC
  ) latest ON latest.stream_id = p.id
 WHERE p.status IS DISTINCT FROM latest.status
   AND NOT EXISTS (SELECT FROM archived_feeds a WHERE latest.type IS NULL AND a.merchant_id = p.merchant_id AND p.created_at <= a.occurred_at)
   AND (latest.status <> 'REQUIRES_ACTION' OR (p.status NOT IN ('CREATED', 'PROCESSING', 'UNKNOWN') AND NOT p.is_imported));
COMMENT ON VIEW outcomes_without_events IS 'each outcome has its event, and each event its outcome';

CREATE VIEW forgotten_records AS
SELECT undecided.id, undecided.status
  FROM (SELECT id, status, due_at FROM payments WHERE status NOT IN ('CAPTURED', 'FAILED', 'CANCELLED')
        UNION ALL
        SELECT id, status, due_at FROM refunds WHERE status = 'PENDING') undecided
 WHERE due_at IS NULL AND NOT EXISTS (SELECT FROM breaks WHERE subject = undecided.id::text);
COMMENT ON VIEW forgotten_records IS 'nothing undecided is forgotten';

CREATE VIEW lingering_tokens AS
SELECT id AS payment_id, status FROM payments
 WHERE (psp_request IS NOT NULL AND status NOT IN ('CREATED', 'PROCESSING', 'UNKNOWN'))
    OR (next_action IS NOT NULL AND status NOT IN ('REQUIRES_ACTION', 'PROCESSING', 'UNKNOWN'));
COMMENT ON VIEW lingering_tokens IS 'no payment token outlives its charge';

CREATE VIEW wrong_checkpoints AS
SELECT account, currency, sum(amount) AS difference
  FROM (SELECT max(as_of) AS checked_at FROM ledger_checkpoints) latest, LATERAL (
    SELECT account, currency, balance AS amount FROM ledger_checkpoints WHERE as_of = checked_at
    UNION ALL SELECT debit_account, currency, -amount FROM ledger_transfers WHERE posted_at < checked_at
    UNION ALL SELECT credit_account, currency, amount FROM ledger_transfers WHERE posted_at < checked_at
  ) entries
 GROUP BY account, currency HAVING sum(amount) <> 0;
COMMENT ON VIEW wrong_checkpoints IS 'the last checkpoint of the balances is the sum of the transfers before it';

CREATE VIEW books_unlike_files AS
WITH lines AS (
  SELECT l, coalesce(m.is_foreign, false) AS is_foreign,
         is_in_force(f) AND (l.replaced_by IS NULL OR later.status = 'LOADING') AS counts
    FROM settlement_lines l JOIN settlement_files f ON f.id = l.file_id
    LEFT JOIN settlement_files later ON later.id = l.replaced_by LEFT JOIN line_matches m ON m.line_id = l.id
), sums AS (
  SELECT ((l).psp_account, (l).batch, (l).kind, (l).currency, (l).net_currency, count(*), sum(signed_amount(l)),
          sum((l).gross), sum((l).fee))::line_sum AS s, counts, is_foreign
    FROM lines GROUP BY (l).psp_account, (l).batch, (l).kind, (l).currency, (l).net_currency, counts, is_foreign
  UNION ALL
  SELECT total, true, false FROM archived_sums
), entries (psp_account, account, currency, amount) AS (
  SELECT (s).psp_account, e.* FROM sums, ledger_entries(s, 'settled') e WHERE counts
  UNION ALL
  SELECT (s).psp_account, e.* FROM sums, ledger_entries(s, 'foreign') e WHERE is_foreign
  UNION ALL
  SELECT psp_account, 'bank', currency, amount FROM batches b, payout_parts(b)
  UNION ALL
  SELECT split_part(psp, ':', 2), replace(split_part(other, ':', 1), 'in_transit', 'bank'), currency, -moved
    FROM ledger_transfers, LATERAL (VALUES (debit_account, credit_account, amount), (credit_account, debit_account, -amount))
         sides (psp, other, moved)
   WHERE payment_id IS NULL AND psp LIKE 'psp:%' AND other <> 'write_offs'
)
SELECT psp_account, account, currency, sum(amount) AS difference FROM entries
 WHERE psp_account NOT IN (SELECT psp_account FROM settlement_files WHERE stage IN ('ENTERING', 'LEAVING'))
 GROUP BY psp_account, account, currency HAVING sum(amount) <> 0;
COMMENT ON VIEW books_unlike_files IS 'the ledger holds the fees, payouts and other entries of the files in force';

CREATE VIEW banks_unlike_statements AS
SELECT account, currency, sum(amount) AS difference FROM (
  SELECT 'bank:' || bank_account AS account, currency, amount FROM bank_matches m
   WHERE EXISTS (SELECT FROM bank_entries e WHERE (e.file_id, e.booked_on, e.amount) = (m.file_id, m.booked_on, m.amount))
  UNION ALL
  SELECT account, currency, -moved FROM ledger_transfers, LATERAL (VALUES (debit_account, amount), (credit_account, -amount)) sides (account, moved)
   WHERE effective_on IS NOT NULL AND account LIKE 'bank:%'
) entries WHERE NOT EXISTS (SELECT FROM settlement_files WHERE stage IN ('ENTERING', 'LEAVING'))
 GROUP BY account, currency HAVING sum(amount) <> 0;
COMMENT ON VIEW banks_unlike_statements IS 'a bank account holds only what its statements in force show';

CREATE VIEW files_unlike_rows AS
SELECT id AS file_id, object_key, status, row_count, stored
  FROM settlement_files f, LATERAL (SELECT count(*) + archived_rows_of(f) AS stored FROM rows_of(f)) counted
 WHERE CASE WHEN status = 'LOADED' THEN is_in_force(f) AND keeps_repeats AND stored <> row_count ELSE stage IS NULL AND stored > 0 END;
COMMENT ON VIEW files_unlike_rows IS 'a file in force has all its rows, and no other file has any';

CREATE VIEW reports_in_two_accounts AS
SELECT sha256, array_agg(id) AS file_ids, array_agg(DISTINCT psp_account) AS accounts FROM settlement_files
 WHERE status = 'LOADED' AND format <> 'plain' AND bank_account IS NULL AND row_count > 0 AND sha256 IS NOT NULL
 GROUP BY sha256 HAVING count(DISTINCT psp_account) > 1;
COMMENT ON VIEW reports_in_two_accounts IS 'no PSP''s report is in force in two accounts';
