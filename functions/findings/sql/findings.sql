-- A difference as it is seen, before it is stored as a break.
CREATE TYPE finding AS (
  psp_account text, subject text, reason text, kind text, merchant_id text, payment_id uuid, refund_id uuid,
  subject_id uuid, line_id bigint, order_id text, psp_reference text, own_reference text,
  internal_amount bigint, psp_amount bigint, currency text, psp_currency text, detail text, in_file uuid, in_batch text,
  dates_from timestamptz
);

-- Names money that moved with no record to pair with, so that a webhook and a file which both show it give one break.
CREATE FUNCTION unmatched_subject(
  p_subject_id uuid, p_psp_reference text, p_own_reference text, p_occurrence bigint DEFAULT 1
) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT md5((p_subject_id, p_psp_reference, p_own_reference, p_occurrence)::text)
$$;

CREATE FUNCTION new_finding(
  psp_account text, subject text, reason text, kind text = NULL, merchant_id text = NULL, payment_id uuid = NULL,
  refund_id uuid = NULL, subject_id uuid = NULL, line_id bigint = NULL, order_id text = NULL, psp_reference text = NULL,
  own_reference text = NULL, internal_amount bigint = NULL, psp_amount bigint = NULL, currency text = NULL,
  psp_currency text = NULL, detail text = NULL, in_file uuid = NULL, in_batch text = NULL, dates_from timestamptz = NULL
) RETURNS finding LANGUAGE sql IMMUTABLE AS $$
  SELECT (psp_account, subject, reason, kind, merchant_id, payment_id, refund_id, subject_id, line_id, order_id,
          psp_reference, own_reference, internal_amount, psp_amount, currency, psp_currency, detail, in_file, in_batch,
          dates_from)::finding
$$;

-- A difference is SUSPECTED when one run sees it, and OPEN when another does. Without a run, it needs no second look.
-- What a person has resolved stays so, until its amounts change.
CREATE FUNCTION record_findings(p_run_id uuid, p_findings finding[]) RETURNS void LANGUAGE sql AS $$
  INSERT INTO breaks AS known (
    psp_account, subject, reason, kind, merchant_id, payment_id, refund_id, subject_id, line_id, order_id, psp_reference,
    own_reference, internal_amount, psp_amount, currency, psp_currency, detail, in_file, in_batch, dates_from,
    status, last_seen_by, is_reported)
  SELECT *, CASE WHEN p_run_id IS NULL THEN 'OPEN' ELSE 'SUSPECTED' END, p_run_id, p_run_id IS NULL FROM unnest(p_findings)
  ON CONFLICT ON CONSTRAINT one_break_per_difference DO UPDATE
     SET (status, resolution, resolved_at) = (
           SELECT CASE WHEN stays_resolved OR (known.last_seen_by = p_run_id AND known.resolution IS NULL) THEN known.status
                       WHEN known.status = 'RESOLVED' THEN excluded.status ELSE 'OPEN' END,
                  CASE WHEN stays_resolved THEN known.resolution END, CASE WHEN stays_resolved THEN known.resolved_at END
             FROM coalesce(known.resolution <> 'EVIDENCE'
                           AND (known.internal_amount, known.psp_amount, known.currency, known.psp_currency)
                               IS NOT DISTINCT FROM
                               (excluded.internal_amount, excluded.psp_amount, excluded.currency, excluded.psp_currency),
                           false) AS stays_resolved),
         last_seen_by = coalesce(p_run_id, known.last_seen_by),
         is_reported = excluded.is_reported OR (known.is_reported AND known.resolution IS DISTINCT FROM 'EVIDENCE'),
         payment_id = coalesce(excluded.payment_id, known.payment_id),
         merchant_id = coalesce(known.merchant_id, excluded.merchant_id), order_id = coalesce(known.order_id, excluded.order_id),
         subject_id = coalesce(excluded.subject_id, known.subject_id), line_id = coalesce(excluded.line_id, known.line_id),
         internal_amount = excluded.internal_amount, psp_amount = excluded.psp_amount, currency = excluded.currency,
         psp_currency = excluded.psp_currency, detail = coalesce(excluded.detail, known.detail),
         in_file = coalesce(excluded.in_file, known.in_file),
         in_batch = CASE WHEN excluded.in_file IS NULL THEN known.in_batch ELSE excluded.in_batch END,
         dates_from = coalesce(excluded.dates_from, known.dates_from)
