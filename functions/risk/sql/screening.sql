-- The two decisions: on the request, which commits with the claim, and on the card, between authorisation and capture.

-- A RiskRule of functions/contract/rules.ts.
CREATE TYPE rule AS (name text, "when" jsonb, "then" text, "isShadow" boolean, "ifCannotHold" text);

-- The first of these beats the others. 'wait' asks the caller to try again in a moment.
CREATE TYPE verdict AS ENUM ('allow', 'block', 'wait', 'review');

-- `asks` is what the rules add to the request to the PSP: a Screened of functions/psp/port.ts.
CREATE TYPE screening AS (verdict verdict, asks jsonb, version int, hits rule[], awaited_rules text[], signals jsonb);

CREATE FUNCTION verdict_of(p_hits rule[]) RETURNS verdict LANGUAGE sql IMMUTABLE AS $$
  SELECT min("then"::verdict) FROM unnest(p_hits) WHERE "then" <> 'authenticate' AND "isShadow" IS NOT TRUE
$$;

CREATE FUNCTION with_block(s screening, p_rule text) RETURNS screening LANGUAGE sql IMMUTABLE AS $$
  SELECT 'block'::verdict, NULL::jsonb, s.version, s.hits || (p_rule, NULL, 'block', false, NULL)::rule, '{}'::text[], s.signals
$$;

-- p_told has the e-mail, the address and the device in the clear, for the lists. They are not stored.
CREATE FUNCTION apply_rules(p payments, rules rule_sets, p_told jsonb, p_may_be_card boolean) RETURNS screening LANGUAGE plpgsql STABLE AS $$
DECLARE
  s             screening;
  awaited       rule[];
  authenticates boolean;
  needs_hold    boolean;
BEGIN
  s.version := rules.version;
  s.signals := signals_of(p, rules.rules, 'infinity');
  SELECT array_agg(met) FILTER (WHERE NOT is_about_card), array_agg(met) FILTER (WHERE is_about_card AND p_may_be_card)
    INTO s.hits, awaited FROM rules_met(rules.rules, s.signals || coalesce(p_told, '{}'), false);
  s.verdict := verdict_of(s.hits);
  s.awaited_rules := ARRAY(SELECT name FROM unnest(awaited));

  SELECT bool_or("then" = 'authenticate') AND p_may_be_card AND p.is_off_session IS NOT TRUE,
         bool_or("then" = 'review' AND "ifCannotHold" IS DISTINCT FROM 'allow') AND s.verdict = 'review'
    INTO authenticates, needs_hold FROM unnest(s.hits) WHERE "isShadow" IS NOT TRUE;
  IF needs_hold AND NOT p_may_be_card AND NOT p.is_hold THEN
    RETURN with_block(s, 'cuadre.cannotHold');
  END IF;

  s.asks := jsonb_strip_nulls(jsonb_build_object('authenticate', nullif(authenticates, false), 'hold', CASE
    WHEN p.is_hold OR NOT p_may_be_card OR s.verdict = 'allow' THEN NULL
    WHEN needs_hold THEN 'required'
    WHEN s.verdict = 'review' OR EXISTS (SELECT FROM unnest(awaited) WHERE "then" <> 'allow' AND "isShadow" IS NOT TRUE) THEN 'wanted' END));
  RETURN s;
END $$;

-- `p` is not stored yet.
CREATE FUNCTION screen_request(p payments, p_is_known_order boolean, p_told jsonb, p_may_be_card boolean) RETURNS screening
LANGUAGE plpgsql AS $$
DECLARE
  s         screening;
  rules     rule_sets;
  limits    jsonb;
  busy_keys bigint[] := '{}';
  testing   record;
