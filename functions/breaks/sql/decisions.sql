-- A person assigns, resolves, writes off or reopens breaks. One break is decided just as many are.

CREATE TYPE break_answer AS ENUM (
  'done', 'already_resolved', 'no_such_operator', 'nothing_to_replay', 'charge_is_wanted', 'disputed', 'nothing_to_refund',
  'still_unknown', 'nothing_to_write_off', 'not_due', 'amounts_changed', 'not_decided', 'not_unresolved', 'may_still_move',
  'already_assigned', 'awaits_approval', 'not_shown');

CREATE TYPE decision AS ENUM ('assign', 'resolve', 'write-off', 'reopen');

-- `amounts` is the break's difference, or what was written off if it is to be reopened.
CREATE TYPE ruling AS (break_id uuid, amounts jsonb, answer break_answer);

-- The payments' rows first, as everywhere.
CREATE FUNCTION lock_breaks(p_ids uuid[]) RETURNS SETOF breaks LANGUAGE sql AS $$
  SELECT FROM payments WHERE id = ANY (ARRAY(SELECT payment_id FROM breaks WHERE id = ANY (p_ids))) ORDER BY id FOR NO KEY UPDATE;
  SELECT * FROM breaks WHERE id = ANY (p_ids) ORDER BY id FOR NO KEY UPDATE;
$$;

-- What deciding so would come to. A run with a clock far ahead can find what is not overdue yet.
CREATE FUNCTION rule_on(p_ids uuid[], p_decision decision, p_assignee text) RETURNS SETOF ruling LANGUAGE sql STABLE AS $$
  WITH accounts AS MATERIALIZED (
    SELECT name, time_zone, settlement_cutoff(now(), a) AS cutoff, coverage_in_force(name) AS covered
      FROM psp_accounts a WHERE p_decision = 'write-off'
  )
  SELECT (b).id, CASE WHEN (b).resolution = 'WRITTEN_OFF' THEN (b).written_off WHEN p_decision <> 'reopen' THEN amounts END, CASE
           WHEN p_decision = 'reopen'            THEN CASE WHEN (b).resolution <> 'EVIDENCE' THEN 'done' ELSE 'not_decided' END
           WHEN p_decision = 'assign'            THEN CASE WHEN (b).assignee IS DISTINCT FROM p_assignee THEN 'done' ELSE 'already_assigned' END
           WHEN (b).status = 'RESOLVED'            THEN 'already_resolved'
           WHEN (b).reason = 'UNRESOLVED_OUTCOME'  THEN 'still_unknown'
           WHEN p_decision = 'resolve'           THEN 'done'
           WHEN amounts IS NULL                  THEN 'nothing_to_write_off'
           WHEN (b).id IN (SELECT break_id FROM awaited_breaks) THEN 'awaits_approval'
           WHEN (b).reason = 'PAYOUT_NOT_RECEIVED' THEN (SELECT CASE WHEN is_covered THEN 'done' ELSE 'not_shown' END
                                                         FROM followed_payouts WHERE id = (b).subject::uuid)
           WHEN (b).reason = 'FILE_UNBALANCED'     THEN (SELECT CASE WHEN is_unbalanced(batch, now()) THEN 'done' ELSE 'not_due' END
                                                         FROM batches batch WHERE id = (b).subject::uuid)
           WHEN is_due(b, cutoff, time_zone, covered) THEN 'done' ELSE 'not_due'
         END::break_answer
    FROM (SELECT b, id FROM breaks b WHERE id = ANY (p_ids)) chosen FULL JOIN unbooked_differences(p_ids) d ON d.break_id = chosen.id
    LEFT JOIN accounts a ON a.name = (b).psp_account
$$;

-- p_evidence has the reason or the assignee. p_shown has, by break, the amounts that the person agreed to, if any.
-- The breaks' trigger reverses a write-off that is reopened.
CREATE FUNCTION decide_breaks(p_ids uuid[], p_decision decision, p_operator text, p_evidence jsonb, p_shown jsonb)
RETURNS SETOF ruling LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  rulings ruling[];
  allowed ruling[];
