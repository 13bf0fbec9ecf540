-- A new payment takes its key and its order, and passes the rules, all in the commit before the PSP is called.

-- A failed or cancelled payment frees its order, but not while the PSP holds money for it. One that was never sent gives way.
CREATE FUNCTION rival_for_order(p payments) RETURNS payments LANGUAGE plpgsql AS $$
DECLARE
  rival payments;
BEGIN
  SELECT * INTO rival FROM payments other
   WHERE merchant_id = p.merchant_id AND order_id = p.order_id AND (part = p.part OR is_imported)
     AND (status NOT IN ('FAILED', 'CANCELLED') OR keeps_money(other))
   ORDER BY status = 'CREATED' LIMIT 1 FOR NO KEY UPDATE;
  IF rival.status = 'CREATED' THEN
    PERFORM end_payment(rival, 'FAILED', 'superseded');
    RETURN NULL;
  END IF;
  RETURN rival;
END $$;

-- It reads none of the order's failed payments, of which a bot can leave thousands.
CREATE FUNCTION has_live_payment(p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM payments WHERE merchant_id = p.merchant_id AND order_id = p.order_id AND part = p.part
                    AND nullif(status IN ('FAILED', 'CANCELLED'), true) = false AND status <> 'CREATED')
$$;

-- False if another payment has taken the order meanwhile.
CREATE FUNCTION insert_payment(p payments, s screening) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF s.verdict = 'block' THEN
    p.status := 'FAILED';
    p.decline_code := 'blocked';
    p.psp_request := NULL;
    p.due_at := NULL;
  ELSIF s.asks <> '{}' THEN
    p.captures_itself := s.asks ? 'hold';
    p.is_hold := p.is_hold OR p.captures_itself;
    p.psp_request := p.psp_request::jsonb || s.asks || jsonb_build_object('capture', NOT p.is_hold);
  END IF;

  INSERT INTO payments (id, merchant_id, psp_account, order_id, part, amount, currency, is_hold, psp_request, metadata, status, decline_code,
                        due_at, customer_id, method_id, saves_for, is_off_session, is_screened, captures_itself, risk_keys)
  VALUES (p.id, p.merchant_id, p.psp_account, p.order_id, p.part, p.amount, p.currency, p.is_hold, p.psp_request, p.metadata, p.status,
          p.decline_code, p.due_at, p.customer_id, p.method_id, p.saves_for, p.is_off_session, is_worth_recording(s), p.captures_itself, p.risk_keys)
  ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  IF p.risk_keys IS NOT NULL OR is_worth_recording(s) THEN
    PERFORM record_screening(p, s);
  END IF;
  IF p.method_id IS NOT NULL THEN
    PERFORM describe_payment(p.id, paid_with) FROM payment_methods WHERE id = p.method_id;
  END IF;
  IF s.verdict = 'block' THEN
    PERFORM move_payment(lock_payment(p.id), 'PaymentFailed');
  END IF;
  RETURN true;
END $$;

-- With 'claimed', `body` is the request to send, unless that is the one which was given.
CREATE FUNCTION claim_payment(
  p_id uuid, p_merchant_id text, p_psp_account text, p_key text, p_request_hash bytea, p_lease_ms int,
  p_order_id text, p_part text, p_amount bigint, p_currency text, p_is_hold boolean, p_psp_request json, p_metadata json,
  p_risk_keys bigint[] DEFAULT NULL, p_told jsonb DEFAULT NULL, p_customer_id text DEFAULT NULL, p_method_id uuid DEFAULT NULL,
  p_saves_for text DEFAULT NULL, p_is_off_session boolean DEFAULT false, p_may_be_card boolean DEFAULT true,
  OUT outcome payment_answer, OUT payment_id uuid, OUT body text
) LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET search_path FROM CURRENT AS $$
DECLARE
  p              payments;
  rival          payments;
  s              screening;
  is_known_order boolean;
BEGIN
  p.due_at := now() + p_lease_ms * interval '1 ms';
  INSERT INTO idempotency_keys (merchant_id, key, request_hash, payment_id)
  VALUES (p_merchant_id, p_key, p_request_hash, p_id) ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    SELECT * INTO outcome, payment_id, body FROM retry_payment_key(p_merchant_id, p_key, p_request_hash, p_psp_account, p.due_at);
    RETURN;
  END IF;

  p.id := p_id;              p.merchant_id := p_merchant_id;  p.psp_account := p_psp_account;  p.order_id := p_order_id;
  p.part := p_part;          p.amount := p_amount;            p.currency := p_currency;        p.is_hold := p_is_hold;
  p.status := 'PROCESSING';  p.psp_request := p_psp_request;  p.metadata := p_metadata;        p.risk_keys := p_risk_keys;
  p.created_at := now();     p.customer_id := p_customer_id;  p.method_id := p_method_id;      p.saves_for := p_saves_for;
  p.is_off_session := p_is_off_session;

  -- Between the look and the insert, another key can take the order. The index then refuses, and we look again.
  outcome := 'in_progress';
  FOR try IN 1..3 LOOP
    is_known_order := EXISTS (SELECT FROM payments WHERE merchant_id = p_merchant_id AND order_id = p_order_id);
    s := screen_request(p, is_known_order, p_told, p_may_be_card);

    -- An order that is paid says so, whatever the rules think of a further try.
    IF is_known_order THEN
      IF s.verdict IS DISTINCT FROM 'block' OR has_live_payment(p) THEN
        rival := rival_for_order(p);
      END IF;
      IF rival.id IS NOT NULL THEN
        SELECT 'order_taken', rival.id, payment_json(rival) INTO outcome, payment_id, body;
        EXIT;
      END IF;
    END IF;

    IF s.verdict = 'wait' THEN
      outcome := 'crowded';
      EXIT;
    ELSIF insert_payment(p, s) THEN
      outcome := 'claimed';
      payment_id := p_id;
      IF s.verdict = 'block' THEN
        SELECT * INTO outcome, body FROM answer_payment_key(p_id, p_key);
      ELSIF s.asks <> '{}' THEN
        body := (SELECT psp_request FROM payments WHERE id = p_id);
      END IF;
      RETURN;
    END IF;
  END LOOP;

  -- A refused request does not use up its key.
  DELETE FROM idempotency_keys k WHERE k.merchant_id = p_merchant_id AND k.key = p_key;
END $$;
