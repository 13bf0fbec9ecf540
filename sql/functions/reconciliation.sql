-- A run is a series of short steps. Each commits on its own, so any invocation can carry on from the last.

-- Books money that the file shows and we never heard of, through the ordinary transition. It takes a line that
-- names the record and no other payment, and never changes an amount or a currency.
CREATE OR REPLACE FUNCTION repair_if_proven(p_run_id uuid, b breaks) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  line    settlement_lines;
  ours    our_records;
  outcome text;
BEGIN
  SELECT * INTO ours FROM our_records WHERE id = coalesce(b.refund_id, b.payment_id) AND occurred_at IS NULL;
  SELECT l.* INTO line FROM settlement_lines l JOIN line_matches m ON m.line_id = l.id
   WHERE l.id = b.line_id AND m.matched_by <> 'amount' AND l.psp_reference IS NOT NULL
     AND (l.amount, l.currency) = (ours.amount, ours.currency)
     AND NOT EXISTS (SELECT FROM our_records other
                      WHERE other.psp_reference = l.psp_reference AND other.psp_account = l.psp_account
                        AND other.payment_id <> ours.payment_id);
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  outcome := CASE ours.kind
    WHEN 'CHARGE' THEN capture_payment(ours.id, line.psp_reference, line.charge_reference, line.amount, line.currency)
    ELSE complete_refund(ours.id, b.refund_reference) END;
  IF outcome = 'already_recorded' THEN
    RETURN false;
  END IF;

  INSERT INTO audit_log (actor, action, payment_id, evidence)
  SELECT 'reconciliation', outcome, ours.payment_id, json_build_object(
           'runId', p_run_id, 'refundId', ours.refund_id, 'previousStatus', ours.status, 'file', object_key,
           'row', line.file_row, 'pspReference', line.psp_reference, 'amount', line.amount, 'currency', line.currency)
    FROM settlement_files WHERE id = line.file_id;
  UPDATE reconciliation_runs SET repairs = repairs + 1 WHERE id = p_run_id;
  RETURN true;
END $$;