BEGIN
  PERFORM FROM lock_breaks(p_ids);
  rulings := ARRAY(
    SELECT (break_id, amounts, CASE WHEN answer = 'done' AND p_decision <> 'assign' AND p_shown->break_id::text <> coalesce(amounts, 'null')
                                    THEN 'amounts_changed' ELSE answer END)::ruling
      FROM rule_on(p_ids, p_decision, p_evidence->>'assignee'));
  allowed := ARRAY(SELECT r FROM unnest(rulings) r WHERE answer = 'done');

  INSERT INTO audit_log (actor, action, break_id, payment_id, evidence)
  SELECT p_operator, action, b.id, payment_id, p_evidence || details FROM unnest(allowed) r JOIN breaks b ON b.id = break_id, LATERAL (VALUES
    ('assign', 'assigned', '{}'), ('resolve', 'resolved', '{}'), ('write-off', 'written_off', jsonb_build_object('amounts', amounts)),
    ('reopen', 'reopened', jsonb_build_object('resolution', resolution))) entries (decided, action, details)
   WHERE decided = p_decision::text;

  CASE p_decision
    WHEN 'assign' THEN
      UPDATE breaks SET assignee = p_evidence->>'assignee' FROM unnest(allowed) WHERE id = break_id;
    WHEN 'resolve' THEN
      UPDATE breaks SET status = 'RESOLVED', resolution = 'ACCEPTED', resolved_at = now() FROM unnest(allowed) WHERE id = break_id;
    WHEN 'write-off' THEN
      UPDATE breaks SET status = 'RESOLVED', resolution = 'WRITTEN_OFF', resolved_at = now(), written_off = amounts
        FROM unnest(allowed) WHERE id = break_id;
      PERFORM post_write_off('write_off', b, 1) FROM unnest(allowed) JOIN breaks b ON id = break_id;
      DELETE FROM awaited_records USING unnest(allowed) JOIN breaks ON id = break_id WHERE record_id = subject_id AND reason = 'MISSING_AT_PSP';
    WHEN 'reopen' THEN
      UPDATE breaks SET status = 'OPEN', resolution = NULL, resolved_at = NULL FROM unnest(allowed) WHERE id = break_id;
      UPDATE orders o SET needs_review = true FROM unnest(allowed) JOIN breaks b ON b.id = break_id
       WHERE b.kind = 'ORDER' AND (o.merchant_id, o.order_id) = (b.merchant_id, b.order_id);
  END CASE;
  RETURN QUERY SELECT * FROM unnest(rulings);
END $$;

CREATE FUNCTION is_unknown_operator(p_name text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p_name IS NOT NULL AND NOT EXISTS (SELECT FROM api_keys WHERE operator = p_name)
$$;

-- A write-off that needs a second person becomes an action of one break, which waits for them.
CREATE FUNCTION decide_break(p_id uuid, p_decision decision, p_operator text, p_evidence jsonb, p_amounts jsonb DEFAULT NULL)
RETURNS break_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  found_so ruling;
BEGIN
  IF is_unknown_operator(p_evidence->>'assignee') THEN
    RETURN 'no_such_operator';
  ELSIF p_decision = 'write-off' THEN
    PERFORM lock_requests_of(p_operator);
    PERFORM FROM lock_breaks(ARRAY[p_id]);
    SELECT * INTO found_so FROM rule_on(ARRAY[p_id], p_decision, NULL);
    IF found_so.answer = 'done' AND found_so.amounts = coalesce(p_amounts, found_so.amounts) THEN
      IF needs_approval(p_operator, preview_of(ARRAY[found_so])) THEN
        PERFORM request_break_action(p_operator, p_evidence || jsonb_build_object(
          'action', p_decision, 'preview', false, 'filter', jsonb_build_object('ids', ARRAY[p_id])), 1);
        RETURN 'awaits_approval';
      END IF;
      PERFORM note_sole_write_off(p_operator, preview_of(ARRAY[found_so]));
    END IF;
  END IF;
  RETURN (SELECT answer FROM decide_breaks(ARRAY[p_id], p_decision, p_operator, p_evidence, jsonb_strip_nulls(jsonb_build_object(p_id, p_amounts))));
END $$;
