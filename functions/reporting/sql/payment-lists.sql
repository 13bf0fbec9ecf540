-- Finding payments of any merchant; see functions/contract/console.ts.

-- The next action can hold a secret of the customer's. Of several disputes, the one that matters most is shown.
CREATE FUNCTION found_payment_json(p payments) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT payment_json(p)::jsonb - 'nextAction' || jsonb_build_object(
    'merchantId', p.merchant_id,
    'pendingRefundAmount', (SELECT coalesce(sum(amount), 0) FROM refunds WHERE payment_id = p.id AND status = 'PENDING'),
    'hasRefundSetBack', EXISTS (SELECT FROM refunds WHERE payment_id = p.id AND status = 'PENDING' AND setbacks > 0),
    'disputeStatus', (SELECT status FROM disputes WHERE payment_id = p.id
                       ORDER BY array_position('{OPEN,LOST,INQUIRY,WON,CLOSED}', status) LIMIT 1))
$$;

-- The index on an order begins with the merchant, so each merchant is asked in turn.
CREATE FUNCTION payments_named(p_text text) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT as_uuid(p_text) || ARRAY(
    SELECT ordered.id FROM merchants m, LATERAL (SELECT id FROM payments WHERE merchant_id = m.id AND order_id = p_text OFFSET 0) ordered
    UNION ALL SELECT id FROM payments WHERE psp_reference = p_text OR charge_reference = p_text
    UNION ALL SELECT payment_id FROM refunds WHERE id = as_uuid(p_text) OR psp_reference = p_text
    UNION ALL SELECT payment_id FROM disputes WHERE id = as_uuid(p_text) OR psp_reference = p_text)
$$;

-- Newest first. The payments in flight are few, and have an index of their own. The indexes of the others begin with the
-- merchant. Each call is planned anew, so that the filters choose the index.
CREATE FUNCTION list_payments(
  p_limit int, p_q text DEFAULT NULL, p_status text DEFAULT NULL, p_psp_account text DEFAULT NULL, p_merchant_id text DEFAULT NULL,
  p_from timestamptz DEFAULT NULL, p_to timestamptz DEFAULT NULL, p_cursor uuid DEFAULT NULL
) RETURNS SETOF jsonb LANGUAGE plpgsql STABLE
SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET search_path FROM CURRENT AS $$
DECLARE
  last  payments := (SELECT p FROM payments p WHERE id = p_cursor);
  named uuid[]   := CASE WHEN p_q IS NOT NULL THEN payments_named(p_q) END;
BEGIN
  RETURN QUERY
  WITH matching AS NOT MATERIALIZED (
    SELECT id, created_at, merchant_id, status FROM payments
     WHERE (p_status IS NULL OR status = p_status) AND (p_psp_account IS NULL OR psp_account = p_psp_account)
       AND (p_from IS NULL OR created_at >= p_from) AND (p_to IS NULL OR created_at < p_to)
       AND (p_cursor IS NULL OR (created_at, id) < (last.created_at, p_cursor))
  ), few AS MATERIALIZED (
    SELECT id FROM payments WHERE CASE WHEN p_q IS NULL THEN status IN ('PROCESSING', 'UNKNOWN') ELSE id = ANY (named) END
  ), page AS (
    SELECT id, created_at FROM few, LATERAL (SELECT created_at, merchant_id FROM matching WHERE id = few.id OFFSET 0) found
     WHERE merchant_id = coalesce(p_merchant_id, merchant_id)
    UNION ALL
    SELECT latest.* FROM merchants m, LATERAL (
      SELECT id, created_at FROM matching
       WHERE merchant_id = m.id AND status NOT IN ('PROCESSING', 'UNKNOWN') AND created_at <= coalesce(last.created_at, 'infinity')
       ORDER BY created_at DESC, id DESC LIMIT p_limit) latest
     WHERE m.id = coalesce(p_merchant_id, m.id) AND p_q IS NULL AND coalesce(p_status NOT IN ('PROCESSING', 'UNKNOWN'), true)
    ORDER BY created_at DESC, id DESC LIMIT p_limit
  )
  SELECT (SELECT found_payment_json(p) FROM payments p WHERE id = page.id) FROM page ORDER BY created_at DESC, id DESC;
END $$;
