-- One decision about many breaks. They are chosen at once, so that it covers what the person saw and nothing that comes
-- later. They are then decided in steps that each commit.

CREATE TYPE bulk_answer AS ENUM ('previewed', 'accepted', 'replayed', 'key_reused', 'no_such_operator', 'too_many', 'changed');

-- A BreakPreview of functions/contract/breaks.ts.
CREATE FUNCTION preview_of(p_rulings ruling[]) RETURNS jsonb LANGUAGE sql STABLE AS $$
  WITH sums AS (
    SELECT currency, sum(amount::bigint) AS total, sum(greatest(amount::bigint, 0)) AS gain, sum(greatest(-amount::bigint, 0)) AS loss
      FROM unnest(p_rulings), jsonb_each_text(amounts) AS money (currency, amount) WHERE answer = 'done' GROUP BY currency
  ), answers AS (
    SELECT answer, count(*) AS found FROM unnest(p_rulings) GROUP BY answer
  )
  SELECT jsonb_build_object(
    'count', (SELECT coalesce(sum(found), 0) FROM answers WHERE answer = 'done'),
    'digest', (SELECT md5(coalesce(string_agg(break_id::text, '' ORDER BY break_id), '')) FROM unnest(p_rulings)),
    'leftOut', (SELECT coalesce(jsonb_object_agg(answer, found), '{}') FROM answers WHERE answer <> 'done'),
    'totals', coalesce(jsonb_object_agg(currency, total), '{}'),
    'gains', coalesce(jsonb_object_agg(currency, gain) FILTER (WHERE gain > 0), '{}'),
    'losses', coalesce(jsonb_object_agg(currency, loss) FILTER (WHERE loss > 0), '{}'))
    FROM sums
$$;

-- p_request is a BreakActionRequest.
CREATE FUNCTION request_break_action(
  p_operator text, p_request jsonb, p_most int, p_key text DEFAULT NULL, OUT outcome bulk_answer, OUT action_id uuid, OUT preview jsonb
) LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET work_mem = '64MB' SET search_path FROM CURRENT AS $$
DECLARE
  decided decision := p_request->>'action';
  filter  jsonb    := jsonb_build_object('status', CASE decided WHEN 'reopen' THEN 'RESOLVED' ELSE 'UNRESOLVED' END) || (p_request->'filter');
  ids     uuid[];
  rulings ruling[];
BEGIN
  IF NOT (p_request->'preview')::boolean THEN
    PERFORM lock_requests_of(p_operator);
    SELECT CASE WHEN request = p_request THEN 'replayed' ELSE 'key_reused' END, id INTO outcome, action_id
      FROM break_actions WHERE operator = p_operator AND request_key = p_key;
  END IF;
  -- Undoing an action leaves alone what somebody has decided since.
  ids := ARRAY(SELECT id FROM breaks_matching(filter) b WHERE outcome IS NULL AND (decided <> 'reopen' OR NOT filter ? 'actionId' OR (
                 SELECT evidence->>'actionId' = filter->>'actionId' FROM audit_log
                  WHERE break_id = b.id AND action IN ('resolved', 'written_off') ORDER BY id DESC LIMIT 1)) LIMIT p_most + 1);
  outcome := coalesce(outcome, CASE WHEN is_unknown_operator(p_request->>'assignee') THEN 'no_such_operator'
                                    WHEN cardinality(ids) > p_most THEN 'too_many'::bulk_answer END);
  IF outcome IS NOT NULL THEN
    RETURN;
  END IF;

  rulings := ARRAY(SELECT r FROM rule_on(ids, decided, p_request->>'assignee') r);
  preview := preview_of(rulings);
  preview := preview || jsonb_build_object('needsApproval', decided = 'write-off' AND needs_approval(p_operator, preview));
  IF (p_request->'preview')::boolean THEN
    outcome := 'previewed';
  ELSIF EXISTS (SELECT FROM jsonb_each(p_request->'expected') WHERE value <> preview->key) THEN
    outcome := 'changed';
  ELSE
    outcome := 'accepted';
    INSERT INTO break_actions (operator, request_key, request, preview) VALUES (p_operator, p_key, p_request, preview) RETURNING id INTO action_id;
    INSERT INTO chosen_breaks SELECT action_id, break_id, amounts FROM unnest(rulings) WHERE answer = 'done';
    PERFORM note_sole_write_off(p_operator, preview) WHERE decided = 'write-off' AND NOT (preview->'needsApproval')::boolean;
    PERFORM audit(p_operator, 'breaks_chosen', ((p_request - 'preview' - 'expected') || jsonb_build_object(
              'actionId', action_id, 'count', preview->'count', 'amounts', preview->'totals'))::json);
  END IF;
