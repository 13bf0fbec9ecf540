-- Names money that moved with no record to pair with, so that a webhook and a file which both show it give one break.
CREATE OR REPLACE FUNCTION stray_subject(
  p_subject_id uuid, p_psp_reference text, p_refund_reference text, p_occurrence bigint DEFAULT 1
) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT md5((p_subject_id, p_psp_reference, p_refund_reference, p_occurrence)::text)
$$;

-- For a difference that needs no second look.
CREATE OR REPLACE FUNCTION open_finding(f finding) RETURNS void LANGUAGE sql AS $$
  INSERT INTO breaks AS known (
    psp_account, subject, reason, kind, payment_id, refund_id, line_id, order_id, psp_reference, refund_reference,
    internal_amount, psp_amount, currency, psp_currency, detail, status)
  SELECT f.*, 'OPEN'
  ON CONFLICT ON CONSTRAINT one_break_per_difference DO UPDATE
     SET status = 'OPEN', resolved_at = NULL, detail = coalesce(excluded.detail, known.detail)
$$;

CREATE OR REPLACE FUNCTION open_break(
  p_record_id uuid, p_reason text, p_subject text DEFAULT NULL, p_psp_reference text DEFAULT NULL,
  p_psp_amount bigint DEFAULT NULL, p_psp_currency text DEFAULT NULL, p_detail text DEFAULT NULL
) RETURNS void LANGUAGE sql AS $$
  SELECT open_finding((
           psp_account, coalesce(p_subject, id::text), p_reason, kind, payment_id, refund_id, NULL, order_id,
           coalesce(p_psp_reference, psp_reference), refund_reference, amount, p_psp_amount, currency, p_psp_currency,
           p_detail)::finding)
    FROM our_records WHERE id = p_record_id
$$;

-- A break that a settlement line shows is left to the next run, which must match that line anew.
CREATE OR REPLACE FUNCTION resolve_break(p_subject text, p_reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE breaks SET status = 'RESOLVED', resolved_at = now()
   WHERE subject = p_subject AND reason = p_reason AND status <> 'RESOLVED' AND line_id IS NULL;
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
-- It is created only once, since replacing it would lock out every capture.
DO $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'breaks'::regclass AND tgname = 'announce_break') THEN
    CREATE TRIGGER announce_break AFTER INSERT OR UPDATE OF status ON breaks
      FOR EACH ROW WHEN (NEW.status <> 'SUSPECTED') EXECUTE FUNCTION announce_break();
  END IF;
END $$;
