-- A saved payment method. It is saved while paying, or by a check with no charge, whose outcome may come late.

CREATE FUNCTION method_json(m payment_methods) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'id', m.id, 'customerId', m.customer_id, 'pspAccount', m.psp_account, 'status', m.status, 'nextAction', m.next_action,
    'brand', m.paid_with->'brand', 'last4', m.paid_with->'last4', 'expMonth', m.paid_with->'expMonth', 'expYear', m.paid_with->'expYear',
    'declineCode', m.decline_code, 'pspDeclineCode', m.psp_decline_code, 'createdAt', iso_time(m.created_at))
$$;

CREATE TYPE method_answer AS ENUM ('claimed', 'replayed', 'blocked', 'crowded', 'key_reused', 'key_unused');

-- Without p_psp_customer the PSP cannot be called now, so only an earlier request under this key is answered.
-- Saving tests a card as well as paying does, so it is screened as a payment with no amount.
CREATE FUNCTION claim_method(
  p_id uuid, p_merchant_id text, p_customer_id text, p_lease_ms int, p_psp_request json, p_risk_keys bigint[] DEFAULT NULL,
  p_told jsonb DEFAULT NULL, p_psp_account text DEFAULT NULL, p_psp_customer text DEFAULT NULL, p_key text DEFAULT NULL,
  p_request_hash bytea DEFAULT NULL, OUT outcome method_answer, OUT method json
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  try payments;
  s   screening;
BEGIN
  IF p_psp_customer IS NOT NULL THEN
    SELECT p_id, p_merchant_id, p_customer_id, p_risk_keys, now() INTO try.id, try.merchant_id, try.customer_id, try.risk_keys, try.created_at;
    s := screen_request(try, false, p_told, true);
    INSERT INTO payment_methods (id, merchant_id, customer_id, psp_account, psp_customer, status, due_at, psp_request, request_key, request_hash,
                                 risk_keys)
    SELECT p_id, p_merchant_id, p_customer_id, p_psp_account, p_psp_customer, 'PROCESSING', now() + p_lease_ms * interval '1 ms', p_psp_request,
           p_key, p_request_hash, p_risk_keys WHERE s.verdict IS DISTINCT FROM 'wait' ON CONFLICT DO NOTHING;
    IF FOUND THEN
      -- There is nothing to hold, so only blocks apply.
      s.hits := (SELECT array_agg(hit) FROM unnest(s.hits) hit WHERE "then" IN ('allow', 'block'));
      s.awaited_rules := '{}';
      PERFORM record_screening(try, s);
      outcome := CASE s.verdict WHEN 'block' THEN 'blocked' ELSE 'claimed' END;
      method := CASE s.verdict WHEN 'block' THEN record_method_outcome(p_id, '{"kind": "declined", "declineCode": "blocked"}') END;
      RETURN;
    END IF;
  END IF;
  SELECT CASE request_hash WHEN p_request_hash THEN 'replayed' ELSE 'key_reused' END, method_json(m) INTO outcome, method
    FROM payment_methods m WHERE (merchant_id, request_key) = (p_merchant_id, p_key);
  outcome := coalesce(outcome, CASE s.verdict WHEN 'wait' THEN 'crowded' ELSE 'key_unused' END::method_answer);
END $$;

-- A token that came without its type may be that of a single-use method, such as iDEAL. One that comes with it can be charged again.
CREATE FUNCTION best_token(m payment_methods, p_paid_with jsonb) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN p_paid_with ?& '{token,type}' AND NOT m.paid_with ? 'type' THEN p_paid_with->>'token' ELSE coalesce(m.token, p_paid_with->>'token') END
$$;

-- p_outcome is a MethodOutcome of functions/psp/port.ts. p_is_only_call says that no other call about it can have been made.
CREATE FUNCTION record_method_outcome(p_id uuid, p_outcome jsonb, p_is_only_call boolean DEFAULT false) RETURNS json LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  m    payment_methods;
  said text := p_outcome->>'kind';
BEGIN
  SELECT * INTO STRICT m FROM payment_methods WHERE id = p_id FOR NO KEY UPDATE;
  m.psp_reference := coalesce(m.psp_reference, p_outcome->>'pspReference');
  m.token := CASE said WHEN 'forgotten' THEN NULL WHEN 'verified' THEN best_token(m, p_outcome->'paidWith') ELSE m.token END;
  IF m.status <> 'REMOVED' THEN
    m.paid_with := (coalesce(p_outcome->'paidWith', '{}') - 'token' - 'signals') || m.paid_with;
  END IF;

  IF m.status NOT IN ('PROCESSING', 'REQUIRES_ACTION') THEN
    NULL;
  ELSIF m.token IS NOT NULL THEN
    m.status := 'ACTIVE';
  ELSIF said IN ('declined', 'cancelled') OR (said = 'rejected' AND p_is_only_call) OR m.created_at < now() - interval '23 hours' THEN
    m.decline_code := coalesce(p_outcome->>'declineCode', CASE m.status WHEN 'REQUIRES_ACTION' THEN 'abandoned' ELSE 'expired' END);
    m.psp_decline_code := p_outcome->>'pspCode';
    m.status := 'FAILED';
  ELSIF said = 'action_required' THEN
    m.status := 'REQUIRES_ACTION';
    m.next_action := p_outcome->'nextAction';
  ELSIF said IN ('verified', 'pending') THEN
    m.status := 'PROCESSING';
  END IF;

  UPDATE payment_methods
     SET (status, psp_reference, paid_with, token, decline_code, psp_decline_code)
           = (m.status, m.psp_reference, m.paid_with, m.token, m.decline_code, m.psp_decline_code),
         next_action = CASE m.status WHEN 'REQUIRES_ACTION' THEN m.next_action END,
         psp_request = CASE WHEN m.status = 'PROCESSING' AND m.psp_reference IS NULL THEN psp_request END,
         -- The PSP must forget the token of one that was given up or removed, also if that token comes late.
         -- A webhook may give the token and not the card, which is then asked for.
         due_at = CASE WHEN m.status IN ('PROCESSING', 'REQUIRES_ACTION') OR (m.status <> 'ACTIVE' AND m.token IS NOT NULL)
                         OR (m.status = 'ACTIVE' AND NOT m.paid_with ? 'brand' AND created_at > now() - interval '1 hour')
                       THEN next_try_at(created_at) END
   WHERE id = p_id RETURNING * INTO m;
  RETURN method_json(m);
END $$;

-- A PSP may give the token that it has already for a card, and the customer then has that one method.
CREATE FUNCTION save_paid_method(p payments, p_paid_with jsonb) RETURNS uuid LANGUAGE sql AS $$
  WITH known AS (
    SELECT id FROM payment_methods
     WHERE (psp_account, token, psp_customer) = (p.psp_account, p_paid_with->>'token', p.saves_for) AND status = 'ACTIVE' ORDER BY created_at LIMIT 1
  ), saved AS (
    INSERT INTO payment_methods (id, merchant_id, customer_id, psp_account, psp_customer, status, paid_with, token)
    SELECT gen_random_uuid(), p.merchant_id, p.customer_id, p.psp_account, p.saves_for, 'ACTIVE', p_paid_with - 'token', p_paid_with->>'token'
     WHERE NOT EXISTS (SELECT FROM known) RETURNING id
  )
  SELECT id FROM known UNION ALL SELECT id FROM saved
$$;

-- The PSP must keep it while a charge with it may have to be sent again, or if the customer has saved that card anew.
CREATE FUNCTION is_token_in_use(m payment_methods) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM payment_methods twin WHERE (psp_account, token) = (m.psp_account, m.token) AND (twin.status = 'ACTIVE' OR EXISTS (
      SELECT FROM payments WHERE due_at IS NOT NULL AND method_id = twin.id AND status IN ('PROCESSING', 'UNKNOWN'))))
