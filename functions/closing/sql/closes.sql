-- A close is asked for, waits for a run, locks its month, and then has its pack written. Months close in order.

CREATE TYPE close_answer AS ENUM ('done', 'not_ended', 'out_of_order', 'skips_a_month', 'busy', 'not_closed');

CREATE FUNCTION first_month_reopened() RETURNS date LANGUAGE sql STABLE AS $$
  SELECT min(month) FROM (SELECT month FROM closes WHERE status = 'REOPENED' EXCEPT SELECT month FROM closes c WHERE is_locked(c)) reopened
$$;

-- Asking again for a month that is closed, or closing, changes nothing.
CREATE FUNCTION request_close(p_month date, p_operator text, p_carry_over text DEFAULT NULL) RETURNS close_answer LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.closes'));
  IF EXISTS (SELECT FROM closes WHERE month = p_month AND status IN ('QUEUED', 'WRITING', 'CLOSED')) THEN
    RETURN 'done';
  ELSIF start_of_day(month_after(p_month)) > final_before() THEN
    RETURN 'not_ended';
  ELSIF EXISTS (SELECT FROM closes WHERE status IN ('QUEUED', 'WRITING')) THEN
    RETURN 'busy';
  ELSIF p_month <> month_after((last_close()).month) THEN
    RETURN 'out_of_order';
  ELSIF p_month > first_month_reopened() THEN
    RETURN 'skips_a_month';
  END IF;

  INSERT INTO closes (month, operator, carry_over) VALUES (p_month, p_operator, p_carry_over);
  PERFORM queue_run(p_operator);
  RETURN 'done';
END $$;

-- Only the last month can be reopened, since the next one's pack builds on it. Its own pack stays on record.
CREATE FUNCTION reopen_month(p_month date, p_operator text, p_reason text) RETURNS close_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  c closes;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.closes'));
  IF EXISTS (SELECT FROM closes WHERE status IN ('QUEUED', 'WRITING')) THEN
    RETURN 'busy';
  ELSIF NOT EXISTS (SELECT FROM closes WHERE month = p_month AND status = 'CLOSED') THEN
    RETURN 'not_closed';
  ELSIF p_month <> (last_close()).month THEN
    RETURN 'out_of_order';
  END IF;

  UPDATE closes SET status = 'REOPENED', reopening = jsonb_build_object('by', p_operator, 'reason', p_reason, 'at', iso_time(now()))
   WHERE month = p_month AND status = 'CLOSED' RETURNING * INTO c;
  PERFORM audit(p_operator, 'month_reopened', json_build_object('month', to_char(p_month, 'YYYY-MM'), 'reason', p_reason, 'packHash', c.pack_hash)),
          announce('MonthReopened', md5('closes')::uuid, jsonb_build_object('close', close_json(c)));
  RETURN 'done';
END $$;

-- It waits until every file is in the books and a run has seen it, so that the pack hides no difference.
CREATE FUNCTION lock_queued_month() RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' SET search_path FROM CURRENT AS $$
DECLARE
  c        closes;
  previous closes := last_close();
  left_open bigint;
BEGIN
  SELECT * INTO c FROM closes WHERE status = 'QUEUED' FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND OR NOT pg_try_advisory_xact_lock(hashtext('cuadre.reconcile'))
     OR EXISTS (SELECT FROM reconciliation_runs WHERE status <> 'COMPLETED')
     OR EXISTS (SELECT FROM break_actions a WHERE completed_at IS NULL AND NOT awaits_approval(a))
     OR EXISTS (SELECT FROM settlement_files f WHERE status = 'LOADING' OR stage IN ('ENTERING', 'LEAVING') OR is_being_withdrawn(f)) THEN
    RETURN;
  ELSIF EXISTS (SELECT FROM settlement_files WHERE stage >= 'UNMATCHING' OR (bank_account IS NOT NULL AND status = 'LOADED' AND received_at > (
                  SELECT max(created_at) FROM reconciliation_runs) AND received_at <= now())) THEN
    PERFORM queue_run(c.operator);
    RETURN;
  END IF;

  left_open := unresolved_breaks_by(c.month);
  IF left_open > 0 AND c.carry_over IS NULL THEN
    UPDATE closes SET status = 'REFUSED', refusal = format(
      '%s of this month or an earlier one %s unresolved.', left_open || CASE left_open WHEN 1 THEN ' break' ELSE ' breaks' END,
      CASE left_open WHEN 1 THEN 'is' ELSE 'are' END) WHERE id = c.id;
    RETURN;
  END IF;

  PERFORM note_pack_rows(c, (previous.facts->>'closedAt')::timestamptz);
  -- Once the dated transfers that are being posted have committed, every later one has a higher id.
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.dating'));
  c.last_transfer_id := greatest(previous.last_transfer_id, (SELECT max(id) FROM ledger_transfers WHERE effective_on IS NOT NULL), 0);
  UPDATE closes SET status = 'WRITING', last_transfer_id = c.last_transfer_id, facts = pack_facts(c, previous, left_open) WHERE id = c.id;
END $$;

-- A Pack of functions/closing/drafts.ts, unless another transaction is writing it.
CREATE FUNCTION take_unwritten_pack() RETURNS json LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT json_build_object('id', id, 'facts', facts, 'files', ARRAY(SELECT written FROM pack_files WHERE close_id = c.id ORDER BY place))
    FROM closes c WHERE status = 'WRITING' FOR NO KEY UPDATE SKIP LOCKED
$$;

CREATE FUNCTION finish_close(p_id uuid) RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  DELETE FROM close_rows WHERE close_id = p_id;
  WITH finished AS (
    UPDATE closes c SET status = 'CLOSED', pack_hash = written->>'sha256' FROM pack_files
     WHERE id = p_id AND status = 'WRITING' AND (close_id, name) = (p_id, 'manifest.json') RETURNING c
  )
  SELECT audit((c).operator, 'month_closed', json_strip_nulls(json_build_object(
           'month', to_char((c).month, 'YYYY-MM'), 'reason', (c).carry_over, 'packHash', (c).pack_hash))),
         announce('MonthClosed', md5('closes')::uuid, jsonb_build_object('close', close_json(c)))
    FROM finished;
$$;
