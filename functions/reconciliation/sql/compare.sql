-- Whether a record and the lines that are matched to it agree.

-- A reversal and a line of the same amount cancel out. Files load in any order, so a reversal cancels the charge that
-- it names, or else the earliest. Reversals of less than the one line that is left are taken off its amount.
CREATE FUNCTION netted_lines(p_subject_ids uuid[])
RETURNS TABLE (subject_id uuid, line settlement_lines, stands boolean, amount bigint) LANGUAGE sql STABLE AS $$
  WITH lines AS (
    SELECT m.subject_id, l, bool_or((l).is_reversal) OVER (PARTITION BY m.subject_id, (l).charge_reference) AS is_undone
      FROM line_matches m, LATERAL (SELECT coalesce((SELECT l FROM settlement_lines l WHERE id = m.line_id), archived_line(m)) AS l OFFSET 0) matched
     WHERE m.subject_id = ANY (p_subject_ids) AND NOT (m.is_foreign AND m.matched_by IS NULL)
       AND NOT ((l).is_amount_inferred AND (l).amount = 0)
  ), netted AS (
    SELECT subject_id, l,
           row_number() OVER (direction ORDER BY is_undone DESC, (l).occurred_at, (l).id)
           > count(*) OVER (PARTITION BY subject_id, (l).currency, (l).amount) - count(*) OVER direction AS stands
      FROM lines WINDOW direction AS (PARTITION BY subject_id, (l).currency, (l).amount, (l).is_reversal)
  ), reduced AS (
    SELECT *, count(*) FILTER (WHERE stands AND NOT (l).is_reversal) OVER money AS left_standing,
           sum(CASE WHEN (l).is_reversal THEN -(l).amount ELSE (l).amount END) OVER money AS rest
      FROM netted WINDOW money AS (PARTITION BY subject_id, (l).currency)
  )
  SELECT subject_id, l, stands AND NOT (is_reduced AND (l).is_reversal),
         CASE WHEN is_reduced AND stands THEN rest::bigint ELSE (l).amount END
    FROM reduced, LATERAL (SELECT left_standing = 1 AND rest > 0 AS is_reduced) partly
$$;

-- Of the lines that still stand, one is compared with the record, and each further one is a difference of its own.
CREATE FUNCTION compare_subjects(p_subject_ids uuid[]) RETURNS finding[] LANGUAGE sql STABLE AS $$
  WITH sides AS (
    SELECT n.subject_id, n.line AS l, r, stands, n.amount, stands AND NOT (line).is_reversal AS moved,
           row_number() OVER (PARTITION BY n.subject_id ORDER BY stands DESC, (line).is_reversal,
                              (n.amount, (line).currency) <> (r.amount, r.currency),
                              (line).psp_reference IS DISTINCT FROM r.psp_reference, (line).occurred_at, (line).batch, (line).id) AS place,
           row_number() OVER (PARTITION BY n.subject_id, (line).psp_reference, (line).own_reference
                              ORDER BY (line).occurred_at, (line).batch, (line).id) AS occurrence
      FROM netted_lines(p_subject_ids) n
      LEFT JOIN LATERAL (SELECT * FROM our_records WHERE id = n.subject_id LIMIT 1) r ON true
  ), compared AS (
    SELECT *, (r).id IS NOT NULL AND place = 1 AS is_pair, CASE
      WHEN (l).kind = 'UNRECOGNISED'    THEN 'UNRECOGNISED_LINE'
      WHEN (r).id IS NULL               THEN CASE WHEN stands THEN 'MISSING_INTERNAL' END
      WHEN place > 1                    THEN CASE WHEN moved THEN 'DUPLICATE_AT_PSP' WHEN stands THEN 'AMOUNT_MISMATCH' END
      WHEN stands AND NOT moved AND NOT (r).predates_us THEN 'AMOUNT_MISMATCH'  -- A reversal with nothing to reverse.
      WHEN moved <> (r).succeeded OR moved <> (r).is_booked THEN 'STATUS_MISMATCH'
      WHEN NOT moved                    THEN NULL
      WHEN (l).currency <> (r).currency THEN 'CURRENCY_MISMATCH'
      WHEN amount <> (r).amount         THEN 'AMOUNT_MISMATCH'
    END AS reason FROM sides
  )
  SELECT coalesce(array_agg(new_finding(
           (l).psp_account,
           CASE WHEN is_pair THEN (r).id::text
                ELSE unmatched_subject(subject_id, (l).psp_reference, (l).own_reference, occurrence) END,
           reason, nullif((l).kind, 'UNRECOGNISED'), p.merchant_id, p.id, (r).refund_id, subject_id, (l).id,
           coalesce((r).order_id, p.order_id), coalesce(CASE WHEN is_pair THEN (r).psp_reference END, (l).psp_reference),
           coalesce((l).own_reference, (r).own_reference),
           (r).amount, amount, coalesce((r).currency, (l).currency), (l).currency,
           format('Row %s of %s is "%s"%s.', (l).file_row,
                  (SELECT object_key FROM settlement_files WHERE id = (l).file_id), (l).psp_type,
                  CASE WHEN reason = 'STATUS_MISMATCH'
                       THEN concat(CASE WHEN NOT stands THEN ', later reversed' END, '; ours is ', (r).status) END),
           (l).file_id, (l).batch, line_time(l)
         )), '{}')
    FROM compared LEFT JOIN LATERAL (
      SELECT id, merchant_id, order_id FROM payments WHERE reason IS NOT NULL AND id = coalesce(
        (r).payment_id, payment_named((l).psp_account, (l).psp_reference, (l).charge_reference),
        (SELECT payment_id FROM our_records WHERE id = (l).our_id AND psp_account = (l).psp_account)) LIMIT 1) p ON true
   WHERE reason IS NOT NULL
