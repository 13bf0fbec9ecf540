-- The third side: what the order service says, against the payments.

-- Of two reports with one time, the one further along is the newer.
CREATE FUNCTION report_orders(p_merchant_id text, p_reports jsonb) RETURNS bigint LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH stored AS (
    INSERT INTO orders AS known (merchant_id, order_id, status, amount, currency, updated_at)
    SELECT DISTINCT ON ("orderId") p_merchant_id, "orderId", status, amount, currency, "updatedAt"
      FROM jsonb_to_recordset(p_reports)
        AS report ("orderId" text, status order_status, amount bigint, currency text, "updatedAt" timestamptz)
     ORDER BY "orderId", "updatedAt" DESC, status DESC
    ON CONFLICT (merchant_id, order_id) DO UPDATE
       SET status = excluded.status, amount = excluded.amount, currency = excluded.currency,
           updated_at = excluded.updated_at, needs_review = true
     WHERE (excluded.updated_at, excluded.status) > (known.updated_at, known.status)
        OR known.updated_at > now() + interval '25 hours'  -- Beyond any clock's error, so that time means nothing.
    RETURNING 1
  )
  SELECT count(*) FROM stored
$$;

-- Locks them in the order in which a report does.
CREATE FUNCTION mark_orders_of(p_payment_ids uuid[]) RETURNS void LANGUAGE sql AS $$
  UPDATE orders SET needs_review = true WHERE (merchant_id, order_id) IN (
    SELECT merchant_id, order_id FROM orders o JOIN payments p USING (merchant_id, order_id)
     WHERE p.id = ANY (p_payment_ids) AND NOT needs_review ORDER BY merchant_id, order_id FOR NO KEY UPDATE OF o)
$$;

CREATE FUNCTION payments_of(o orders) RETURNS SETOF payments LANGUAGE sql STABLE AS $$
  SELECT * FROM payments WHERE merchant_id = o.merchant_id AND order_id = o.order_id
$$;

-- Each difference comes with the time from which it counts: an event has 15 minutes to reach its order.
CREATE FUNCTION compare_order(o orders) RETURNS TABLE (f finding, counts_from timestamptz) LANGUAGE sql STABLE AS $$
  WITH paid AS (
    SELECT coalesce(sum(captured_amount), 0)::bigint AS captured, sum(refundable_amount(p)) AS kept,
           bool_or(part = '' AND refundable_amount(p) > 0)
           OR sum(captured_amount) FILTER (WHERE refundable_amount(p) > 0) >= o.amount AS is_paid, max(captured_at) AS captured_at,
           (array_agg(id ORDER BY captured_at DESC))[1] AS payment_id,
           coalesce(min(currency) FILTER (WHERE currency <> o.currency), o.currency) AS currency
      FROM payments_of(o) p WHERE status = 'CAPTURED'
  ), differences AS (
    SELECT NULL::uuid AS part_id, payment_id, captured, currency, captured_at, CASE
      WHEN o.status IN ('created', 'payment_pending')
        THEN CASE WHEN is_paid THEN 'ORDER_NOT_PAID' END
      WHEN o.status = 'refunded'  THEN CASE WHEN kept = captured THEN 'STATUS_MISMATCH' END
      WHEN o.status = 'cancelled' THEN NULL
      WHEN captured = 0           THEN CASE WHEN o.amount > 0 THEN 'ORDER_PAID_WITHOUT_PAYMENT' END
      WHEN currency <> o.currency THEN 'CURRENCY_MISMATCH'
      WHEN captured <> o.amount   THEN 'AMOUNT_MISMATCH'
    END AS reason FROM paid
    UNION ALL
    SELECT id, id, refundable_amount(p), currency, captured_at, 'CANCELLED_ORDER_CHARGED' FROM payments_of(o) p
     WHERE o.status = 'cancelled' AND refundable_amount(p) > 0
  )
  SELECT new_finding(
           coalesce(p.psp_account, m.psp_account), concat_ws(':', 'order', o.id, part_id), reason, 'ORDER', o.merchant_id,
           payment_id, order_id => o.order_id, psp_reference => p.psp_reference, internal_amount => o.amount,
           psp_amount => captured, currency => o.currency, psp_currency => d.currency,
           detail => format('The order is %s, as of %s.', o.status, iso_time(o.updated_at)),
           dates_from => coalesce(d.captured_at, o.updated_at)),
         CASE reason WHEN 'ORDER_NOT_PAID' THEN d.captured_at + interval '15 minutes' ELSE '-infinity' END
    FROM differences d JOIN merchants m ON m.id = o.merchant_id LEFT JOIN payments p ON p.id = d.payment_id
   WHERE reason IS NOT NULL
$$;

CREATE FUNCTION replay_for_break(p_actor text, b breaks) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  event_ids text[] := ARRAY(
    SELECT replay_events(id) FROM payments
     WHERE merchant_id = b.merchant_id AND order_id = b.order_id
       AND (id = b.payment_id OR (b.kind = 'ORDER' AND status IN ('CAPTURED', 'REVERSED'))));
BEGIN
  IF event_ids <> '{}' THEN
    PERFORM audit_break(b, p_actor, 'replayed', json_build_object('eventIds', event_ids));
  END IF;
  RETURN event_ids <> '{}';
END $$;

-- An order that has missed its payment gets the event again, once. Its break opens if the next run finds it unpaid too.
CREATE FUNCTION examine_orders(p_run reconciliation_runs, p_order_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  findings finding[];
  early    finding[];
  due      finding[];
  replays  int;
BEGIN
  SELECT array_agg(f) FILTER (WHERE counts_from <= p_run.as_of), array_agg(f) FILTER (WHERE counts_from > p_run.as_of),
         array_agg(f) FILTER (WHERE counts_from <= greatest(p_run.as_of, now()))
    INTO findings, early, due FROM orders o, compare_order(o) WHERE needs_review AND id = ANY (p_order_ids);
  PERFORM record_findings(p_run.id, findings);

  PERFORM resolve_by_evidence(ARRAY(
    SELECT b.id FROM orders o JOIN breaks b USING (merchant_id, order_id)
     WHERE needs_review AND o.id = ANY (p_order_ids) AND b.kind = 'ORDER'
    EXCEPT
    SELECT b.id FROM unnest(due) f JOIN breaks b USING (subject, reason, psp_account)));

  SELECT count(*) FILTER (WHERE replay_for_break('reconciliation', b)) INTO replays
    FROM unnest(findings) f JOIN breaks b USING (subject, reason, psp_account)
   WHERE reason = 'ORDER_NOT_PAID' AND status = 'SUSPECTED';
  UPDATE reconciliation_runs SET repairs = repairs + replays WHERE id = p_run.id;

  UPDATE orders SET needs_review = false
   WHERE needs_review AND id = ANY (p_order_ids) AND (merchant_id, order_id) NOT IN (
     SELECT merchant_id, order_id FROM unnest(early)
     UNION ALL
     SELECT f.merchant_id, f.order_id FROM unnest(findings) f JOIN breaks b USING (subject, reason, psp_account)
      WHERE status <> 'RESOLVED');
END $$;

CREATE FUNCTION order_json(o orders) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('orderId', o.order_id, 'status', o.status, 'amount', o.amount, 'currency', o.currency,
                           'updatedAt', iso_time(o.updated_at))
$$;
