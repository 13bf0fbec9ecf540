-- What can happen to a charge. The API, webhooks, recovery and reconciliation all come through these functions.

CREATE OR REPLACE FUNCTION capture_payment(
  p_id uuid, p_reference text, p_charge_reference text, p_amount bigint, p_currency text
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  UPDATE payments
     SET status = 'CAPTURED', captured_amount = p_amount, captured_at = now(), psp_reference = p_reference,
         charge_reference = p_charge_reference, source = NULL, due_at = NULL, last_sequence = last_sequence + 1
   WHERE id = p_id AND status IN ('CREATED', 'PROCESSING', 'UNKNOWN') AND captured_at IS NULL
     AND amount = p_amount AND currency = p_currency
  RETURNING * INTO payment;
  IF NOT FOUND THEN
    RETURN book_charge_if_unexpected(p_id, p_reference, p_charge_reference, p_amount, p_currency);
  END IF;

  PERFORM post_principal('charge:' || p_id, payment, p_amount, p_currency);
  PERFORM announce('PaymentCaptured', payment);
  PERFORM close_unresolved_outcome(p_id);
  RETURN 'captured';
END $$;

-- The PSP took money that the payment was not waiting for: it had failed, was paid already, or asked for another sum.
CREATE OR REPLACE FUNCTION book_charge_if_unexpected(
  p_id uuid, p_reference text, p_charge_reference text, p_amount bigint, p_currency text
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment      payments;
  is_second    boolean;
  charge_cause text;
BEGIN
  SELECT * INTO STRICT payment FROM payments WHERE id = p_id FOR NO KEY UPDATE;
  is_second := payment.captured_at IS NOT NULL;
  charge_cause := concat_ws(':', 'charge', p_id, CASE WHEN is_second THEN p_reference END);

  IF is_second AND (ARRAY[p_reference, p_charge_reference] && ARRAY[payment.psp_reference, payment.charge_reference]
                    OR EXISTS (SELECT FROM ledger_transfers WHERE cause = charge_cause)) THEN
    RETURN 'already_recorded';
  ELSIF is_second THEN
    UPDATE payments SET last_sequence = last_sequence + 1 WHERE id = p_id RETURNING * INTO payment;
  ELSE
    -- A live payment stays live, so that its order is not charged again on top of this money.
    UPDATE payments
       SET status = CASE WHEN status = 'FAILED' THEN status ELSE 'UNKNOWN' END,
           captured_amount = CASE WHEN currency = p_currency THEN p_amount ELSE 0 END, captured_at = now(),
           psp_reference = p_reference, charge_reference = p_charge_reference,
           source = NULL, due_at = NULL, last_sequence = last_sequence + 1
     WHERE id = p_id
    RETURNING * INTO payment;
  END IF;

  PERFORM post_principal(charge_cause, payment, p_amount, p_currency);
  PERFORM announce('UnexpectedCharge', payment);
  PERFORM close_unresolved_outcome(p_id);
  PERFORM open_break(
    p_id, p_subject => CASE WHEN is_second THEN stray_subject(p_id, p_reference, NULL) END,
    p_psp_reference => p_reference, p_psp_amount => p_amount, p_psp_currency => p_currency,
    p_reason => CASE WHEN is_second                      THEN 'DUPLICATE_AT_PSP'
                     WHEN payment.status = 'FAILED'      THEN 'STATUS_MISMATCH'
                     WHEN payment.currency <> p_currency THEN 'CURRENCY_MISMATCH'
                     ELSE 'AMOUNT_MISMATCH' END);
  RETURN 'unexpected_charge';
END $$;

CREATE OR REPLACE FUNCTION fail_payment(p_id uuid, p_decline_code text, p_psp_code text, p_reference text)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  UPDATE payments
     SET status = 'FAILED', decline_code = p_decline_code, psp_decline_code = p_psp_code,
         psp_reference = coalesce(psp_reference, p_reference),
         source = NULL, due_at = NULL, last_sequence = last_sequence + 1
   WHERE id = p_id AND status IN ('CREATED', 'PROCESSING', 'UNKNOWN') AND captured_at IS NULL
     AND (psp_reference IS NULL OR psp_reference = p_reference)
  RETURNING * INTO payment;
  IF NOT FOUND THEN
    RETURN 'already_recorded';
  END IF;

  PERFORM announce('PaymentFailed', payment);
  PERFORM close_unresolved_outcome(p_id);
  RETURN 'failed';
END $$;

-- True from the claim until anything else is heard or tried: recovery makes a payment UNKNOWN before it sends.
CREATE OR REPLACE FUNCTION is_on_only_attempt(p payments) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.status = 'PROCESSING' AND p.psp_reference IS NULL
$$;

-- p_outcome is a ChargeOutcome of functions/psp/port.ts.
CREATE OR REPLACE FUNCTION record_charge_outcome(p_id uuid, p_outcome jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  kind      text := p_outcome->>'kind';
  reference text := p_outcome->>'pspReference';
  payment   payments;
BEGIN
  IF kind = 'succeeded' THEN
    RETURN capture_payment(
      p_id, reference, p_outcome->>'chargeReference', (p_outcome->>'amount')::bigint, p_outcome->>'currency');
  END IF;

  SELECT * INTO STRICT payment FROM payments WHERE id = p_id FOR NO KEY UPDATE;

  -- A decline speaks of the charge. A refusal speaks of one call only, and proves nothing about an earlier one.
  IF kind = 'declined' OR (kind = 'rejected' AND is_on_only_attempt(payment)) THEN
    RETURN fail_payment(p_id, p_outcome->>'declineCode', p_outcome->>'pspCode', reference);
  ELSIF kind = 'not_received' AND is_on_only_attempt(payment) THEN
    UPDATE payments SET status = 'CREATED', due_at = now() + key_retention() WHERE id = p_id;
    RETURN 'not_received';
  END IF;

  UPDATE payments
     SET psp_reference = coalesce(psp_reference, reference), due_at = next_try_at(first_attempt_at),
         status = CASE WHEN coalesce(psp_reference, reference) IS NULL THEN 'UNKNOWN' ELSE 'PROCESSING' END
   WHERE id = p_id AND status IN ('PROCESSING', 'UNKNOWN') AND captured_at IS NULL;
  RETURN CASE WHEN FOUND THEN 'undecided' ELSE 'already_recorded' END;
END $$;
