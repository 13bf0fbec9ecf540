-- Chargebacks and dashboard refunds that only a settlement line has shown. Each remembers its line, and stands only as
-- long as that line does, unless the PSP confirms it by a webhook.

-- A line that does not name its refund could be a row that stands twice, so it is left as a break.
CREATE FUNCTION book_refund_from_line(p payments, l settlement_lines) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  outcome effect;
BEGIN
  IF nullif(l.own_reference, l.psp_reference) IS NULL OR l.our_id <> p.id OR l.amount > refundable_amount(p) + p.disputed_amount
     OR EXISTS (SELECT FROM refunds WHERE psp_reference = l.own_reference) THEN
    RETURN NULL;
  END IF;

  outcome := record_psp_refund(p.id, jsonb_build_object(
    'kind', 'succeeded', 'pspReference', l.own_reference, 'amount', l.amount, 'currency', l.currency, 'mayLackOurId', true));
  UPDATE refunds SET booked_by_line = l.id WHERE psp_reference = l.own_reference AND payment_id = p.id;
  RETURN outcome;
END $$;

-- It gives up its reference, which the PSP's own word or another line may yet bring.
CREATE FUNCTION undo_refund_without_line(p_refund_id uuid) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  refund refunds := lock_refund(p_refund_id);
BEGIN
  PERFORM FROM refunds r
   WHERE id = p_refund_id AND booked_by_line IS NOT NULL AND NOT is_imported AND status = 'SUCCEEDED'
     AND NOT EXISTS (SELECT FROM netted_lines(ARRAY[id]) n WHERE stands AND NOT (line).is_reversal AND n.amount = r.amount);
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  PERFORM fail_refund(refund, NULL, 'no_settlement_line');
  DELETE FROM awaited_records WHERE record_id = p_refund_id;
  RETURN 'booking_undone';
END $$;

-- What the subject's lines of this amount say of the dispute. A later webhook outranks that.
CREATE FUNCTION as_its_lines_have_it(d disputes, p_subject_id uuid) RETURNS disputes LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT CASE WHEN bool_or(stands AND NOT (line).is_reversal) THEN 'OPEN' ELSE 'WON' END, max((line).id),
         -- A win is dated by its reversal. A later chargeback can cancel that out while the first one's line is missing.
         coalesce(max((line).occurred_at) FILTER (WHERE stands OR (line).is_reversal), max((line).occurred_at))
    INTO d.status, d.booked_by_line, d.as_of FROM netted_lines(ARRAY[p_subject_id]) WHERE amount = d.amount;
  RETURN d;
END $$;

-- Whether they differ from it, and would not book it if it were gone: under no name are there more chargebacks than
-- reversals, or a partial reversal leaves another amount. If they would, each run would undo it and book it again.
CREATE FUNCTION is_disowned_by_its_lines(d disputes) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT bool_or(any_stands) AND (max(surplus) <= 0 OR (count(*) = 1 AND NOT bool_or(stands_whole))) FROM (
    SELECT bool_or(stands) AS any_stands, bool_or(stands AND NOT (line).is_reversal AND amount = d.amount) AS stands_whole,
           sum(CASE WHEN (line).amount <> d.amount THEN 0 WHEN (line).is_reversal THEN -1 ELSE 1 END) AS surplus
      FROM netted_lines(ARRAY[d.id]) GROUP BY (line).psp_reference, (line).own_reference) names
$$;

CREATE FUNCTION undo_dispute_without_line(p_id uuid) RETURNS effect LANGUAGE sql AS $$
  SELECT restore_dispute(d) FROM disputes d
   WHERE id = p_id AND booked_by_line IS NOT NULL AND coalesce(is_inquiry(reported_status), true) AND is_disowned_by_its_lines(d)
$$;

CREATE FUNCTION book_dispute_from_line(p payments, p_subject_id uuid, l settlement_lines) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  earlier disputes := (SELECT d FROM disputes d WHERE id = p_subject_id);
  dispute disputes := earlier;
