-- What we have booked, in the shape that a settlement line has.

CREATE FUNCTION withheld_by(d disputes) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN d.status IN ('OPEN', 'LOST') THEN d.amount ELSE 0 END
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

-- A charge was reversed, a refund came back, or a dispute was won, whatever has happened since.
CREATE FUNCTION has_moved_back(p_payment_id uuid, p_record_id uuid) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM psp_movements WHERE payment_id = p_payment_id AND record_id = p_record_id::text
                    AND kind NOT LIKE 'extra%' AND (amount < 0) = (p_record_id = p_payment_id))
$$;

-- For records that have lost a line, or whose write-off was undone. Those that still have enough lines are dropped again.
CREATE FUNCTION await_again(p_record_ids uuid[]) RETURNS void LANGUAGE sql AS $$
  INSERT INTO awaited_records (record_id, psp_account, since, is_change)
  SELECT id, psp_account, CASE WHEN is_change OR kind = 'CHARGEBACK' THEN (
           SELECT coalesce(max(posted_at), moved_at) FROM psp_movements WHERE payment_id = r.payment_id AND record_id = r.id::text
         ) ELSE moved_at END, is_change
    FROM our_records r, has_moved_back(payment_id, id) AS is_change
   WHERE id = ANY (p_record_ids) AND (is_booked OR is_change) AND payment_id IS NOT NULL AND NOT predates_us
  ON CONFLICT DO NOTHING
$$;