$$;

CREATE FUNCTION open_break(
  p_record_id uuid, p_reason text, p_subject text DEFAULT NULL, p_psp_reference text DEFAULT NULL,
  p_psp_amount bigint DEFAULT NULL, p_psp_currency text DEFAULT NULL, p_detail text DEFAULT NULL
) RETURNS void LANGUAGE sql AS $$
  SELECT record_findings(NULL, ARRAY[new_finding(
           psp_account, coalesce(p_subject, id::text), p_reason, kind, merchant_id, payment_id, refund_id,
           order_id => order_id, psp_reference => coalesce(p_psp_reference, psp_reference), own_reference => own_reference,
           internal_amount => amount, psp_amount => p_psp_amount, currency => currency, psp_currency => p_psp_currency,
           detail => p_detail, dates_from => moved_at)])
    FROM our_records WHERE id = p_record_id
$$;

-- Their differences are gone, even if a person had accepted them or written them off.
CREATE FUNCTION resolve_by_evidence(p_break_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_break_ids <> '{}' THEN
    UPDATE breaks SET status = 'RESOLVED', resolution = 'EVIDENCE', resolved_at = coalesce(resolved_at, now())
     WHERE id = ANY (p_break_ids) AND resolution IS DISTINCT FROM 'EVIDENCE';
  END IF;
END $$;

-- A break that a settlement line shows is left to the next run, which must match that line anew.
CREATE FUNCTION resolve_break(p_subject text, p_reason text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM resolve_by_evidence(ARRAY[id]) FROM breaks WHERE subject = p_subject AND reason = p_reason AND line_id IS NULL;
  UPDATE breaks SET is_reported = false WHERE subject = p_subject AND reason = p_reason AND is_reported;
END $$;

CREATE FUNCTION audit_break(b breaks, p_actor text, p_action text, p_evidence json) RETURNS void LANGUAGE sql AS $$
  SELECT audit(p_actor, p_action, p_evidence, b.id, b.payment_id)
$$;

-- A trigger, because breaks open and close in bulk from several places, and none may forget what follows.
-- It has its owner's rights, so that the payments' role needs none on the audit trail.
CREATE FUNCTION follow_break() RETURNS trigger LANGUAGE plpgsql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  IF OLD.resolution = 'WRITTEN_OFF' AND NEW.resolution IS DISTINCT FROM 'WRITTEN_OFF' THEN
    PERFORM audit_break(NEW, 'reconciliation', 'write_off_reversed', json_build_object('amounts', OLD.written_off));
    PERFORM post_write_off('write_off_reversed', OLD, -1);
    PERFORM await_again(ARRAY[OLD.subject_id])
      WHERE OLD.reason = 'MISSING_AT_PSP' AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = OLD.subject_id);
  END IF;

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

REVOKE EXECUTE ON FUNCTION follow_break FROM PUBLIC;

-- The table is shared, so each release has a trigger of its own, which fires only for that release's calls.
DO $$
BEGIN
  EXECUTE format('CREATE TRIGGER %I AFTER INSERT OR UPDATE OF status ON breaks FOR EACH ROW
                  WHEN (current_schema() = %L) EXECUTE FUNCTION follow_break()',
                 current_schema() || '_follow_break', current_schema());
END $$;

CREATE FUNCTION break_json(b breaks) RETURNS json LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN to_json(shown) FROM (
    SELECT b.id, b.reason, b.status, b.kind, b.psp_account AS "pspAccount", b.merchant_id AS "merchantId",
           b.payment_id AS "paymentId", b.refund_id AS "refundId", b.order_id AS "orderId",
           b.psp_reference AS "pspReference", CASE b.kind WHEN 'REFUND' THEN b.own_reference END AS "refundReference",
           b.internal_amount AS "internalAmount", b.psp_amount AS "pspAmount", b.currency,
           b.psp_currency AS "pspCurrency", b.detail, b.in_file AS "fileId", b.in_batch AS batch, b.assignee, b.resolution,
           extract(day FROM coalesce(b.resolved_at, now()) - b.created_at) AS "ageDays",
           iso_time(b.created_at) AS "createdAt", iso_time(b.resolved_at) AS "resolvedAt"
  ) shown;
END $$;
