-- A run is a series of short steps. Each commits on its own, so any invocation can carry on from the last.
-- A step returns its cursor if its phase has more to do, and null if not.

-- A schedule can fire twice, and a second daily run would escalate the first one's breaks.
CREATE FUNCTION queue_run(p_actor text, p_as_of timestamptz DEFAULT NULL, p_daily_on date DEFAULT NULL)
RETURNS SETOF json LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH queued AS (
    INSERT INTO reconciliation_runs AS r (as_of, daily_on) VALUES (coalesce(p_as_of, now()), p_daily_on)
    ON CONFLICT DO NOTHING RETURNING run_json(r) AS run
  )
  SELECT run FROM queued, audit(p_actor, 'run_started', json_build_object('runId', run->'id', 'asOf', run->'asOf'))
$$;

-- A line that took its copy's place was matched then, but our side may have changed since. An earlier match by amount was
-- a guess, which gives way to a line that names the record.
CREATE FUNCTION match_other_lines(p_run_id uuid, p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  subject_ids uuid[] := subjects_of(p_line_ids);
  guessed_ids bigint[];
BEGIN
  PERFORM rematch_lines(p_line_ids, p_line_ids);
  subject_ids := subject_ids || subjects_of(p_line_ids);
  guessed_ids := ARRAY(SELECT line_id FROM line_matches WHERE subject_id = ANY (subject_ids) AND matched_by = 'amount'
                       EXCEPT SELECT unnest(p_line_ids));
  PERFORM rematch_lines(guessed_ids, guessed_ids) WHERE guessed_ids <> '{}';
  PERFORM review_subjects(p_run_id, subject_ids || subjects_of(guessed_ids));
END $$;

-- The files that no run has seen, in the order of their loading. The file keeps the cursor.
CREATE FUNCTION step_new_lines(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  file     settlement_files;
  line_ids bigint[];
BEGIN
  SELECT * INTO file FROM settlement_files WHERE stage >= 'UNMATCHING' ORDER BY load_order LIMIT 1;
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF file.stage = 'UNMATCHING' THEN
    -- Format 1 left the lines that a file had restated for a run to unmatch.
    line_ids := ARRAY(SELECT id FROM settlement_lines
                       WHERE replaced_by = file.id AND id > file.last_line_id ORDER BY id LIMIT p_chunk);
    PERFORM await_again(subjects_of(line_ids));
    PERFORM rematch_lines(line_ids, '{}');
  ELSE
    line_ids := next_row_ids(file, p_chunk);
    PERFORM match_other_lines(run.id, match_plain_lines(line_ids[1], line_ids[cardinality(line_ids)]));
    UPDATE reconciliation_runs SET new_lines = new_lines + file.new_rows WHERE id = run.id AND cardinality(line_ids) < p_chunk;
  END IF;

  UPDATE settlement_files
     SET last_line_id = coalesce(line_ids[p_chunk], 0),
         stage = CASE WHEN cardinality(line_ids) = p_chunk THEN stage WHEN stage = 'UNMATCHING' THEN 'MATCHING' END
   WHERE id = file.id;
  RETURN file.id;
END $$;

CREATE FUNCTION uuid_cursor(run reconciliation_runs) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(run.cursor, repeat('0', 32))::uuid
$$;

CREATE FUNCTION step_differing_lines(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  subject_ids uuid[] := ARRAY(
    (SELECT DISTINCT subject_id FROM breaks
      WHERE status <> 'RESOLVED' AND line_id IS NOT NULL AND subject_id > uuid_cursor(run) AND last_seen_by <> run.id
      ORDER BY 1 LIMIT p_chunk)
    UNION  -- Money that went and came back has no break if both its lines came before its webhooks.
    (SELECT record_id FROM awaited_records WHERE is_change AND record_id > uuid_cursor(run) ORDER BY 1 LIMIT p_chunk)
    ORDER BY 1 LIMIT p_chunk);
BEGIN
  PERFORM reexamine_subjects(run.id, subject_ids || unmatched_about(ARRAY(
    SELECT (SELECT payment_id FROM our_records WHERE id = record_id LIMIT 1) FROM awaited_records
     WHERE is_change AND record_id = ANY (subject_ids))));
  RETURN subject_ids[p_chunk];
END $$;

-- Repairs wait for all the lines, because a line's reversal may stand in a later step or file. They lock payments, so they
-- take few at a time.
CREATE FUNCTION step_repairs(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  subject_ids uuid[] := ARRAY(
    SELECT DISTINCT subject_id FROM breaks
     WHERE status <> 'RESOLVED' AND line_id IS NOT NULL AND subject_id > uuid_cursor(run)
       AND (reason = 'STATUS_MISMATCH' OR (reason IN ('MISSING_INTERNAL', 'AMOUNT_MISMATCH') AND kind <> 'CHARGE' AND payment_id IS NOT NULL))
       AND psp_account NOT IN (SELECT psp_account FROM settlement_files WHERE stage >= 'ENTERING')
     ORDER BY 1 LIMIT p_chunk);
  repaired breaks[] := ARRAY(
    SELECT b FROM (SELECT b FROM (
      SELECT DISTINCT ON (subject_id) subject_id, b FROM breaks b
       WHERE status <> 'RESOLVED' AND line_id IS NOT NULL AND subject_id = ANY (subject_ids)
         AND (reason = 'STATUS_MISMATCH' OR (reason IN ('MISSING_INTERNAL', 'AMOUNT_MISMATCH') AND kind <> 'CHARGE'))
       ORDER BY subject_id, line_id
    ) candidate ORDER BY (b).line_id OFFSET 0) in_file_order WHERE repair_if_proven(run.id, b));
BEGIN
  -- A new dispute can also be the record of lines that do not name it.
  PERFORM reexamine_subjects(run.id, ARRAY(SELECT subject_id FROM unnest(repaired))
                                     || unmatched_about(ARRAY(SELECT payment_id FROM unnest(repaired) WHERE kind = 'CHARGEBACK')));
  RETURN subject_ids[p_chunk];
END $$;

-- Its cursor is the last row that it took.
CREATE FUNCTION step_overdue(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  last    awaited_records := run.cursor::awaited_records;
  overdue awaited_records[] := ARRAY(
    SELECT w FROM psp_accounts a, LATERAL (
      SELECT w FROM awaited_records w
       WHERE psp_account = a.name AND since < settlement_cutoff(run.as_of, a)
         AND (since, record_id) > (CASE a.name WHEN last.psp_account THEN last.since ELSE '-infinity' END,
                                   coalesce(last.record_id, repeat('0', 32)::uuid))
       ORDER BY since, record_id LIMIT p_chunk) oldest
     WHERE a.name >= coalesce(last.psp_account, '')
     ORDER BY a.name, (w).since, (w).record_id LIMIT p_chunk);
BEGIN
  PERFORM examine_overdue(run.id, a, array_agg(record_id))
     FROM unnest(overdue) JOIN psp_accounts a ON a.name = psp_account GROUP BY a.name;
  RETURN overdue[p_chunk];
END $$;

-- What the ledger holds for a payment, against what its captures, refunds and disputes say. A second charge, or one in
-- another currency, has a break of its own.
CREATE FUNCTION examine_ledger(p_run_id uuid, p_payment_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  findings finding[] := ARRAY(
    SELECT new_finding(psp_account, p.id::text, 'LEDGER_MISMATCH', 'CHARGE', merchant_id, p.id, order_id => order_id,
                       psp_reference => psp_reference, internal_amount => booked, psp_amount => held,
                       currency => currency, psp_currency => currency,
                       detail => 'The ledger does not hold what the payment, its refunds and its disputes add up to.',
                       dates_from => created_at)
      FROM (
        SELECT id, currency, sum(held)::bigint AS held, sum(booked)::bigint AS booked FROM (
          SELECT id, currency, captured_amount, 0 FROM payments
          UNION ALL
          SELECT payment_id, (SELECT currency FROM payments WHERE id = payment_id), -amount, 0 FROM refunds WHERE status = 'SUCCEEDED'
          UNION ALL
          SELECT payment_id, currency, -withheld_by(d), 0 FROM disputes d
          UNION ALL
          SELECT payment_id, currency, 0, amount FROM psp_movements WHERE cause NOT LIKE 'extra%'
        ) parts (id, currency, held, booked)
         -- As a subquery, so that the planner does not weigh each id.
         WHERE id = ANY ((SELECT p_payment_ids)::uuid[]) GROUP BY id, currency HAVING sum(held) <> sum(booked)
      ) sides JOIN payments p USING (id, currency));
BEGIN
  PERFORM record_findings(p_run_id, findings);
  PERFORM resolve_by_evidence(ARRAY(
    SELECT id FROM breaks WHERE payment_id = ANY (p_payment_ids) AND reason = 'LEDGER_MISMATCH'
       AND payment_id NOT IN (SELECT payment_id FROM unnest(findings))));
END $$;

-- Every change of a payment has an event, so the outbox tells which have changed. Its ids are handed out before
-- commit, so the next run looks again at the latest events.
CREATE FUNCTION step_payments(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  after_id    bigint := coalesce(run.cursor::bigint, (SELECT max(last_event_id) FROM reconciliation_runs));
  payment_ids uuid[];
  final_id    bigint;
  next_cursor bigint;
BEGIN
  SELECT array_agg(DISTINCT stream_id), max(id) FILTER (WHERE created_at < final_before()),
         CASE WHEN count(*) = p_chunk THEN max(id) END
    INTO payment_ids, final_id, next_cursor
    FROM (SELECT id, stream_id, created_at FROM outbox WHERE id > after_id ORDER BY id LIMIT p_chunk) events;

  PERFORM examine_ledger(run.id, payment_ids);
  PERFORM mark_orders_of(payment_ids);
  UPDATE reconciliation_runs SET last_event_id = greatest(last_event_id, final_id) WHERE id = run.id;
  RETURN next_cursor;
END $$;

-- An order that is being reported at this moment is left to the next run.
CREATE FUNCTION step_orders(run reconciliation_runs, p_chunk int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  order_ids bigint[] := ARRAY(SELECT id FROM orders WHERE needs_review AND id > coalesce(run.cursor::bigint, 0)
                               ORDER BY id LIMIT p_chunk FOR NO KEY UPDATE SKIP LOCKED);
BEGIN
  PERFORM examine_orders(run, order_ids);
  RETURN order_ids[p_chunk];
END $$;

CREATE FUNCTION step_closing(run reconciliation_runs) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  IF examine_fees(run.id) THEN
    RETURN 'fees';
  END IF;
  PERFORM follow_payouts(cause_of('run', run.id::text), p_run_id => run.id);
  PERFORM examine_ledger(run.id, ARRAY(
    SELECT payment_id FROM breaks WHERE status <> 'RESOLVED' AND reason = 'LEDGER_MISMATCH'));
  PERFORM examine_batches(run);
  PERFORM end_breaks_not_due(run, account) FROM psp_accounts account;
  UPDATE reconciliation_runs
     SET status = 'COMPLETED', completed_at = now(),
         unresolved_breaks = (SELECT count(*) FROM breaks WHERE status <> 'RESOLVED')
   WHERE id = run.id;
  RETURN NULL;
END $$;

-- One step of the oldest unfinished run. False when there is none, or another invocation is at work.
-- These tables grow by millions between two looks of the planner's statistics, so it is held to their indexes.
CREATE FUNCTION advance_reconciliation(p_chunk int) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB'
SET search_path FROM CURRENT AS $$
DECLARE
  run         reconciliation_runs;
  next_cursor text;
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('cuadre.reconcile')) THEN
    RETURN false;
  END IF;
  UPDATE reconciliation_runs SET status = 'RUNNING'
   WHERE id = (SELECT id FROM reconciliation_runs WHERE status <> 'COMPLETED'
                ORDER BY status = 'RUNNING' DESC, created_at LIMIT 1)
  RETURNING * INTO run;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  next_cursor := CASE run.phase
    WHEN 'new_lines'       THEN step_new_lines(run, p_chunk)
    WHEN 'differing_lines' THEN step_differing_lines(run, p_chunk)
    WHEN 'repairs'         THEN step_repairs(run, least(p_chunk, 100))
    WHEN 'overdue'         THEN step_overdue(run, p_chunk)
    WHEN 'payments'        THEN step_payments(run, least(p_chunk, 5000))
    WHEN 'orders'          THEN step_orders(run, least(p_chunk, 1000))
    WHEN 'closing'         THEN step_closing(run)
  END;
  UPDATE reconciliation_runs
     SET cursor = next_cursor,
         phase = coalesce(CASE WHEN next_cursor IS NULL THEN (enum_range(phase, NULL))[2] END, phase)
   WHERE id = run.id;
  RETURN true;
END $$;

CREATE FUNCTION run_json(r reconciliation_runs) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('id', r.id, 'status', r.status, 'isDaily', r.daily_on IS NOT NULL, 'asOf', iso_time(r.as_of),
                           'newLines', r.new_lines, 'repairs', r.repairs,
                           'unresolvedBreaks', r.unresolved_breaks, 'createdAt', iso_time(r.created_at), 'completedAt', iso_time(r.completed_at))
$$;
