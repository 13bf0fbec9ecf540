-- What a person can do about a break. Each action leaves its row in the audit trail, and returns a named outcome.

-- The same words again are a repeat after a lost answer.
CREATE FUNCTION note_break(p_id uuid, p_operator text, p_note text) RETURNS break_answer LANGUAGE sql
SET search_path FROM CURRENT AS $$
  SELECT FROM lock_breaks(ARRAY[p_id]);
  SELECT audit_break(b, p_operator, 'noted', json_build_object('note', p_note)) FROM breaks b
   WHERE id = p_id AND p_note IS DISTINCT FROM (
     SELECT evidence->>'note' FROM audit_log WHERE break_id = p_id AND actor = p_operator AND occurred_at > now() - interval '1 hour'
      ORDER BY id DESC LIMIT 1);
  SELECT 'done'::break_answer;
$$;

CREATE FUNCTION replay_break(p_id uuid, p_operator text) RETURNS break_answer LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT CASE WHEN replay_for_break(p_operator, b) THEN 'done' ELSE 'nothing_to_replay'::break_answer END FROM breaks b WHERE id = p_id
$$;

-- Gives back all that is left of a charge that nobody wanted. Refunding any other payment would
-- take back the money of a paid order.
CREATE FUNCTION refund_break(p_id uuid, p_operator text) RETURNS break_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  b       breaks := (SELECT locked FROM lock_breaks(ARRAY[p_id]) locked);
  outcome refund_answer;
  body    text;
BEGIN
  IF b.status = 'RESOLVED' THEN
    RETURN 'already_resolved';
  ELSIF NOT EXISTS (
    SELECT FROM payments p LEFT JOIN orders o USING (merchant_id, order_id)
     WHERE p.id = b.payment_id
       AND CASE WHEN b.reason = 'CANCELLED_ORDER_CHARGED' THEN o.status = 'cancelled'
                ELSE b.subject IN (p.id::text, 'unwanted:' || p.id) AND p.status IN ('FAILED', 'CANCELLED', 'UNKNOWN') END
  ) THEN
    RETURN 'charge_is_wanted';
  END IF;

  SELECT refund.* INTO outcome, body FROM payments p, refund_the_rest(p, lower(b.reason)) refund WHERE p.id = b.payment_id;
  IF outcome <> 'accepted' THEN
    RETURN CASE outcome WHEN 'disputed' THEN 'disputed' ELSE 'nothing_to_refund' END;
  END IF;

  PERFORM audit_break(b, p_operator, 'refunded', body::json);
  PERFORM resolve_break(b.subject, 'CANCELLED_ORDER_CHARGED');
  PERFORM review_unwanted_charge(b.payment_id);
  RETURN 'done';
END $$;

-- Frees the order or the amount on a person's word. If the money turns up after all, it is booked.
CREATE FUNCTION declare_not_moved(p_id uuid, p_operator text, p_reason text)
RETURNS break_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  payment    payments;
  b          breaks;
  first_sent timestamptz;
BEGIN
  SELECT * INTO payment FROM payments WHERE id = (SELECT payment_id FROM breaks WHERE id = p_id) FOR NO KEY UPDATE;
  SELECT * INTO b FROM breaks WHERE id = p_id AND reason = 'UNRESOLVED_OUTCOME' AND status = 'OPEN';
  IF NOT FOUND THEN
    RETURN 'not_unresolved';
  END IF;

  -- No dashboard shows a call that is on its way, or one that we have yet to make.
  first_sent := CASE WHEN b.refund_id IS NULL THEN payment.first_attempt_at
                     ELSE (SELECT first_attempt_at FROM refunds WHERE id = b.refund_id) END;
  IF b.psp_has_it OR first_sent > now() - unknown_outcome_limit() - interval '5 minutes' THEN
    RETURN 'may_still_move';
  -- A capture that was taken back has used its hold up, even if we never heard that it was made.
  ELSIF payment.operation = 'CAPTURE' AND payment.reversed_charges IS NULL THEN
    PERFORM record_refused_capture(payment, NULL, 'declared_not_captured');
  ELSIF b.refund_id IS NULL AND payment.is_unwanted THEN
    PERFORM cancel_payment(payment, payment.psp_reference);
  ELSIF b.refund_id IS NULL THEN
    PERFORM end_payment(payment, 'FAILED', 'declared_not_charged', NULL, payment.psp_reference);
  ELSE
    PERFORM fail_refund(lock_refund(b.refund_id), NULL, NULL);
  END IF;

  PERFORM audit_break(b, p_operator, 'declared_not_moved',
                      json_build_object('refundId', b.refund_id, 'reason', p_reason, 'lastKnown', b.detail));
  RETURN 'done';
END $$;
