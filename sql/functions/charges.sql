-- What can happen to a charge. The API, webhooks, recovery and reconciliation all come through these functions.

-- It holds its order, and the PSP holds no money for it that we know of.
CREATE OR REPLACE FUNCTION is_undecided(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status IN ('CREATED', 'PROCESSING', 'UNKNOWN', 'REVERSED') AND p.captured_at IS NULL
$$;

-- True from the claim until anything else is heard or tried: recovery makes a payment UNKNOWN before it sends.
CREATE OR REPLACE FUNCTION is_on_only_attempt(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'PROCESSING' AND p.psp_reference IS NULL
$$;

-- News of a capture can arrive after that of its reversal. After any reversal, a capture must name its charge.
CREATE OR REPLACE FUNCTION may_be_reversed(p payments, p_charge_reference text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.reversed_charges IS NOT NULL AND coalesce(p_charge_reference = ANY (p.reversed_charges), true)
$$;

CREATE OR REPLACE FUNCTION charge_cause(p payments) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT concat_ws(':', 'charge', p.id, cardinality(p.reversed_charges))
$$;

CREATE OR REPLACE FUNCTION capture_payment(
  p_id uuid, p_reference text, p_charge_reference text, p_amount bigint, p_currency text
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  UPDATE payments p
     SET status = 'CAPTURED', captured_amount = p_amount, captured_at = now(), psp_reference = p_reference,
         charge_reference = p_charge_reference, source = NULL, due_at = NULL, last_sequence = last_sequence + 1
   WHERE id = p_id AND is_undecided(p) AND NOT may_be_reversed(p, p_charge_reference)
     AND amount = p_amount AND currency = p_currency
  RETURNING * INTO payment;
  IF NOT FOUND THEN
    RETURN book_charge_if_unexpected(p_id, p_reference, p_charge_reference, p_amount, p_currency);
  END IF;

  PERFORM post_principal(charge_cause(payment), payment, p_amount, p_currency);
  PERFORM announce('PaymentCaptured', payment);
  PERFORM review_refund_cover(payment);
  PERFORM resolve_break(p_id::text, 'UNRESOLVED_OUTCOME');
  RETURN 'captured';
END $$;

CREATE OR REPLACE FUNCTION fail_payment(p_id uuid, p_decline_code text, p_psp_code text, p_reference text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  UPDATE payments p
     SET status = 'FAILED', decline_code = p_decline_code, psp_decline_code = p_psp_code,
         psp_reference = coalesce(psp_reference, p_reference),
         source = NULL, due_at = NULL, last_sequence = last_sequence + 1
   WHERE id = p_id AND is_undecided(p) AND (psp_reference IS NULL OR psp_reference = p_reference)
  RETURNING * INTO payment;
  IF NOT FOUND THEN
    RETURN 'already_recorded';
  END IF;

  PERFORM announce('PaymentFailed', payment);
  PERFORM resolve_break(p_id::text, 'UNRESOLVED_OUTCOME');
  RETURN 'failed';
END $$;

-- Once the PSP has named the payment, it is only ever looked up, and its token is no longer needed.
CREATE OR REPLACE FUNCTION defer_payment(p_id uuid, p_outcome jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  reference text := p_outcome->>'pspReference';
  since     timestamptz;
BEGIN
  UPDATE payments p
     SET psp_reference = coalesce(psp_reference, reference), due_at = next_try_at(first_attempt_at),
         source = CASE WHEN reference IS NULL THEN source END,
         status = CASE WHEN status = 'REVERSED' THEN status
                       WHEN coalesce(psp_reference, reference) IS NULL THEN 'UNKNOWN' ELSE 'PROCESSING' END
   WHERE id = p_id AND is_undecided(p) AND (status <> 'CREATED' OR reference IS NOT NULL)
  RETURNING first_attempt_at INTO since;
  IF NOT FOUND THEN
    RETURN 'already_recorded';
  END IF;

  PERFORM flag_if_long_undecided(p_id, since, p_outcome);
  RETURN 'undecided';
END $$;

-- p_outcome is a ChargeOutcome of functions/psp/port.ts. A decline may be older than a reversal, so it ends a REVERSED
-- payment only if the PSP was asked while the payment was so.
CREATE OR REPLACE FUNCTION record_charge_outcome(p_id uuid, p_outcome jsonb, p_status_when_asked text DEFAULT NULL)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  kind      text   := p_outcome->>'kind';
  reference text   := p_outcome->>'pspReference';
  charge    text   := p_outcome->>'chargeReference';
  amount    bigint := p_outcome->>'amount';
  currency  text   := p_outcome->>'currency';
  result    text   := 'already_recorded';
  payment   payments;
BEGIN
  IF kind = 'succeeded' THEN
    result := capture_payment(p_id, reference, charge, amount, currency);
  ELSE
    SELECT * INTO STRICT payment FROM payments WHERE id = p_id FOR NO KEY UPDATE;

    IF payment.status = 'REVERSED' AND kind = 'declined' AND p_status_when_asked IS DISTINCT FROM 'REVERSED' THEN
      RETURN 'undecided';
    END IF;

    -- A decline speaks of the charge. A refusal speaks of one call only, and proves nothing about an earlier one.
    IF kind = 'declined' OR (kind = 'rejected' AND is_on_only_attempt(payment)) THEN
      result := fail_payment(p_id, p_outcome->>'declineCode', p_outcome->>'pspCode', reference);
    ELSIF kind = 'not_received' AND is_on_only_attempt(payment) THEN
      UPDATE payments SET status = 'CREATED', due_at = now() + key_retention() WHERE id = p_id;
      result := 'not_received';
    ELSIF kind = 'reversed' THEN
      result := reverse_charge(payment, reference, charge, amount, currency);
    END IF;
  END IF;

  RETURN CASE WHEN result = 'already_recorded' THEN defer_payment(p_id, p_outcome) ELSE result END;
END $$;
