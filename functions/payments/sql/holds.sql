-- What comes before a capture: authentication, a hold, and the end of either.

-- In case the webhook about its expiry is lost. Most holds last a week.
CREATE FUNCTION next_look_at_hold(p_since timestamptz) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT greatest(p_since + interval '7 days', now() + interval '1 day')
$$;

-- While a cancel could not free the order, the customer may as well finish.
CREATE FUNCTION is_abandoned(p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p.status = 'REQUIRES_ACTION' AND p.operation IS NULL
     AND coalesce(p.action_expires_at, p.pending_until, p.first_attempt_at + interval '30 minutes') <= now()
$$;

-- Records the intent. From p_due_at on, recovery carries it out.
CREATE FUNCTION begin_operation(p_id uuid, p_kind text, p_due_at timestamptz DEFAULT now()) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  UPDATE payments SET operation = p_kind, operation_id = gen_random_uuid(), first_attempt_at = now(), due_at = p_due_at
   WHERE id = p_id AND operation IS NULL;
  RETURN CASE WHEN FOUND THEN 'undecided' ELSE 'already_recorded' END;
END $$;

-- For a payment that we will not use, and that could still take money. It keeps its order until the PSP has ended it.
CREATE FUNCTION cancel_at_psp(p payments, p_reference text, p_decline_code text DEFAULT NULL, p_psp_code text DEFAULT NULL)
RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  p.status := CASE WHEN p.status = 'REQUIRES_ACTION' THEN p.status ELSE 'UNKNOWN' END;
  p.psp_reference := coalesce(p.psp_reference, p_reference);
  p.psp_request := NULL;
  p.decline_code := coalesce(p.decline_code, p_decline_code);
  p.psp_decline_code := coalesce(p.psp_decline_code, p_psp_code);
  PERFORM move_payment(p);
  RETURN begin_operation(p.id, 'CANCEL');
END $$;

CREATE FUNCTION record_authorization(p payments, o charge_outcome) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF o."isCapturedUnlessHeld" AND NOT p.is_hold THEN
    RETURN capture_payment(p, o."pspReference", o."pspReference", o.amount, o.currency);
  ELSIF NOT is_undecided(p) AND p.psp_reference IS NULL THEN
    RETURN flag_unexpected_hold(p, o."pspReference");
  ELSIF p.psp_reference <> o."pspReference" THEN
    RETURN 'ignored';
  ELSIF NOT is_undecided(p) OR is_held(p) OR p.status = 'REVERSED' OR p.operation IS NOT NULL THEN
    RETURN 'already_recorded';
  ELSIF p.is_unwanted OR NOT p.is_hold OR (p.amount, p.currency) <> (o.amount, o.currency) THEN
    RETURN cancel_at_psp(p, o."pspReference", CASE WHEN NOT p.is_unwanted THEN 'amount_not_accepted' END);
  ELSIF o."isUndescribed" AND awaits_card(p) THEN
    RETURN 'ignored';  -- A lookup or a webhook will tell of the card.
  END IF;

  p.psp_reference := o."pspReference";
  p.psp_request := NULL;
  p.first_attempt_at := now();
  p.hold_expires_at := coalesce(o."expiresAt", now() + interval '7 days');
  PERFORM resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  RETURN CASE CASE WHEN p.is_screened THEN screen_card(p) END
           WHEN 'block' THEN refuse_hold(p, 'blocked') WHEN 'review' THEN hold_for_review(p) ELSE accept_hold(p) END;
END $$;

-- The hold turned up after a person had declared that nothing moved.
CREATE FUNCTION flag_unexpected_hold(p payments, p_reference text) RETURNS effect LANGUAGE sql AS $$
  UPDATE payments SET psp_reference = p_reference WHERE id = p.id;
  SELECT open_break(p.id, 'STATUS_MISMATCH', p_subject => 'hold:' || p.id, p_psp_reference => p_reference,
                    p_detail => 'The payment has ended, but the PSP has a hold for it. Release that there.');
  SELECT 'flagged'::effect;
$$;

-- If we had ended it already, its reference is kept, so that older news of its hold opens no break.
CREATE FUNCTION record_cancellation(p payments, p_reference text) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT is_undecided(p) AND coalesce(p.psp_reference, p_reference) = p_reference THEN
    UPDATE payments SET psp_reference = p_reference WHERE id = p.id AND psp_reference IS NULL;
    PERFORM resolve_break('hold:' || p.id, 'STATUS_MISMATCH');
  END IF;
  RETURN cancel_payment(p, p_reference);
END $$;

-- Authentication can take several steps, each with an action of its own.
CREATE FUNCTION record_required_action(p payments, o charge_outcome) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT awaits_outcome(p, o."pspReference") OR is_held(p) OR p.status = 'REVERSED' OR p.operation IS NOT NULL THEN
    RETURN 'ignored';
  ELSIF p.status = 'REQUIRES_ACTION' AND p.next_action::text = o."nextAction"::text THEN
    RETURN 'already_recorded';
  -- The customer never gets this action, so nothing can come of it.
  ELSIF p.is_unwanted AND o."lifetimeMs" IS NOT NULL AND p.next_action IS NULL THEN
    RETURN cancel_payment(p, o."pspReference");
  ELSIF p.is_unwanted THEN
    RETURN cancel_at_psp(p, o."pspReference");
  END IF;

  p.status := 'REQUIRES_ACTION';
  p.psp_reference := coalesce(p.psp_reference, o."pspReference");
  p.psp_request := NULL;
  p.first_attempt_at := CASE WHEN p.next_action IS NULL THEN now() ELSE p.first_attempt_at END;
  p.next_action := o."nextAction";
  p.pending_until := now() + o."pendingMs" * interval '1 ms';
  p.action_expires_at := coalesce(p.action_expires_at, date_trunc('second', now() + o."lifetimeMs" * interval '1 ms'));
  p.due_at := next_try_at(now());
  PERFORM move_payment(p, 'PaymentRequiresAction'), resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  RETURN 'action_required';
END $$;

-- The hold stands, as far as we know, and can be captured or cancelled anew.
CREATE FUNCTION record_refused_capture(p payments, p_reference text, p_psp_code text) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT awaits_outcome(p, p_reference) OR p.operation IS DISTINCT FROM 'CAPTURE' THEN
    RETURN 'ignored';
  END IF;

  p.operation := NULL;
  p.amount_to_capture := NULL;
  p.psp_decline_code := coalesce(p_psp_code, 'refused');
  p.due_at := next_try_at(now());
  PERFORM resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  IF p.captures_itself THEN  -- Its merchant knows of no hold, and would never end it.
    PERFORM refuse_hold(p, 'processing_error');
  ELSE
    PERFORM move_payment(p, 'PaymentAuthorized');
  END IF;
  RETURN 'capture_refused';
END $$;

-- It can take no money any more. One that was cancelled because it had been declined has failed.
CREATE FUNCTION cancel_payment(p payments, p_reference text) RETURNS effect LANGUAGE sql AS $$
  SELECT CASE
    WHEN p.is_unwanted AND p.decline_code IN ('rejected_in_review', 'review_expired') THEN end_payment(p, 'CANCELLED', p.decline_code, NULL, p_reference)
    WHEN p.is_unwanted AND p.decline_code IN ('blocked', 'processing_error')
      THEN end_payment(p, 'FAILED', p.decline_code, p.psp_decline_code, p_reference)
    WHEN p.is_unwanted THEN end_payment(p, 'CANCELLED', 'cancelled', NULL, p_reference)
    WHEN p.decline_code IS NOT NULL OR p.status = 'REVERSED'
      THEN end_payment(p, 'FAILED', coalesce(p.decline_code, 'card_declined'), p.psp_decline_code, p_reference)
    ELSE end_payment(p, 'CANCELLED', CASE WHEN p.next_action IS NULL THEN 'released' ELSE 'abandoned' END, NULL, p_reference)
  END
$$;

-- The PSP says that it authorised nothing between two times. Time alone proves too little: the customer may have
-- finished, and the webhook be late.
CREATE FUNCTION record_nothing_to_cancel(p payments, o charge_outcome) RETURNS effect LANGUAGE sql AS $$
  SELECT CASE WHEN o.since <= p.created_at AND o."asOf" >= order_held_until(p) THEN cancel_payment(p, p.psp_reference) ELSE 'ignored' END
$$;

-- An authorisation has ended. This can overtake the webhook of a partial capture, and need not say how much was left.
CREATE FUNCTION record_release(p payments, o charge_outcome) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  o."chargeReference" := o."pspReference";
  IF o."beatsAutomaticCapture" AND has_extra_charge(p.id, o."pspReference") THEN
    RETURN reverse_charge(p, o);
  ELSIF p.psp_reference <> o."pspReference" OR (o.amount <> p.amount AND p.operation IS NULL) THEN
    RETURN 'ignored';
  ELSIF p.operation = 'CAPTURE' THEN
    RETURN 'unmatched';  -- It waits for the capture's own end.
  ELSIF o."beatsAutomaticCapture" AND NOT p.is_hold THEN
    PERFORM reverse_charge(p, o);
  END IF;
  RETURN record_cancellation(lock_payment(p.id), o."pspReference");
END $$;