BEGIN
  SELECT * INTO rules FROM rule_sets WHERE merchant_id = p.merchant_id ORDER BY version DESC LIMIT 1;
  limits := coalesce(rules.card_testing, usual_card_testing());
  IF p.risk_keys IS NOT NULL AND p.is_off_session IS NOT TRUE THEN
    busy_keys := lock_keys(p.risk_keys, window_start(limits));
  END IF;

  IF rules.rules <> '[]' THEN
    s := apply_rules(p, rules, p_told, p_may_be_card);
  END IF;
  IF s.verdict <= 'block' OR p.is_off_session OR (busy_keys = '{}' AND NOT p_is_known_order) THEN
    RETURN s;
  END IF;

  testing := card_testing_by(p, p_is_known_order, busy_keys, limits);
  IF testing.verdict = 'block' THEN
    s.version := coalesce(rules.version, 0);
    s.signals := coalesce(s.signals, signals_of(p, '[]', 'infinity')) || jsonb_build_object(
      format('declinesBy%s:%s', initcap(testing.key_name), limits->>'minutes'), testing.declines);
    RETURN with_block(s, 'cardTesting.' || testing.key_name);
  END IF;
  s.verdict := least(s.verdict, testing.verdict);
  RETURN s;
END $$;

CREATE FUNCTION is_worth_recording(s screening) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT s.hits IS NOT NULL OR coalesce(s.awaited_rules <> '{}', false)
$$;

CREATE FUNCTION record_hits(p payments, p_hits rule[], p_is_about_card boolean, p_is_too_late boolean DEFAULT false) RETURNS void LANGUAGE sql AS $$
  INSERT INTO rule_hits (record_id, merchant_id, rule, action, is_shadow, is_about_card)
  SELECT p.id, p.merchant_id, name, "then", "isShadow" IS TRUE OR p_is_too_late, p_is_about_card FROM unnest(p_hits)
$$;

CREATE FUNCTION record_screening(p payments, s screening) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p.risk_keys IS NOT NULL THEN
    INSERT INTO tries (risk_key, record_id, is_counted)
    VALUES (unnest(array_remove(p.risk_keys, NULL)), p.id, s.verdict IS DISTINCT FROM 'block' AND p.is_off_session IS NOT TRUE);
  END IF;
  IF is_worth_recording(s) THEN
    INSERT INTO screenings (record_id, version, awaited_rules, signals) VALUES (p.id, s.version, s.awaited_rules, s.signals);
    PERFORM record_hits(p, s.hits, false);
  END IF;
END $$;

CREATE FUNCTION awaits_card(p payments) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p.is_screened IS NOT TRUE THEN
    RETURN false;
  END IF;
  RETURN EXISTS (SELECT FROM screenings WHERE record_id = p.id AND awaited_rules <> '{}' AND card_screened_at IS NULL);
END $$;

-- By the version that saw the request. What fires for a payment that is captured already is only recorded.
-- Returns the verdict of both decisions together.
CREATE FUNCTION screen_card(p payments) RETURNS verdict LANGUAGE plpgsql AS $$
DECLARE
  awaited jsonb;
  seen    jsonb;
BEGIN
  IF awaits_card(p) THEN
    SELECT jsonb_agg(one) INTO awaited FROM screenings JOIN rule_sets USING (version), jsonb_array_elements(rules) AS one
     WHERE record_id = p.id AND merchant_id = p.merchant_id AND one->>'name' = ANY (awaited_rules);
    seen := signals_of(p, awaited, 'infinity');
    UPDATE screenings SET card_screened_at = now(), later_signals = seen || signals WHERE record_id = p.id;
    PERFORM record_hits(p, ARRAY(SELECT met FROM rules_met(awaited, seen, true)), true, p.captured_at IS NOT NULL);
    PERFORM record_hits(p, ARRAY[('cuadre.cardUnknown', NULL, 'allow', true, NULL)::rule], true) WHERE p.card_signals IS NULL;
  END IF;
  RETURN min(action::verdict) FROM rule_hits WHERE record_id = p.id AND action <> 'authenticate' AND NOT is_shadow;
END $$;

-- ScreeningEntries of functions/contract/risk.ts: each decision at which a rule fired.
CREATE FUNCTION screening_entries(p_id uuid) RETURNS TABLE (at timestamptz, entry jsonb) LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN is_about_card THEN card_screened_at ELSE s.created_at END, jsonb_build_object(
           'kind', 'screening', 'isAboutCard', is_about_card, 'version', version,
           'signals', CASE WHEN is_about_card THEN later_signals ELSE signals END,
           'hits', jsonb_agg(jsonb_build_object('rule', rule, 'then', action, 'isShadow', is_shadow) ORDER BY rule))
    FROM screenings s JOIN rule_hits USING (record_id) WHERE record_id = p_id GROUP BY s.record_id, is_about_card
$$;
