-- A capture, a cancel or the result of an authentication, in two calls: one before the PSP, and one after it.

CREATE TYPE operation_kind AS ENUM ('CAPTURE', 'CANCEL', 'DETAILS');
CREATE TYPE operation_answer AS ENUM (
  'claimed', 'done', 'pending', 'declined', 'wrong_state', 'above_hold', 'not_received', 'no_permit', 'in_progress', 'key_reused');

-- The payment's present state, which is stored once the operation has ended. An answer that is stored already wins.
CREATE FUNCTION answer_operation_key(
  p_payment_id uuid, p_key text, p_kind operation_kind, p_is_answered boolean, OUT outcome operation_answer, OUT body text
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  p    payments := lock_payment(p_payment_id);
  used idempotency_keys;
BEGIN
  SELECT * INTO used FROM idempotency_keys WHERE merchant_id = p.merchant_id AND key = p_key AND payment_id = p.id;
  body := coalesce(used.body, payment_json(p)::text);
  outcome := coalesce(used.outcome, CASE p_kind
    -- Another operation can begin only after this capture was refused.
    WHEN 'CAPTURE' THEN CASE WHEN used.operation_id <> p.operation_id THEN 'wrong_state'
                             WHEN p.status IN ('CAPTURED', 'REVERSED') THEN 'done'
                             WHEN p.operation = 'CAPTURE' OR p.status = 'UNKNOWN' THEN 'pending' ELSE 'wrong_state' END
    WHEN 'CANCEL'  THEN CASE WHEN p.status IN ('CANCELLED', 'FAILED') THEN 'done' ELSE 'pending' END
    ELSE CASE WHEN is_declined(p) THEN 'declined'
              WHEN is_accepted(p) OR p.status = 'REVERSED' THEN 'done'
              WHEN p.status = 'REQUIRES_ACTION' AND p.operation IS NULL AND p_is_answered THEN 'done' ELSE 'pending' END
  END);

  IF used.body IS NULL AND outcome <> 'pending' THEN
    UPDATE idempotency_keys k SET outcome = answer_operation_key.outcome, body = answer_operation_key.body
     WHERE k.merchant_id = used.merchant_id AND k.key = used.key;
  END IF;
END $$;

-- For a new request: 'claimed' if the PSP must be called, 'pending' if the payment's state is the answer, or a refusal.
CREATE FUNCTION admit_operation(p payments, p_kind operation_kind, p_amount bigint) RETURNS operation_answer LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE
    WHEN p_kind = 'DETAILS' THEN CASE WHEN p.status = 'REQUIRES_ACTION' AND p.operation IS NULL THEN 'claimed' ELSE 'pending' END
    WHEN p_kind = 'CAPTURE' THEN CASE WHEN NOT is_idle_hold(p) THEN 'wrong_state'
                                      WHEN p_amount > p.amount THEN 'above_hold' ELSE 'claimed' END
    WHEN NOT is_undecided(p) OR p.status = 'REVERSED' OR p.operation = 'CAPTURE' THEN 'wrong_state'
    WHEN (is_held(p) OR p.status = 'REQUIRES_ACTION') AND p.operation IS NULL THEN 'claimed'
    ELSE 'pending'
  END::operation_answer
$$;

-- p_lease_ms is null if the PSP cannot be called now. A refusal writes nothing, and returns the payment that explains it.
CREATE FUNCTION claim_operation(
  p_payment_id uuid, p_key text, p_request_hash bytea, p_kind operation_kind, p_amount bigint DEFAULT NULL,
  p_lease_ms int DEFAULT NULL,
  OUT outcome operation_answer, OUT body text, OUT is_replay boolean
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  payment payments := lock_payment(p_payment_id);
  used    idempotency_keys;
  step    operation_answer;
  lease   timestamptz := now() + p_lease_ms * interval '1 ms';
BEGIN
  SELECT * INTO used FROM idempotency_keys WHERE merchant_id = payment.merchant_id AND key = p_key;
  is_replay := used.outcome IS NOT NULL;

  -- A retry only reads. Only the caller has an authentication's result, so that is sent again.
  step := CASE WHEN used.request_hash <> p_request_hash THEN 'key_reused'
               WHEN is_replay THEN used.outcome::operation_answer
               WHEN used.leased_until > now() THEN 'in_progress'
               WHEN used.key IS NOT NULL AND p_kind <> 'DETAILS' THEN 'pending'
               ELSE admit_operation(payment, p_kind, p_amount) END;
  IF step NOT IN ('claimed', 'pending') OR (step = 'claimed' AND p_lease_ms IS NULL) THEN
    outcome := CASE step WHEN 'claimed' THEN 'no_permit' ELSE step END;
    body := coalesce(used.body, payment_json(payment)::text);
    RETURN;
  END IF;

  INSERT INTO idempotency_keys (merchant_id, key, request_hash, payment_id)
  VALUES (payment.merchant_id, p_key, p_request_hash, p_payment_id) ON CONFLICT DO NOTHING;
  IF NOT FOUND AND used.key IS NULL THEN
    outcome := 'key_reused';
    RETURN;
  ELSIF used.key IS NULL AND p_kind <> 'DETAILS' THEN
    UPDATE payments
       SET is_unwanted = p_kind = 'CANCEL', amount_to_capture = CASE p_kind WHEN 'CAPTURE' THEN coalesce(p_amount, amount) END
     WHERE id = p_payment_id
    RETURNING * INTO payment;
    PERFORM cancel_payment(payment, NULL) WHERE payment.status = 'CREATED';
    PERFORM begin_operation(p_payment_id, p_kind::text, lease) WHERE step = 'claimed';
  END IF;

  IF step = 'claimed' THEN
    SELECT * INTO payment FROM payments WHERE id = p_payment_id;
    UPDATE idempotency_keys SET leased_until = lease, operation_id = payment.operation_id
     WHERE merchant_id = payment.merchant_id AND key = p_key;
    outcome := 'claimed';
    body := psp_work(payment);
  ELSE
    SELECT * INTO outcome, body FROM answer_operation_key(p_payment_id, p_key, p_kind, false);
  END IF;
END $$;

CREATE FUNCTION finish_operation_request(
  p_id uuid, p_key text, p_kind operation_kind, p_outcome jsonb, OUT outcome operation_answer, OUT body text
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  merchant text := (SELECT merchant_id FROM payments WHERE id = p_id);
BEGIN
  PERFORM record_charge_outcome(p_id, p_outcome);

  -- Recovery cannot send details, so the caller must, and the key stays free for that.
  IF p_kind = 'DETAILS' AND p_outcome->>'kind' IN ('rejected', 'not_received') THEN
    DELETE FROM idempotency_keys k WHERE merchant_id = merchant AND key = p_key AND k.body IS NULL;
    outcome := 'not_received';
  ELSE
    UPDATE idempotency_keys SET leased_until = NULL WHERE merchant_id = merchant AND key = p_key;
    SELECT * INTO outcome, body FROM answer_operation_key(p_id, p_key, p_kind, p_outcome->>'kind' = 'action_required');
  END IF;
END $$;
