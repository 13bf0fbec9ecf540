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
  PERFORM move_payment(p);
  UPDATE payments SET is_unwanted = true WHERE id = p.id;
  RETURN begin_operation(p.id, 'CANCEL');
END $$;

-- A rule has asked for a review that it could have, and nobody has approved it.
CREATE FUNCTION lacks_approval(p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce(bool_and("then" IN ('review', 'authenticate'))
                  AND bool_or("then" = 'review' AND (p.hold_expires_at IS NOT NULL OR "ifCannotHold" IS DISTINCT FROM 'allow')), false)
    FROM screenings JOIN rule_sets USING (version) JOIN rule_hits h USING (record_id, merchant_id), rules_in(rules)
   WHERE record_id = p.id AND review IS DISTINCT FROM 'approved' AND name = h.rule AND NOT is_shadow
$$;

-- A card pays for nothing else while the payment that saved it awaits a review, and is removed if that is never let through.
CREATE FUNCTION let_saved_method_follow(p payments) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m            payment_methods := (SELECT row FROM payment_methods row WHERE id = p.method_id AND status IN ('ACTIVE', 'PROCESSING'));
  is_new       boolean         := m.created_at >= p.created_at;
  is_kept_back boolean         := lacks_approval(p) AND p.captured_at IS NULL;
BEGIN
  IF p.decline_code IN ('blocked', 'rejected_in_review') OR (is_new AND is_kept_back AND NOT is_undecided(p)) THEN
    PERFORM remove_method(m.id, 0);
  ELSIF is_new THEN
    UPDATE payment_methods SET status = CASE WHEN is_kept_back THEN 'PROCESSING' ELSE 'ACTIVE' END WHERE id = m.id;
  END IF;
END $$;
