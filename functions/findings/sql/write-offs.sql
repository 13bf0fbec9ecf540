-- A write-off is in the ledger for as long as its break stays written off.

-- It counts on the day of the money that it stands in for, and so does its reversal.
CREATE FUNCTION post_write_off(p_cause text, b breaks, p_sign int) RETURNS void LANGUAGE sql AS $$
  SELECT post_transfer(cause_of(p_cause, b.id::text, (SELECT max(id)::text FROM audit_log WHERE break_id = b.id), currency),
                       CASE WHEN b.kind = 'PAYOUT' THEN 'in_transit:'
                            WHEN (SELECT predates_us FROM our_records WHERE id = b.subject_id) THEN 'other_system:' ELSE 'psp:' END
                       || b.psp_account, 'write_offs', p_sign * amount::bigint, currency,
                       p_moved_on => CASE WHEN p_sign > 0 THEN day_of(b.dates_from) ELSE (
                         SELECT effective_on FROM ledger_transfers WHERE cause = cause_of('write_off', b.id::text, (
                           SELECT max(id)::text FROM audit_log WHERE break_id = b.id AND action = 'written_off'), posted.currency)) END)
    FROM jsonb_each_text(b.written_off) AS posted (currency, amount)
$$;

-- Money has just been booked that a write-off may have stood in for: the record's own, or that of a line which matched
-- no record. The next run says whether a difference is left.
CREATE FUNCTION undo_write_offs_about(p payments, p_record_id uuid, p_kind text, p_amount bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  -- There is hardly ever one, and this look is the cheaper one.
  PERFORM FROM breaks WHERE resolution = 'WRITTEN_OFF' AND psp_reference = ANY (ARRAY[p.psp_reference, p.charge_reference]) LIMIT 1;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  UPDATE breaks SET status = 'SUSPECTED', resolution = NULL, resolved_at = NULL
   WHERE resolution = 'WRITTEN_OFF' AND psp_reference = ANY (ARRAY[p.psp_reference, p.charge_reference]) AND psp_account = p.psp_account
     AND (subject = p_record_id::text OR (reason = 'MISSING_INTERNAL' AND kind = p_kind AND (
       psp_amount = abs(p_amount) OR own_reference = (SELECT own_reference FROM our_records WHERE id = p_record_id))));
END $$;
