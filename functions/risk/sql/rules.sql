-- Whether a rule holds for a payment. Live rules, shadow rules and previews all come here.

CREATE FUNCTION rules_in(p_rules jsonb) RETURNS SETOF rule LANGUAGE sql IMMUTABLE AS $$
  SELECT * FROM jsonb_populate_recordset(NULL::rule, p_rules)
$$;

-- A count's signal ends in its window, and that of metadata in its key.
CREATE FUNCTION conditions_of(p_when jsonb) RETURNS TABLE (signal text, test jsonb, is_about_card boolean) LANGUAGE sql IMMUTABLE AS $$
  SELECT key || coalesce(':' || (value->>'minutes'), ''), value, key ~ '^card|Card$|^authentication$|^riskLevel$'
    FROM jsonb_each(p_when) WHERE key <> 'metadata'
  UNION ALL
  SELECT 'metadata.' || key, value, false FROM jsonb_each(p_when->'metadata')
$$;

-- False if the signal is missing, whatever the test.
CREATE FUNCTION meets(p_test jsonb, p_value jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_value IS NOT NULL AND (p_value >= p_test->'atLeast' AND p_value <= p_test->'atMost' AND p_value = p_test->'is'
                                  AND p_test->'in' @> p_value AND NOT p_test->'notIn' @> p_value) IS NOT FALSE
$$;

-- The payment's own, and the counts up to p_until and the metadata that these rules name.
CREATE FUNCTION signals_of(p payments, p_rules jsonb, p_until timestamptz) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN jsonb_strip_nulls(jsonb_build_object(
    'amount', p.amount, 'currency', p.currency, 'offSession', coalesce(p.is_off_session, false), 'customerId', p.customer_id,
    'customerEmail', to_hex(p.risk_keys[2]), 'customerIp', to_hex(p.risk_keys[3]), 'deviceId', to_hex(p.risk_keys[4])
  ) || coalesce(to_jsonb(p.card_signals), '{}') || (
    SELECT coalesce(jsonb_object_agg(signal, CASE WHEN signal LIKE 'metadata.%' THEN to_jsonb(p.metadata->>substr(signal, 10))
                                                  ELSE to_jsonb(count_of(signal, p, p_until)) END), '{}')
      FROM (SELECT DISTINCT signal FROM rules_in(p_rules), conditions_of("when") WHERE signal ~ '[.:]') named));
END $$;

-- The rules whose conditions about the card, or whose other conditions, all hold.
CREATE FUNCTION rules_met(p_rules jsonb, p_signals jsonb, p_of_card boolean) RETURNS TABLE (met rule, is_about_card boolean)
LANGUAGE sql IMMUTABLE AS $$
  SELECT r, about_card FROM rules_in(p_rules) r, LATERAL (
    SELECT bool_or(is_about_card) AS about_card, bool_and(is_about_card <> p_of_card OR meets(test, p_signals->signal)) AS holds
      FROM conditions_of("when")) judged
   WHERE holds
$$;
