-- A charge or refund that stays in doubt goes to a person.

CREATE OR REPLACE FUNCTION flag_if_long_undecided(p_record_id uuid, p_since timestamptz, p_last_outcome jsonb)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_since <= now() - interval '23 hours' THEN
    PERFORM open_break(p_record_id, 'UNRESOLVED_OUTCOME', p_detail => format(
      'The last word from the PSP: %s.', concat_ws(', ', replace(p_last_outcome->>'kind', '_', ' '), p_last_outcome->>'cause')));
  END IF;
END $$;

-- Frees the order or the amount on a person's word. If the money turns up after all, it is booked with a break.
CREATE OR REPLACE FUNCTION declare_not_moved(p_break_id uuid, p_operator text, p_reason text)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
  doubt   breaks;
BEGIN
  SELECT * INTO payment FROM payments WHERE id = (SELECT payment_id FROM breaks WHERE id = p_break_id) FOR NO KEY UPDATE;
  SELECT * INTO doubt FROM breaks WHERE id = p_break_id AND reason = 'UNRESOLVED_OUTCOME' AND status = 'OPEN';
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  IF doubt.refund_id IS NULL THEN
    PERFORM fail_payment(payment.id, 'declared_not_charged', NULL, payment.psp_reference);
  ELSE
    PERFORM fail_refund(doubt.refund_id, NULL, NULL);
  END IF;

  INSERT INTO audit_log (actor, action, payment_id, evidence)
  VALUES (p_operator, 'declared_not_moved', payment.id,
          json_build_object('breakId', doubt.id, 'refundId', doubt.refund_id, 'reason', p_reason, 'lastKnown', doubt.detail));
  RETURN true;
END $$;