-- These tables grow by millions between two looks of the planner's statistics, so it is held to their indexes.
CREATE OR REPLACE FUNCTION examine_lines(p_run_id uuid, p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' AS $$
DECLARE
  subject_ids uuid[];
  findings    finding[];
BEGIN
  PERFORM match_lines(p_line_ids);
  subject_ids := ARRAY(SELECT DISTINCT subject_id FROM line_matches WHERE line_id = ANY (p_line_ids));
  findings := judge_subjects(subject_ids);

  PERFORM record_findings(p_run_id, findings);
  UPDATE breaks SET status = 'RESOLVED', resolved_at = now()
   WHERE id IN (
     SELECT b.id FROM line_matches m JOIN breaks b ON b.line_id = m.line_id AND b.status <> 'RESOLVED'
      WHERE m.subject_id = ANY (subject_ids)
     EXCEPT
     SELECT b.id FROM unnest(findings) f JOIN breaks b USING (subject, reason, psp_account));
END $$;

-- Money that moved before this time has had its business days to settle. A weekend counts as Monday 00:00.
CREATE OR REPLACE FUNCTION settlement_cutoff(p_as_of timestamptz, p_zone text, p_business_days int)
RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
DECLARE
  wall_clock timestamp := p_as_of AT TIME ZONE p_zone;
BEGIN
  IF extract(isodow FROM wall_clock) > 5 THEN
    wall_clock := date_trunc('week', wall_clock) + interval '7 days';
  END IF;
  FOR step IN 1..p_business_days LOOP
    wall_clock := wall_clock - CASE WHEN extract(isodow FROM wall_clock) = 1 THEN 3 ELSE 1 END * interval '1 day';
  END LOOP;
  RETURN least(wall_clock AT TIME ZONE p_zone, p_as_of);
END $$;

-- Money of ours that no line shows. Where no file covers its time, that is one break for the day.
CREATE OR REPLACE FUNCTION examine_unsettled(p_run reconciliation_runs, p_account psp_accounts)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  cutoff  timestamptz := settlement_cutoff(p_run.as_of, p_account.time_zone, p_account.lag_business_days);
  covered tstzmultirange;
BEGIN
  SELECT coalesce(range_agg(covers), '{}') INTO covered FROM settlement_files
   WHERE psp_account = p_account.name AND last_line_id <= p_run.last_line_id;

  PERFORM record_findings(p_run.id, ARRAY(
    SELECT (psp_account, id::text, 'MISSING_AT_PSP', kind, payment_id, refund_id, NULL, order_id, psp_reference,
            refund_reference, amount, NULL, currency, NULL, NULL)::finding
      FROM unsettled_records WHERE psp_account = p_account.name AND occurred_at < cutoff AND covered @> occurred_at
    UNION ALL
    SELECT (p_account.name, day, 'FILE_MISSING', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
            format('No file covers %s charges or refunds of %s.', count(*), day))::finding
      FROM unsettled_records, to_char(occurred_at AT TIME ZONE p_account.time_zone, 'YYYY-MM-DD') AS day
     WHERE psp_account = p_account.name AND occurred_at < cutoff AND NOT covered @> occurred_at
     GROUP BY day));

  -- Only evidence resolves these. A run with an earlier clock merely does not see them.
  UPDATE breaks SET status = 'RESOLVED', resolved_at = now()
   WHERE psp_account = p_account.name AND status <> 'RESOLVED' AND last_seen_by <> p_run.id AND CASE reason
     WHEN 'MISSING_AT_PSP' THEN NOT EXISTS (SELECT FROM unsettled_records WHERE id = subject::uuid OFFSET 0)
     WHEN 'FILE_MISSING' THEN subject NOT IN (
       SELECT DISTINCT to_char(occurred_at AT TIME ZONE p_account.time_zone, 'YYYY-MM-DD') FROM unsettled_records
        WHERE psp_account = p_account.name AND NOT covered @> occurred_at)
     END;
END $$;

-- One step of the oldest unfinished run. False when there is none, or another invocation is at work.
CREATE OR REPLACE FUNCTION advance_reconciliation(p_chunk int) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  run      reconciliation_runs;
  line_ids bigint[];
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('cuadre.reconcile')) THEN
    RETURN false;
  END IF;
  UPDATE reconciliation_runs SET status = 'RUNNING', last_line_id = (SELECT max(last_line_id) FROM reconciliation_runs)
   WHERE id = (SELECT id FROM reconciliation_runs WHERE status <> 'COMPLETED'
                ORDER BY status = 'RUNNING' DESC, created_at LIMIT 1)
  RETURNING * INTO run;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  -- First the lines that no run has seen.
  line_ids := ARRAY(SELECT id FROM settlement_lines WHERE id > run.last_line_id ORDER BY id LIMIT p_chunk);
  IF line_ids <> '{}' THEN
    PERFORM examine_lines(run.id, ARRAY(
      SELECT id FROM settlement_lines WHERE id = ANY (line_ids) AND kind IN ('CHARGE', 'REFUND', 'UNRECOGNISED')));
    UPDATE reconciliation_runs
       SET last_line_id = line_ids[cardinality(line_ids)], new_lines = new_lines + cardinality(line_ids)
     WHERE id = run.id;
    RETURN true;
  END IF;

  -- Then those that differed before. Each is seen again or resolved, so this ends.
  line_ids := ARRAY(SELECT line_id FROM breaks
                     WHERE status <> 'RESOLVED' AND line_id IS NOT NULL AND last_seen_by <> run.id
                     ORDER BY line_id LIMIT p_chunk);
  IF line_ids <> '{}' THEN
    PERFORM examine_lines(run.id, line_ids);
    RETURN true;
  END IF;

  -- Repairs wait until now, because a line's reversal may have stood in a later step.
  WITH tried AS MATERIALIZED (
    SELECT line_id, repair_if_proven(run.id, b) AS is_repaired FROM breaks b
     WHERE status <> 'RESOLVED' AND line_id IS NOT NULL AND reason = 'STATUS_MISMATCH'
  )
  SELECT coalesce(array_agg(line_id), '{}') INTO line_ids FROM tried WHERE is_repaired;
  PERFORM examine_lines(run.id, line_ids);

  PERFORM examine_unsettled(run, account) FROM psp_accounts account;
  UPDATE reconciliation_runs
     SET status = 'COMPLETED', completed_at = now(),
         unresolved_breaks = (SELECT count(*) FROM breaks WHERE status <> 'RESOLVED')
   WHERE id = run.id;
  RETURN true;
END $$;
