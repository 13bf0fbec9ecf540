-- What an operator sees of a merchant's rules, and of what they do.

-- A RuleSet of functions/contract/risk.ts. Version 0 is what a merchant begins with.
CREATE FUNCTION rule_set_json(p_merchant_id text, p_version int DEFAULT NULL) RETURNS jsonb LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT jsonb_build_object('version', version, 'cardTesting', card_testing, 'rules', rules) FROM (
    SELECT version, card_testing, rules FROM rule_sets WHERE merchant_id = p_merchant_id
    UNION ALL
    SELECT 0, usual_card_testing(), '[]' FROM merchants WHERE id = p_merchant_id
  ) versions WHERE version = coalesce(p_version, version) ORDER BY version DESC LIMIT 1
$$;

CREATE FUNCTION rule_names(p_rules jsonb, p_but jsonb) RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT name FROM (SELECT * FROM rules_in(p_rules) EXCEPT SELECT * FROM rules_in(p_but)) differing ORDER BY name)
$$;

-- p_set is a RuleSetRequest. Null if its version is no longer the one in force. A repeat changes nothing.
CREATE FUNCTION save_rule_set(p_operator text, p_merchant_id text, p_set jsonb) RETURNS jsonb LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  known   jsonb;
  testing jsonb;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.rules'), hashtext(p_merchant_id));
  known := rule_set_json(p_merchant_id);
  testing := known->'cardTesting' || coalesce(p_set->'cardTesting', '{}');
  p_set := jsonb_build_object('rules', known->'rules') || p_set;
  IF (testing, p_set->'rules') = (known->'cardTesting', known->'rules') THEN
    RETURN known;
  ELSIF p_set->'version' <> known->'version' THEN
    RETURN NULL;
  END IF;

  INSERT INTO rule_sets (merchant_id, version, operator, card_testing, rules)
  VALUES (p_merchant_id, (known->'version')::int + 1, p_operator, testing, p_set->'rules');
  PERFORM audit(p_operator, 'risk_rules_changed', json_build_object(
    'merchantId', p_merchant_id, 'version', (known->'version')::int + 1, 'cardTesting', testing,
    'changedRules', ARRAY(SELECT DISTINCT unnest(rule_names(p_set->'rules', known->'rules') || rule_names(known->'rules', p_set->'rules')))));
  RETURN rule_set_json(p_merchant_id);
END $$;

-- RuleHits of the last 30 days, for each rule in force and each of Cuadre's own.
CREATE FUNCTION count_hits(p_merchant_id text, p_most int) RETURNS SETOF json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('rule', name, 'hits', hits, 'hasMore', hits = p_most, 'approved', approved, 'rejected', rejected, 'lastAt', iso_time(last_at))
    FROM (SELECT name FROM rules_in(rule_set_json(p_merchant_id)->'rules')
          UNION ALL SELECT 'cardTesting.' || jsonb_object_keys(usual_card_testing() - 'minutes')
          UNION ALL VALUES ('cuadre.cannotHold'), ('cuadre.cardUnknown')) names, LATERAL (
      SELECT count(*) AS hits, max(created_at) AS last_at, count(*) FILTER (WHERE review = 'approved') AS approved,
             count(*) FILTER (WHERE review = 'rejected') AS rejected FROM (
        SELECT created_at, (SELECT review FROM screenings s WHERE s.record_id = h.record_id AND action = 'review' AND NOT is_shadow)
          FROM rule_hits h WHERE (merchant_id, rule) = (p_merchant_id, name) AND created_at > now() - interval '30 days'
         ORDER BY created_at DESC LIMIT p_most) latest) counted
$$;

-- A RulePreview: the payments of the last 30 days that the rule holds for, newest first, for as long as the time lasts.
CREATE FUNCTION preview_rule(p_merchant_id text, p_rule jsonb, p_ms int, p_cursor uuid DEFAULT NULL) RETURNS json LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  last     payments    := (SELECT row FROM payments row WHERE id = p_cursor);
  ends_at  timestamptz := clock_timestamp() + p_ms * interval '1 ms';
  p        payments;
  signals  jsonb;
  examined int := 0;
  met      uuid[] := '{}';
BEGIN
  FOR p IN SELECT * FROM payments
            WHERE merchant_id = p_merchant_id AND created_at > now() - interval '30 days' AND NOT is_imported
              AND (created_at, id) < (coalesce(last.created_at, 'infinity'), coalesce(last.id, gen_random_uuid()))
              AND created_at <= coalesce(last.created_at, 'infinity') ORDER BY created_at DESC, id DESC LOOP
    examined := examined + 1;
    signals := signals_of(p, jsonb_build_array(p_rule), p.created_at);
    IF (SELECT bool_and(meets(test, signals->signal)) FROM conditions_of(p_rule->'when')) THEN
      met := met || p.id;
    END IF;
    EXIT WHEN clock_timestamp() > ends_at;
  END LOOP;

  RETURN json_build_object(
    'examined', examined, 'backTo', iso_time(p.created_at), 'nextCursor', CASE WHEN clock_timestamp() > ends_at THEN p.id END,
    'totals', ARRAY(
      SELECT json_build_object('currency', currency, 'count', count(*), 'amount', sum(amount), 'captured', count(*) FILTER (WHERE captured_amount > 0),
                               'disputed', count(*) FILTER (WHERE EXISTS (SELECT FROM disputes WHERE payment_id = hit.id)))
        FROM payments hit WHERE id = ANY (met) GROUP BY currency ORDER BY currency));
END $$;
