-- Names money that moved with no record to pair with, so that a webhook and a file which both show it give one break.
CREATE OR REPLACE FUNCTION stray_subject(
  p_subject_id uuid, p_psp_reference text, p_refund_reference text, p_occurrence bigint DEFAULT 1
) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT md5((p_subject_id, p_psp_reference, p_refund_reference, p_occurrence)::text)
$$;

-- For a difference in one of our records that needs no second look.
CREATE OR REPLACE FUNCTION open_break(
  p_record_id uuid, p_reason text, p_subject text DEFAULT NULL,
  p_psp_reference text DEFAULT NULL, p_psp_amount bigint DEFAULT NULL, p_psp_currency text DEFAULT NULL
) RETURNS void LANGUAGE sql AS $$
  INSERT INTO breaks (psp_account, subject, reason, status, kind, payment_id, refund_id, order_id, psp_reference,
                      refund_reference, internal_amount, currency, psp_amount, psp_currency)
  SELECT psp_account, coalesce(p_subject, id::text), p_reason, 'OPEN', kind, payment_id, refund_id, order_id,
         coalesce(p_psp_reference, psp_reference), refund_reference, amount, currency, p_psp_amount, p_psp_currency
    FROM our_records WHERE id = p_record_id
  ON CONFLICT DO NOTHING
$$;

CREATE OR REPLACE FUNCTION flag_outcome_if_undecided(p_record_id uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM payments WHERE id = (SELECT payment_id FROM our_records WHERE id = p_record_id) FOR NO KEY UPDATE;
  PERFORM open_break(id, 'UNRESOLVED_OUTCOME') FROM our_records
    WHERE id = p_record_id AND status IN ('UNKNOWN', 'PENDING') AND occurred_at IS NULL;
END $$;

CREATE OR REPLACE FUNCTION close_unresolved_outcome(p_record_id uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE breaks SET status = 'RESOLVED', resolved_at = now()
   WHERE subject = p_record_id::text AND reason = 'UNRESOLVED_OUTCOME' AND status <> 'RESOLVED';
END $$;

-- A difference is SUSPECTED when one run sees it, and OPEN when another does.
CREATE OR REPLACE FUNCTION record_findings(p_run_id uuid, p_findings finding[]) RETURNS void LANGUAGE sql AS $$
  INSERT INTO breaks AS known (
    psp_account, subject, reason, kind, payment_id, refund_id, line_id, order_id, psp_reference, refund_reference,
    internal_amount, psp_amount, currency, psp_currency, detail, status, last_seen_by)
  SELECT *, 'SUSPECTED', p_run_id FROM unnest(p_findings)
  ON CONFLICT ON CONSTRAINT one_break_per_difference DO UPDATE
     SET status = CASE WHEN known.status = 'RESOLVED' THEN 'SUSPECTED'
                       WHEN known.last_seen_by = p_run_id THEN known.status ELSE 'OPEN' END,
         resolved_at = NULL, last_seen_by = p_run_id, line_id = excluded.line_id,
         psp_amount = excluded.psp_amount, psp_currency = excluded.psp_currency, detail = excluded.detail
$$;

CREATE OR REPLACE FUNCTION announce_break() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF (NEW.status = 'OPEN') <> (OLD.status IS NOT DISTINCT FROM 'OPEN') THEN
    INSERT INTO outbox (stream_id, destination, type, body)
    SELECT NEW.id, 'events', event.type, to_json(event) FROM (
      SELECT gen_random_uuid() AS "eventId",
             CASE WHEN NEW.status = 'OPEN' THEN 'BreakOpened' ELSE 'BreakResolved' END AS type,
             1 AS version, iso_time(now()) AS "occurredAt", break_json(NEW) AS break
    ) event;
  END IF;
  RETURN NULL;
END $$;

-- A trigger, because breaks open and close in bulk from several places, and none may forget its event.
CREATE OR REPLACE TRIGGER announce_break AFTER INSERT OR UPDATE OF status ON breaks
  FOR EACH ROW WHEN (NEW.status <> 'SUSPECTED') EXECUTE FUNCTION announce_break();
