-- What the PSP settled less what we booked, by currency, for the one thing that each break is about. No row if that is nothing.
CREATE FUNCTION unbooked_differences(p_break_ids uuid[]) RETURNS TABLE (break_id uuid, amounts jsonb) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  subject_ids uuid[] := ARRAY(SELECT DISTINCT subject_id FROM breaks WHERE id = ANY (p_break_ids) AND line_id IS NOT NULL);
BEGIN
  RETURN QUERY
  WITH chosen AS MATERIALIZED (
    SELECT id, subject, reason, subject_id, line_id, payment_id, psp_reference FROM breaks WHERE id = ANY (p_break_ids)
  ), settled AS MATERIALIZED (
    -- A full join is never a loop, whatever the planner expects of either side.
    SELECT b.id, (line).currency,
           sign(signed_amount(line))::int * CASE WHEN (line).kind = 'UNRECOGNISED' THEN abs((line).gross) ELSE amount END * stands::int AS amount
      FROM chosen b FULL JOIN netted_lines(subject_ids) n ON (b.subject_id, b.line_id) = (n.subject_id, (line).id)
  ), sides (id, currency, amount) AS (
    SELECT * FROM settled WHERE id IS NOT NULL
    UNION ALL
    SELECT b.id, currency, -amount FROM chosen b, LATERAL (
      SELECT currency, amount FROM psp_movements
       WHERE payment_id = b.payment_id AND CASE WHEN b.subject = b.subject_id::text THEN record_id = b.subject AND kind NOT LIKE 'extra%'
                                                ELSE cause = cause_of('extra_charge', b.subject_id::text, b.psp_reference) END OFFSET 0) booked
     WHERE b.payment_id IS NOT NULL AND b.subject_id IS NOT NULL
    UNION ALL
    SELECT b.id, currency, -remainder_of(batch) FROM chosen b JOIN batches batch
        ON batch.id = CASE WHEN b.reason = 'FILE_UNBALANCED' THEN b.subject::uuid END
    UNION ALL
    SELECT id, currency, psp_amount - coalesce(internal_amount, 0) FROM breaks WHERE id = ANY (p_break_ids) AND kind = 'PAYOUT'
  )
  SELECT id, jsonb_object_agg(currency, amount)
    FROM (SELECT id, currency, sum(amount) AS amount FROM sides GROUP BY id, currency HAVING sum(amount) <> 0) differences GROUP BY id;
END $$;

-- Each side as it is now, and what has been done about it.
CREATE FUNCTION break_evidence(b breaks) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'order', (SELECT order_json(o) FROM orders o WHERE merchant_id = b.merchant_id AND order_id = b.order_id),
    'payments', ARRAY(SELECT payment_json(p)::jsonb || '{"nextAction": null}' FROM payments p
                       WHERE merchant_id = b.merchant_id AND order_id = b.order_id AND (b.kind = 'ORDER' OR id = b.payment_id)
                       ORDER BY created_at LIMIT 100),
    'refunds', ARRAY(SELECT refund_json(r) FROM refunds r WHERE payment_id = b.payment_id ORDER BY created_at LIMIT 100),
    'disputes', ARRAY(SELECT dispute_json(d) FROM disputes d WHERE payment_id = b.payment_id ORDER BY created_at LIMIT 100),
    'transfers', ARRAY(SELECT transfer_json(t) FROM ledger_transfers t WHERE payment_id = b.payment_id ORDER BY id LIMIT 100),
    'lines', ARRAY(SELECT line_json(l) FROM settlement_lines l WHERE id = ANY (b.line_id || ARRAY(
                     SELECT line_id FROM line_matches WHERE subject_id IN (b.subject_id, b.payment_id) LIMIT 100))
                    ORDER BY id)
             || ARRAY(SELECT (line_json(l)::jsonb || jsonb_build_object('agreedFee', agreed))::json
                        FROM batches, jsonb_each(worst_fees) AS worst (line_id, agreed) JOIN settlement_lines l ON l.id = line_id::bigint
                       WHERE batches.id = CASE b.reason WHEN 'FEE_MISMATCH' THEN b.subject::uuid END ORDER BY agreed::bigint - l.fee, l.id),
    'payoutId', (SELECT id FROM followed_payouts WHERE id = as_uuid(b.subject)),
    'bankEntries', ARRAY(SELECT bank_entry_json(m) FROM bank_matches m WHERE as_uuid(b.subject) IN (entry_id, payout_id) ORDER BY booked_on),
    'awaitedAction', (SELECT action_id FROM awaited_breaks WHERE break_id = b.id LIMIT 1),
    'writeOff', CASE WHEN b.status <> 'RESOLVED' THEN (SELECT amounts FROM unbooked_differences(ARRAY[b.id]))
                     WHEN b.resolution = 'WRITTEN_OFF' THEN b.written_off END,
    'history', ARRAY(SELECT audit_json(a) FROM audit_log a WHERE break_id = b.id ORDER BY id LIMIT 1000))
$$;