$$;

-- A MethodWork of functions/payment-methods/settle.ts.
CREATE FUNCTION method_work(m payment_methods) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('methodId', m.id, 'pspAccount', m.psp_account, 'customer', m.psp_customer, 'token', m.token, 'status', m.status,
                           'pspReference', m.psp_reference, 'request', m.psp_request, 'msSinceFirstAttempt', age_ms(m.created_at),
                           'mayBeForgotten', m.status IN ('REMOVED', 'FAILED') AND NOT is_token_in_use(m))
$$;

-- No new payment can use it, or another with its token. Recovery sees to it that the PSP forgets it.
CREATE FUNCTION remove_method(p_id uuid, p_lease_ms int) RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  UPDATE payment_methods m
     SET status = 'REMOVED', next_action = NULL, psp_request = NULL, due_at = CASE WHEN token IS NOT NULL THEN now() + p_lease_ms * interval '1 ms' END
   WHERE id = ANY (p_id || ARRAY(SELECT twin.id FROM payment_methods own JOIN payment_methods twin USING (psp_account, token, psp_customer) WHERE own.id = p_id))
$$;

-- The PSP no longer has it, perhaps because somebody removed it there.
CREATE FUNCTION forget_token(p_account text, p_token text) RETURNS void LANGUAGE sql AS $$
  UPDATE payment_methods SET status = CASE status WHEN 'FAILED' THEN status ELSE 'REMOVED' END, token = NULL, due_at = NULL
   WHERE (psp_account, token) = (p_account, p_token)
$$;

CREATE FUNCTION lease_overdue_methods(p_limit int, p_lease_ms int) RETURNS SETOF json LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH leased AS (
    UPDATE payment_methods m SET due_at = now() + p_lease_ms * interval '1 ms'
     WHERE id IN (SELECT id FROM payment_methods WHERE due_at <= now() ORDER BY due_at LIMIT p_limit FOR NO KEY UPDATE SKIP LOCKED) RETURNING m
  )
  SELECT method_work(m) FROM leased ORDER BY (m).created_at
$$;