END $$;

-- A break that cannot be decided for a fault in its data fails alone.
CREATE FUNCTION decide_chosen(a break_actions, p_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE chosen_breaks c SET answer = r.answer FROM decide_breaks(
    p_ids, (a.request->>'action')::decision, a.operator,
    a.request - '{action,filter,preview,expected}'::text[] || jsonb_strip_nulls(jsonb_build_object('actionId', a.id, 'approvedBy', a.approved_by)),
    (SELECT jsonb_object_agg(break_id, amounts) FROM chosen_breaks WHERE action_id = a.id AND break_id = ANY (p_ids))) r
   WHERE (c.action_id, c.break_id) = (a.id, r.break_id) AND c.break_id = ANY (p_ids);
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR raise_exception THEN
  RAISE WARNING 'Action % failed on breaks from %: %', a.id, p_ids[1], SQLERRM;
  UPDATE chosen_breaks SET answer = 'failed' WHERE action_id = a.id AND ARRAY[break_id] = p_ids;
  PERFORM decide_chosen(a, ARRAY[id]) FROM unnest(p_ids) id WHERE cardinality(p_ids) > 1;
END $$;

-- One step of this action, or of the oldest unfinished one. False when there is none, or a run or a load is taking a step.
CREATE FUNCTION advance_break_action(p_chunk int, p_id uuid DEFAULT NULL) RETURNS boolean LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET search_path FROM CURRENT AS $$
DECLARE
  action break_actions;
  ids    uuid[];
BEGIN
  SELECT * INTO action FROM break_actions a WHERE completed_at IS NULL AND NOT awaits_approval(a) AND id = coalesce(p_id, id)
   ORDER BY created_at LIMIT 1;
  IF NOT FOUND OR NOT pg_try_advisory_xact_lock(hashtext('cuadre.reconcile')) THEN
    RETURN false;
  END IF;

  ids := ARRAY(SELECT break_id FROM chosen_breaks WHERE action_id = action.id AND answer IS NULL ORDER BY break_id LIMIT p_chunk);
  PERFORM decide_chosen(action, ids);
  UPDATE break_actions SET completed_at = now() WHERE id = action.id AND cardinality(ids) < p_chunk AND completed_at IS NULL;
  RETURN true;
END $$;

CREATE FUNCTION break_action_json(a break_actions) RETURNS jsonb LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT a.preview || jsonb_build_object(
           'id', a.id, 'action', a.request->'action', 'reason', a.request->'reason', 'assignee', a.request->'assignee', 'operator', a.operator,
           'approvedBy', a.approved_by, 'cancelledBy', a.cancelled_by,
           'status', CASE WHEN a.cancelled_by IS NOT NULL THEN 'CANCELLED' WHEN a.completed_at IS NOT NULL THEN 'COMPLETED'
                          WHEN awaits_approval(a) THEN 'AWAITING_APPROVAL' WHEN count(*) > 0 THEN 'RUNNING' ELSE 'QUEUED' END,
           'done', coalesce(sum(found) FILTER (WHERE answer = 'done'), 0),
           'skipped', coalesce(jsonb_object_agg(answer, found) FILTER (WHERE answer <> 'done'), '{}'),
           'createdAt', iso_time(a.created_at), 'completedAt', iso_time(a.completed_at))
    FROM (SELECT answer, count(*) AS found FROM chosen_breaks WHERE action_id = a.id AND answer IS NOT NULL GROUP BY answer) answers
$$;
