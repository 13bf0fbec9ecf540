-- Each of our documents without what tells of a person. The archive holds only these, so an erasure need not reach into it.

-- A payment or a refund, as the API shows it.
CREATE FUNCTION impersonal_record(p_shown jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT p_shown || CASE WHEN p_shown ? 'refundId' THEN '{"reason": null}'
                         ELSE '{"customerId": null, "paymentMethod": null, "nextAction": null, "metadata": {}}'::jsonb END
$$;

CREATE FUNCTION impersonal_event(p_body jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT jsonb_set_lax(jsonb_set_lax(p_body, '{payment}', impersonal_record(p_body->'payment'), false, 'return_target'),
                       '{refund}', impersonal_record(p_body->'refund'), false, 'return_target')
$$;

CREATE FUNCTION impersonal_notice(p_notice jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT p_notice #- '{outcome,paidWith}' #- '{outcome,nextAction}' #- '{outcome,customer}' #- '{outcome,token}'
$$;

CREATE FUNCTION impersonal_signals(p_signals jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(p_signals) WHERE key !~ '^(customer|device|metadata\.|cardFingerprint)'
$$;

CREATE FUNCTION forget_tries(p_keys bigint[], p_until timestamptz, p_record_ids uuid[] DEFAULT NULL) RETURNS void LANGUAGE sql AS $$
  DELETE FROM tries WHERE risk_key = ANY (p_keys) AND is_counted IN (false, true) AND tried_at <= p_until
     AND (p_record_ids IS NULL OR record_id = ANY (p_record_ids))
$$;
