-- The answer to POST /v1/payments, and to its retries.

CREATE TYPE payment_answer AS ENUM (
  'claimed', 'accepted', 'declined', 'undecided', 'not_received', 'order_taken', 'in_progress', 'crowded', 'key_reused', 'key_unused');

CREATE FUNCTION key_retention() RETURNS interval LANGUAGE sql IMMUTABLE AS $$
  SELECT interval '72 hours'
$$;

CREATE FUNCTION payment_in_event(p_payment_id uuid, p_sequence int) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT body->>'payment' FROM outbox WHERE stream_id = p_payment_id AND sequence = p_sequence LIMIT 1);
END $$;

-- The payment's present state, which is stored once it is final. An answer that is stored already wins.
CREATE FUNCTION answer_payment_key(p_payment_id uuid, p_key text, OUT outcome payment_answer, OUT body text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  payment payments := lock_payment(p_payment_id);
  used    idempotency_keys;
  same_as int;
BEGIN
  outcome := CASE WHEN is_declined(payment) THEN 'declined'
                  WHEN is_accepted(payment) OR payment.status = 'REQUIRES_ACTION' THEN 'accepted'
                  WHEN payment.status = 'CREATED' THEN 'not_received' ELSE 'undecided' END;

  body := payment_json(payment);
  IF outcome IN ('accepted', 'declined') THEN
    -- Most often its latest event holds the same text.
    same_as := CASE body WHEN payment_in_event(p_payment_id, payment.last_sequence) THEN payment.last_sequence END;
    UPDATE idempotency_keys k
       SET outcome = answer_payment_key.outcome, sequence = same_as,
           body = CASE WHEN same_as IS NULL THEN answer_payment_key.body END
     WHERE merchant_id = payment.merchant_id AND key = p_key AND payment_id = p_payment_id AND k.outcome IS NULL;
  END IF;

  SELECT * INTO used FROM idempotency_keys
   WHERE merchant_id = payment.merchant_id AND key = p_key AND payment_id = p_payment_id;
  outcome := coalesce(used.outcome::payment_answer, outcome);
  body := coalesce(used.body, payment_in_event(p_payment_id, used.sequence), body);
END $$;

-- A retry only reads, unless the PSP provably never received the payment and there is a lease to send it under.
CREATE FUNCTION retry_payment_key(
  p_merchant_id text, p_key text, p_request_hash bytea, p_psp_account text DEFAULT NULL, p_lease_end timestamptz DEFAULT NULL,
  OUT outcome payment_answer, OUT payment_id uuid, OUT body text
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  used    idempotency_keys;
  payment payments;
BEGIN
  SELECT * INTO used FROM idempotency_keys k WHERE k.merchant_id = p_merchant_id AND k.key = p_key;
  payment_id := used.payment_id;

  IF NOT FOUND THEN
    outcome := 'key_unused';
  ELSIF used.request_hash <> p_request_hash THEN
    outcome := 'key_reused';
  ELSIF used.outcome IS NOT NULL THEN
    outcome := used.outcome;
    body := coalesce(used.body, payment_in_event(used.payment_id, used.sequence));
  ELSE
    payment := lock_payment(used.payment_id);
    IF payment.status = 'CREATED' AND payment.psp_account IS DISTINCT FROM p_psp_account THEN
      -- The merchant has moved to another account since, and the payment stays behind.
      PERFORM end_payment(payment, 'FAILED', 'superseded');
      SELECT * INTO outcome, body FROM answer_payment_key(payment.id, p_key);
    ELSIF payment.status = 'CREATED' AND p_lease_end IS NOT NULL THEN
      payment.status := 'PROCESSING';
      payment.first_attempt_at := now();
      payment.due_at := p_lease_end;
      PERFORM move_payment(payment);
      outcome := 'claimed';
      body := payment.psp_request;
    ELSIF is_on_only_attempt(payment) AND payment.due_at > now() THEN
      outcome := 'in_progress';
    ELSE
      SELECT * INTO outcome, body FROM answer_payment_key(payment.id, p_key);
    END IF;
  END IF;
END $$;

CREATE FUNCTION finish_payment_request(p_id uuid, p_key text, p_outcome jsonb, OUT outcome payment_answer, OUT body text)
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  p payments;
BEGIN
  -- The usual case: the payment is just as its new event shows it.
  IF record_charge_outcome(p_id, p_outcome) = 'captured' THEN
    SELECT * INTO p FROM payments WHERE id = p_id;
    UPDATE idempotency_keys k SET outcome = 'accepted', sequence = p.last_sequence
     WHERE merchant_id = p.merchant_id AND key = p_key AND payment_id = p_id AND k.outcome IS NULL;
    IF FOUND THEN
      outcome := 'accepted';
      body := payment_json(p);
      RETURN;
    END IF;
  END IF;
  SELECT * INTO outcome, body FROM answer_payment_key(p_id, p_key);
END $$;
