-- POST /v1/payments/{id}/refunds. A refusal writes nothing. An operator's keys are kept apart from the merchant's and from
-- other operators', and the refund goes on record.
CREATE FUNCTION request_refund(
  p_id uuid, p_payment_id uuid, p_key text, p_request_hash bytea, p_can_be_sent boolean, p_amount bigint DEFAULT NULL,
  p_reason text DEFAULT NULL, p_operator text DEFAULT NULL, OUT outcome refund_answer, OUT body text
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  payment payments := lock_payment(p_payment_id);
  earlier refunds;
  used    idempotency_keys;
BEGIN
  p_key := coalesce(operators_key(p_operator, p_key), p_key);
  INSERT INTO idempotency_keys (merchant_id, key, request_hash, payment_id)
  VALUES (payment.merchant_id, p_key, p_request_hash, p_payment_id) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    SELECT * INTO used FROM idempotency_keys WHERE merchant_id = payment.merchant_id AND key = p_key;
    outcome := CASE WHEN NOT FOUND THEN 'in_progress' WHEN used.request_hash = p_request_hash THEN 'replayed' ELSE 'key_reused' END;
    body := used.body;
    RETURN;
  END IF;

  SELECT * INTO earlier FROM refunds WHERE merchant_id = payment.merchant_id AND idempotency_key = p_key;
  IF FOUND THEN  -- Its stored answer was purged.
    outcome := CASE WHEN earlier.request_hash = p_request_hash THEN 'replayed' ELSE 'key_reused' END;
    body := refund_json(earlier);
  ELSIF NOT p_can_be_sent THEN
    outcome := 'no_credentials';
  ELSE
    SELECT * INTO outcome, body FROM reserve_refund(payment, p_id, p_amount, p_key, p_request_hash, CASE WHEN payment.is_erased IS NULL THEN p_reason END);
  END IF;

  IF outcome = 'accepted' AND p_operator IS NOT NULL THEN
    PERFORM audit(p_operator, 'refunded', body::json, p_payment_id => p_payment_id);
  END IF;
  IF outcome IN ('accepted', 'replayed') THEN
    UPDATE idempotency_keys k SET outcome = 'accepted', body = request_refund.body WHERE merchant_id = payment.merchant_id AND key = p_key;
  ELSE
    DELETE FROM idempotency_keys WHERE merchant_id = payment.merchant_id AND key = p_key;
  END IF;
END $$;

CREATE FUNCTION operators_key(p_operator text, p_key text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT 'cuadre:' || p_operator || ':' || p_key
$$;

CREATE FUNCTION find_own_refund(p_payment_id uuid, p_operator text, p_key text) RETURNS SETOF json LANGUAGE sql STABLE
SET search_path FROM CURRENT AS $$
  SELECT refund_json(r) FROM refunds r WHERE payment_id = p_payment_id AND idempotency_key = operators_key(p_operator, p_key)
$$;
