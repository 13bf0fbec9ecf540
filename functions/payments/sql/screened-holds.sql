-- What becomes of a hold once the rules, or a reviewer, have spoken.

CREATE FUNCTION accept_hold(p payments) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  p.status := 'AUTHORIZED';
  p.next_action := NULL;
  p.due_at := next_look_at_hold(p.first_attempt_at);
  IF p.captures_itself THEN
    PERFORM begin_operation(p.id, 'CAPTURE');
    SELECT 'CAPTURE', p.amount, now(), now() INTO p.operation, p.amount_to_capture, p.first_attempt_at, p.due_at;
  END IF;
  PERFORM move_payment(p, 'PaymentAuthorized');
  RETURN 'authorized';
END $$;

CREATE FUNCTION hold_for_review(p payments) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  p.status := 'IN_REVIEW';
  p.next_action := NULL;
  p.due_at := review_ends_at(p);
  PERFORM move_payment(p, 'PaymentInReview');
  RETURN 'authorized';
END $$;

-- Cuadre itself gives it up. As after the merchant's cancel, it keeps its order until the PSP has released it.
CREATE FUNCTION refuse_hold(p payments, p_decline_code text) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  p.status := CASE WHEN is_held(p) THEN p.status ELSE 'PROCESSING' END;
  p.decline_code := p_decline_code;
  PERFORM move_payment(p), discard_method_if_refused(p);
  UPDATE payments SET is_unwanted = true WHERE id = p.id;
  RETURN begin_operation(p.id, 'CANCEL');
END $$;
