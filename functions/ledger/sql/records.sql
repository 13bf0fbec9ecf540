-- What we have booked, in the shape that a settlement line has.

CREATE FUNCTION withheld_by(d disputes) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN d.status IN ('OPEN', 'LOST') THEN d.amount ELSE 0 END
$$;

-- Without what settlement lines have added. Its status is null if only they know of it.
CREATE FUNCTION as_reported(d disputes) RETURNS disputes LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN d.booked_by_line IS NULL THEN d ELSE jsonb_populate_record(d, jsonb_build_object(
    'status', d.reported_status, 'as_of', d.reported_at, 'booked_by_line', NULL, 'reported_status', NULL, 'reported_at', NULL,
    'is_guess', false)) END
$$;

-- How often its money has moved, by the PSP's own word. A win is a chargeback and its reversal.
CREATE FUNCTION reported_moves(d disputes) RETURNS int LANGUAGE sql STABLE AS $$
  SELECT coalesce(past_moves, 0) + CASE WHEN status = 'WON' THEN 2 WHEN status IN ('OPEN', 'LOST') THEN 1 ELSE 0 END FROM as_reported(d)
$$;

-- `succeeded` is what we say of it. `is_booked` also holds for a charge that surfaced on a failed payment.
CREATE VIEW our_records AS
  SELECT id, 'CHARGE' AS kind, psp_account, merchant_id, id AS payment_id, NULL::uuid AS refund_id, order_id,
         psp_reference, charge_reference, NULL::text AS own_reference,
         CASE WHEN status = 'CANCELLED' AND captured_amount > 0 THEN captured_amount
              ELSE coalesce(amount_to_capture, amount) END AS amount, currency, status,
         status <> 'FAILED' AND captured_at IS NOT NULL AS succeeded, captured_at IS NOT NULL AS is_booked, predates_us,
         coalesce(captured_at, first_attempt_at) AS moved_at
    FROM payments
  UNION ALL
  SELECT r.id, 'REFUND', p.psp_account, p.merchant_id, p.id, r.id, p.order_id,
         p.psp_reference, p.charge_reference, r.psp_reference, r.amount, p.currency, r.status,
         r.status = 'SUCCEEDED', r.status = 'SUCCEEDED', r.predates_us,
         coalesce(r.succeeded_at, r.created_at)
    FROM refunds r JOIN payments p ON p.id = r.payment_id
   WHERE r.booked_by_line IS NULL OR r.status <> 'FAILED'  -- One that only a withdrawn line showed was never made.
  UNION ALL
  SELECT d.id, 'CHARGEBACK', p.psp_account, p.merchant_id, p.id, NULL, p.order_id,
         p.psp_reference, p.charge_reference, d.psp_reference, d.amount, d.currency, d.status::text,
         withheld_by(d) > 0, withheld_by(d) > 0, false, d.created_at
    FROM disputes d JOIN payments p ON p.id = d.payment_id
  UNION ALL
  SELECT id, kind, psp_account, NULL, NULL, NULL, order_id,
         psp_reference, NULL, own_reference, amount, currency, status,
         status IN ('CAPTURED', 'SUCCEEDED'), status IN ('CAPTURED', 'SUCCEEDED'), false, occurred_at
    FROM exported_records;

GRANT SELECT ON our_records TO cuadre_app, cuadre_payments;

-- These payments' charges that were reversed, refunds that came back and disputes that were won, whatever has happened
-- since, and how many lines each should have. A dispute's transfers do not tell: some only undo a withdrawn line.
CREATE FUNCTION records_moved_back(p_payment_ids uuid[]) RETURNS TABLE (record_id uuid, moves bigint) LANGUAGE sql STABLE AS $$
  SELECT record_id::uuid, count(*) FROM psp_movements WHERE payment_id = ANY (p_payment_ids)
   GROUP BY record_id HAVING bool_or(kind IN ('charge_reversed', 'refund_returned'))
  UNION ALL
  SELECT id, reported_moves(d) FROM disputes d WHERE payment_id = ANY (p_payment_ids) AND reported_moves(d) > 1
$$;

-- For records that have lost a line, or whose write-off was undone. Those that still have enough lines are dropped again.
CREATE FUNCTION await_again(p_record_ids uuid[]) RETURNS void LANGUAGE sql AS $$
  INSERT INTO awaited_records (record_id, psp_account, since, is_change)
  WITH records AS MATERIALIZED (SELECT id, kind, psp_account, payment_id, is_booked, predates_us, moved_at FROM our_records WHERE id = ANY (p_record_ids))
  SELECT id, psp_account, CASE WHEN is_change OR kind = 'CHARGEBACK' THEN (
           SELECT coalesce(max(posted_at), moved_at) FROM psp_movements WHERE payment_id = r.payment_id AND record_id = r.id::text
         ) ELSE moved_at END, is_change
    FROM (SELECT *, id IN (SELECT record_id FROM records_moved_back(ARRAY(SELECT payment_id FROM records))) AS is_change FROM records) r
   WHERE (is_booked OR is_change) AND payment_id IS NOT NULL AND NOT predates_us
  ON CONFLICT DO NOTHING
$$;
