-- What can happen to a refund. Each function locks the payment's row first.

CREATE OR REPLACE FUNCTION lock_payment_of_refund(p_refund_id uuid) RETURNS payments LANGUAGE sql AS $$
  SELECT * FROM payments WHERE id = (SELECT payment_id FROM refunds WHERE id = p_refund_id) FOR NO KEY UPDATE
$$;

-- Counts the attempt before it is made, so that a worker which dies leaves doubt behind. Null if nothing is to be sent.
CREATE OR REPLACE FUNCTION begin_refund_attempt(p_id uuid, p_lease_ms int) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  payment payments := lock_payment_of_refund(p_id);
  refund  refunds;
BEGIN
  UPDATE refunds
     SET attempts = attempts + 1, first_attempt_at = coalesce(first_attempt_at, now()),
         due_at = now() + p_lease_ms * interval '1 ms'
   WHERE id = p_id AND status = 'PENDING' AND due_at IS NOT NULL
  RETURNING * INTO refund;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  RETURN json_build_object(
    'refundId', refund.id, 'amount', refund.amount, 'currency', payment.currency, 'pspAccount', payment.psp_account,
    'paymentReference', payment.psp_reference, 'pspReference', refund.psp_reference,
    'attempts', refund.attempts, 'ageMs', age_ms(refund.first_attempt_at));
END $$;

CREATE OR REPLACE FUNCTION complete_refund(p_id uuid, p_reference text, p_amount bigint, p_currency text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments := lock_payment_of_refund(p_id);
  refund  refunds;
BEGIN
  UPDATE refunds SET status = 'SUCCEEDED', succeeded_at = now(), psp_reference = p_reference, due_at = NULL
   WHERE id = p_id AND status = 'PENDING' AND amount = p_amount AND payment.currency = p_currency
  RETURNING * INTO refund;

  IF NOT FOUND THEN
    -- The PSP refunded another sum. Ours stays reserved, and is not sent again, until a person has looked.
    UPDATE refunds SET psp_reference = p_reference, due_at = NULL WHERE id = p_id AND status = 'PENDING';
    IF NOT FOUND THEN
      RETURN 'already_recorded';
    END IF;
    PERFORM open_break(p_id, 'STATUS_MISMATCH', p_psp_amount => p_amount, p_psp_currency => p_currency);
    RETURN 'unexpected_refund';
  END IF;

  UPDATE payments SET last_sequence = last_sequence + 1 WHERE id = payment.id RETURNING * INTO payment;
  PERFORM post_principal('refund:' || p_id, payment, -refund.amount, payment.currency);
  PERFORM announce('RefundSucceeded', payment, refund);
  PERFORM close_unresolved_outcome(p_id);
  RETURN 'refunded';
END $$;

-- Also for a refund that had succeeded, and that the bank sent back.
CREATE OR REPLACE FUNCTION fail_refund(p_id uuid, p_reference text, p_psp_code text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments := lock_payment_of_refund(p_id);
  refund  refunds;
BEGIN
  UPDATE refunds
     SET status = 'FAILED', psp_reference = coalesce(psp_reference, p_reference), psp_failure_code = p_psp_code,
         due_at = NULL
   WHERE id = p_id AND status <> 'FAILED' AND (psp_reference IS NULL OR psp_reference = p_reference)
  RETURNING * INTO refund;
  IF NOT FOUND THEN
    RETURN 'already_recorded';
  END IF;

  UPDATE payments SET refunded_amount = refunded_amount - refund.amount, last_sequence = last_sequence + 1
   WHERE id = payment.id
  RETURNING * INTO payment;
  IF refund.succeeded_at IS NOT NULL THEN
    PERFORM post_principal('refund_returned:' || p_id, payment, refund.amount, payment.currency);
  END IF;
  PERFORM announce('RefundFailed', payment, refund);
  PERFORM close_unresolved_outcome(p_id);
  RETURN 'failed';
END $$;

-- p_outcome is a RefundOutcome of functions/psp/port.ts.
CREATE OR REPLACE FUNCTION record_refund_outcome(p_id uuid, p_outcome jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  kind            text := p_outcome->>'kind';
  reference       text := p_outcome->>'pspReference';
  is_only_attempt boolean;
BEGIN
  PERFORM lock_payment_of_refund(p_id);
  SELECT attempts = 1 AND psp_reference IS NULL INTO STRICT is_only_attempt FROM refunds WHERE id = p_id;

  IF kind = 'succeeded' THEN
    RETURN complete_refund(p_id, reference, (p_outcome->>'amount')::bigint, p_outcome->>'currency');
  ELSIF kind = 'failed' OR (kind = 'rejected' AND is_only_attempt) THEN
    RETURN fail_refund(p_id, reference, p_outcome->>'pspCode');
  ELSIF kind = 'not_received' AND is_only_attempt THEN
    UPDATE refunds SET attempts = 0, first_attempt_at = NULL WHERE id = p_id;
  END IF;

  UPDATE refunds SET psp_reference = coalesce(psp_reference, reference), due_at = next_try_at(created_at)
   WHERE id = p_id AND due_at IS NOT NULL;
  RETURN CASE WHEN FOUND THEN 'undecided' ELSE 'already_recorded' END;
END $$;