$$;

-- A webhook tells of a reversal days before a file does. So a record with fewer lines than movements may differ from
-- them until the last line is due, and a file covers its time.
CREATE FUNCTION records_ahead_of_their_lines(p_record_ids uuid[], p_as_of timestamptz) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  WITH changed AS MATERIALIZED (
    SELECT a.*, (SELECT payment_id FROM our_records WHERE id = record_id LIMIT 1)
      FROM awaited_records a WHERE record_id = ANY (p_record_ids) AND is_change
       AND (SELECT booked_by_line FROM disputes WHERE id = record_id) IS NULL
  ), accounts AS MATERIALIZED (
    SELECT name AS psp_account, settlement_cutoff(p_as_of, a) AS cutoff, matched_coverage(name) AS covered
      FROM psp_accounts a WHERE name IN (SELECT psp_account FROM changed)
  )
  SELECT ARRAY(
    SELECT record_id FROM changed JOIN accounts USING (psp_account) WHERE since >= cutoff OR NOT covered @> since
    INTERSECT
    SELECT record_id FROM records_moved_back(ARRAY(SELECT payment_id FROM changed))
     WHERE moves > (SELECT count(*) FROM line_matches WHERE subject_id = record_id))
$$;

-- Brings the subjects' breaks up to date. p_run_id can also be that of a file whose lines were exchanged.
CREATE FUNCTION review_subjects(p_run_id uuid, p_subject_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  as_of       timestamptz := greatest(now(), (SELECT as_of FROM reconciliation_runs WHERE id = p_run_id));
  shown_ids   uuid[] := ARRAY(SELECT DISTINCT subject_id FROM line_matches WHERE subject_id = ANY (p_subject_ids));
  changed_ids uuid[];
  early_ids   text[];
  findings    finding[];
BEGIN
  -- A line that was matched again may have left what it booked for another record.
  PERFORM revise_line_bookings(ARRAY(SELECT unnest(p_subject_ids) EXCEPT SELECT unnest(shown_ids)));
  changed_ids := ARRAY(SELECT record_id FROM awaited_records WHERE record_id = ANY (p_subject_ids) AND is_change FOR UPDATE);
  early_ids := records_ahead_of_their_lines(changed_ids, as_of);
  PERFORM infer_converted_amounts(shown_ids);
  findings := ARRAY(SELECT f FROM unnest(compare_subjects(shown_ids)) f WHERE subject <> ALL (early_ids));
  PERFORM record_findings(p_run_id, findings);

  -- By the real clock, so that what a run with a clock far ahead finds can end again.
  DELETE FROM awaited_records
   WHERE record_id = ANY (shown_ids) AND (NOT is_change OR record_id = ANY (changed_ids))
     AND record_id <> ALL ((SELECT records_ahead_of_their_lines(changed_ids, now()))::uuid[]);
  PERFORM resolve_by_evidence(ARRAY(
    SELECT id FROM breaks WHERE subject_id = ANY (p_subject_ids) AND (line_id IS NOT NULL OR subject_id = ANY (shown_ids))
    EXCEPT
    SELECT b.id FROM unnest(findings) f JOIN breaks b USING (subject, reason, psp_account)));
END $$;

CREATE FUNCTION subjects_of(p_line_ids bigint[]) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT DISTINCT subject_id FROM line_matches WHERE line_id = ANY (p_line_ids))
$$;

-- Our side may have changed since their lines were matched. An archived line keeps its match.
CREATE FUNCTION reexamine_subjects(p_run_id uuid, p_subject_ids uuid[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  line_ids bigint[] := ARRAY(SELECT line_id FROM line_matches WHERE subject_id = ANY (p_subject_ids)
                                AND (SELECT id FROM settlement_lines WHERE id = line_id) IS NOT NULL);
BEGIN
  IF p_subject_ids <> '{}' THEN
    PERFORM rematch_lines(line_ids, line_ids);
    PERFORM review_subjects(p_run_id, p_subject_ids || subjects_of(line_ids));
  END IF;
END $$;

-- These subjects have lost the lines p_old_ids, or gained others. Most now have neither a line nor a break.
CREATE FUNCTION review_after_exchange(p_file_id uuid, p_subject_ids uuid[], p_old_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  -- A refund or a dispute that is free again can pair with one of these by its amount.
  strangers uuid[] := unmatched_about(ARRAY(SELECT payment_id FROM refunds WHERE id = ANY (p_subject_ids)
                                            UNION SELECT payment_id FROM disputes WHERE id = ANY (p_subject_ids)));
BEGIN
  PERFORM infer_converted_amounts(ARRAY(SELECT id FROM disputes WHERE id = ANY (p_subject_ids)));
  PERFORM revise_line_bookings(p_subject_ids);
  UPDATE breaks SET line_id = NULL, subject_id = NULL, in_file = NULL, in_batch = NULL,
         status = CASE WHEN resolution = 'WRITTEN_OFF' THEN 'OPEN' ELSE status END,
         resolved_at = CASE WHEN resolution <> 'WRITTEN_OFF' THEN resolved_at END, resolution = nullif(resolution, 'WRITTEN_OFF')
   WHERE subject_id = ANY (p_subject_ids) AND is_reported AND line_id = ANY (p_old_ids)
     AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = breaks.subject_id);
  PERFORM reexamine_subjects(p_file_id, ARRAY(
    SELECT subject_id FROM line_matches WHERE subject_id = ANY (p_subject_ids)
    UNION
    SELECT subject_id FROM breaks WHERE subject_id = ANY (p_subject_ids)) || strangers);
END $$;
