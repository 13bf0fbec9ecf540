-- Above a threshold, a write-off waits for a second operator.

-- An operator's requests take turns, so that a repeat finds the first, and two halves of a large sum find each other.
CREATE FUNCTION lock_requests_of(p_operator text) RETURNS void LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock(hashtext('cuadre.bulk'), hashtext(p_operator))
$$;

-- A gain does not make up for a loss.
CREATE FUNCTION sizes_in(p_preview jsonb) RETURNS TABLE (currency text, size numeric) LANGUAGE sql IMMUTABLE AS $$
  SELECT key, sum(value::numeric) FROM (SELECT * FROM jsonb_each(p_preview->'gains') UNION ALL SELECT * FROM jsonb_each(p_preview->'losses')) sums GROUP BY key
$$;

-- All that the operator wrote off alone in the last 24 hours counts too, so splitting a sum gains nothing. Once there are
-- thresholds, a currency that has none has one of zero.
CREATE FUNCTION needs_approval(p_operator text, p_preview jsonb) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM books, sizes_in(p_preview)
     WHERE write_off_thresholds <> '{}' AND coalesce((write_off_thresholds->currency)::bigint, 0) < size + (
       SELECT coalesce(sum((amounts->currency)::numeric), 0) FROM sole_write_offs WHERE operator = p_operator AND decided_at > now() - interval '24 hours'))
$$;

CREATE FUNCTION note_sole_write_off(p_operator text, p_preview jsonb) RETURNS void LANGUAGE sql AS $$
  INSERT INTO sole_write_offs (operator, amounts) SELECT p_operator, jsonb_object_agg(currency, size) FROM sizes_in(p_preview) HAVING count(*) > 0
$$;

CREATE FUNCTION awaits_approval(a break_actions) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (a.preview->'needsApproval')::boolean AND a.approved_by IS NULL AND a.completed_at IS NULL
$$;

CREATE VIEW awaited_breaks AS
  SELECT action_id, break_id FROM chosen_breaks
   WHERE action_id = ANY (ARRAY(SELECT id FROM break_actions a WHERE completed_at IS NULL AND awaits_approval(a)));

GRANT SELECT ON awaited_breaks TO cuadre_app;

CREATE TYPE approval_answer AS ENUM ('done', 'not_waiting', 'own_request');

CREATE FUNCTION approve_break_action(p_id uuid, p_operator text) RETURNS approval_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  a break_actions;
BEGIN
  SELECT * INTO a FROM break_actions WHERE id = p_id FOR NO KEY UPDATE;
  IF awaits_approval(a) IS NOT TRUE THEN
    RETURN CASE a.approved_by WHEN p_operator THEN 'done' ELSE 'not_waiting' END;
  ELSIF a.operator = p_operator THEN
    RETURN 'own_request';
  END IF;
  UPDATE break_actions SET approved_by = p_operator WHERE id = p_id;
  PERFORM audit(p_operator, 'write_off_approved', json_build_object('actionId', p_id, 'operator', a.operator, 'amounts', a.preview->'totals'));
  RETURN 'done';
END $$;

CREATE FUNCTION cancel_break_action(p_id uuid, p_operator text, p_reason text) RETURNS approval_answer LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE break_actions a SET cancelled_by = p_operator, completed_at = now() WHERE id = p_id AND awaits_approval(a);
  IF NOT FOUND THEN
    RETURN CASE (SELECT cancelled_by FROM break_actions WHERE id = p_id) WHEN p_operator THEN 'done' ELSE 'not_waiting' END;
  END IF;
  PERFORM audit(p_operator, 'write_off_cancelled', json_build_object('actionId', p_id, 'reason', p_reason));
  RETURN 'done';
END $$;
