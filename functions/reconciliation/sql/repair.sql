-- Money that a file shows and we never heard of is booked through the ordinary transition. No repair changes an amount
-- or a currency. Each returns the transition's outcome, or null if the line proves too little.

-- It takes a line that names the record, and no other payment. The new status is published and acted on, so it stays
-- even if the line is withdrawn.
CREATE FUNCTION repair_status(b breaks, line settlement_lines) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  ours our_records := (SELECT r FROM our_records r WHERE id = b.subject_id);
BEGIN
  IF ours.is_booked OR line.psp_reference IS NULL OR line.is_reversal
     OR EXISTS (SELECT FROM refunds WHERE id = ours.id AND setbacks > 0)
     OR EXISTS (SELECT FROM line_matches WHERE line_id = line.id AND matched_by = 'amount')
     OR EXISTS (SELECT FROM payments
                 WHERE psp_reference = line.psp_reference AND psp_account = line.psp_account AND id <> ours.payment_id) THEN
    RETURN NULL;
  END IF;

  RETURN CASE ours.kind
    WHEN 'CHARGE' THEN capture_payment(lock_payment(ours.id), line.psp_reference, line.charge_reference, line.amount, line.currency)
    ELSE complete_refund(lock_refund(ours.id), b.own_reference) END;
END $$;

-- Not if a webhook has brought the line's record since it was matched; the next run pairs them. Nor if the line could
-- never be matched to a record of this payment, as when it is about a second charge under the payment's id.
CREATE FUNCTION may_make_record(l settlement_lines, p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT NOT EXISTS (SELECT FROM records_named_by(l))
     AND (payment_named(l.psp_account, l.psp_reference, l.charge_reference) = p.id
          OR (sure_reference(l) IS NOT NULL AND NOT are_other_payments(p.psp_reference, l.psp_reference))) IS TRUE
$$;

-- A user's export is never repaired, as its breaks have no payment.
CREATE FUNCTION repair_if_proven(p_run_id uuid, b breaks) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  line    settlement_lines;
  ours    our_records;
  payment payments;
  outcome effect;
BEGIN
  SELECT * INTO payment FROM payments WHERE id = b.payment_id FOR NO KEY UPDATE;
  SELECT * INTO line FROM settlement_lines WHERE id = b.line_id AND replaced_by IS NULL;
  SELECT * INTO ours FROM our_records WHERE id = b.subject_id;
  IF payment.id IS NULL OR payment.decline_code = 'withdrawn' OR line.id IS NULL OR line.amount = 0
     OR (line.amount, line.currency) <> (coalesce(ours.amount, b.psp_amount), coalesce(ours.currency, payment.currency))
     OR (ours.id IS NULL AND NOT may_make_record(line, payment)) THEN
    RETURN false;
  END IF;

  PERFORM book_as_of(day_of(line_time(line)));
  outcome := coalesce(undo_dispute_without_line(ours.id), undo_refund_without_line(ours.refund_id), CASE
    WHEN line.is_reversal AND NOT coalesce(ours.is_booked, false) THEN NULL
    WHEN line.kind = 'CHARGEBACK' THEN book_dispute_from_line(payment, b.subject_id, line)
    WHEN ours.id IS NULL          THEN book_refund_from_line(payment, line)
    ELSE repair_status(b, line) END);
  PERFORM book_as_of(NULL);
  IF coalesce(outcome IN ('already_recorded', 'ignored', 'unmatched'), true) THEN
    RETURN false;
  END IF;

  PERFORM audit_break(b, 'reconciliation', outcome::text, (line_json(line)::jsonb || jsonb_build_object(
    'runId', p_run_id, 'refundId', ours.refund_id, 'previousStatus', ours.status))::json);
  UPDATE reconciliation_runs SET repairs = repairs + 1 WHERE id = p_run_id;
  RETURN true;
END $$;