BEGIN
  -- Lines that only share an amount may be of two disputes.
  IF (SELECT count(DISTINCT (line).own_reference) > 1 FROM netted_lines(ARRAY[p_subject_id])) THEN
    RETURN NULL;
  ELSIF earlier.id IS NULL THEN
    -- A line with no name may be that of a dispute which we have with another amount.
    IF EXISTS (SELECT FROM disputes d WHERE payment_id = p.id AND (psp_reference = sure_reference(l) OR (
         sure_reference(l) IS NULL AND withheld_by(d) > 0 AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = d.id)))) THEN
      RETURN NULL;
    END IF;
    -- A line names a guess of its amount, as a webhook would.
    UPDATE disputes SET psp_reference = sure_reference(l), is_guess = false WHERE sure_reference(l) IS NOT NULL AND id = (
      SELECT id FROM disputes WHERE payment_id = p.id AND is_guess AND psp_reference IS NULL AND amount = l.amount LIMIT 1);
    IF FOUND THEN
      RETURN 'dispute_named';
    END IF;
    dispute := jsonb_populate_record(dispute, jsonb_build_object(
      'payment_id', p.id, 'psp_reference', sure_reference(l), 'amount', l.amount, 'currency', l.currency));
  ELSIF earlier.booked_by_line IS NULL THEN
    dispute.reported_status := earlier.status;
    dispute.reported_at := earlier.as_of;
  END IF;

  dispute := as_its_lines_have_it(dispute, p_subject_id);
  dispute.is_guess := sure_reference(l) IS NULL AND coalesce(is_inquiry(dispute.reported_status), true);
  RETURN CASE WHEN dispute.booked_by_line IS NULL THEN NULL
              WHEN outranks(dispute, as_reported(earlier)) THEN move_dispute(earlier, dispute)
              WHEN earlier.booked_by_line IS NOT NULL THEN restore_dispute(earlier) END;
END $$;

CREATE FUNCTION revise_dispute(p_id uuid) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  earlier disputes;
  dispute disputes;
BEGIN
  PERFORM lock_payment(payment_id) FROM disputes WHERE id = p_id;
  SELECT * INTO earlier FROM disputes WHERE id = p_id AND booked_by_line IS NOT NULL;
  dispute := as_its_lines_have_it(earlier, p_id);
  RETURN CASE WHEN earlier.id IS NULL THEN NULL
              WHEN dispute.booked_by_line IS NULL OR NOT outranks(dispute, as_reported(earlier)) THEN restore_dispute(earlier)
              ELSE coalesce(undo_dispute_without_line(p_id), nullif(move_dispute(earlier, dispute), 'already_recorded')) END;
END $$;

-- These records have lost a line. What it booked is undone as of the same day.
CREATE FUNCTION revise_line_bookings(p_record_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  booked record;
BEGIN
  FOR booked IN
    SELECT id, payment_id, amount, 'refundId' AS name FROM refunds WHERE id = ANY (p_record_ids) AND booked_by_line IS NOT NULL
    UNION ALL
    SELECT id, payment_id, amount, 'disputeId' FROM disputes WHERE id = ANY (p_record_ids) AND booked_by_line IS NOT NULL
  LOOP
    PERFORM book_as_of((SELECT effective_on FROM ledger_transfers WHERE payment_id = booked.payment_id
                           AND split_part(cause, ':', 2) = booked.id::text ORDER BY id DESC LIMIT 1));
    IF (CASE booked.name WHEN 'refundId' THEN undo_refund_without_line(booked.id) ELSE revise_dispute(booked.id) END) IS NOT NULL THEN
      PERFORM audit('reconciliation', 'booking_undone', json_build_object(booked.name, booked.id, 'amount', booked.amount),
                    p_payment_id => booked.payment_id);
    END IF;
  END LOOP;
  PERFORM book_as_of(NULL);
END $$;
