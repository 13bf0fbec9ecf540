-- The guard that needs no set-up: too many declines under one key block it, until they are older than the window.

-- A CardTesting of functions/contract/rules.ts.
CREATE FUNCTION usual_card_testing() RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT '{"minutes": 30, "order": 5, "customer": 5, "email": 5, "ip": 8}'::jsonb
$$;

CREATE FUNCTION declines_of_order(p payments, p_since timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT count(*) FROM payments
   WHERE merchant_id = p.merchant_id AND order_id = p.order_id AND created_at > p_since AND status = 'FAILED' AND decline_code <> 'blocked'
     AND is_decline(decline_code) AND part = p.part AND is_off_session IS NOT TRUE
$$;

-- Each payment that was accepted in the last day earns a key one more decline, and twenty show that it is shared. Until their
-- first answers come, fifty customers behind a proxy look like a bot with fifty cards. So tries beyond what the key has left
-- must wait for those answers, and are not blocked.
CREATE FUNCTION standing_of(p_key bigint, p_allowed int, p_since timestamptz, OUT verdict verdict, OUT declines bigint)
LANGUAGE plpgsql AS $$
DECLARE
  accepted  bigint;
  declined  bigint;
  in_flight bigint;
BEGIN
  SELECT count(*) FILTER (WHERE fate = 'accepted'), count(*) FILTER (WHERE fate = 'declined'), count(*) FILTER (WHERE fate = 'in flight'),
         count(*) FILTER (WHERE fate = 'declined' AND tried_at > p_since)
    INTO accepted, declined, in_flight, declines FROM (SELECT * FROM latest_tries(p_key, now() - interval '1 day', 'infinity') OFFSET 0) latest;

  IF accepted >= greatest(20, declined) THEN
    INSERT INTO shared_keys VALUES (p_key, now() + interval '1 day') ON CONFLICT (risk_key) DO UPDATE SET shared_until = excluded.shared_until;
  ELSE
    verdict := CASE WHEN declines >= p_allowed + accepted THEN 'block' WHEN declines + in_flight >= p_allowed + accepted THEN 'wait' END;
  END IF;
END $$;

-- Tries under one key are counted one at a time, but a shared key is never locked. Returns the keys that are not shared.
CREATE FUNCTION lock_own_keys(p_keys bigint[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  own bigint[] := array_remove(p_keys, NULL);
  key bigint;
BEGIN
  FOR key IN SELECT risk_key FROM shared_keys WHERE risk_key = ANY (own) AND shared_until > now() LOOP
    own := array_remove(own, key);
  END LOOP;
  FOREACH key IN ARRAY own LOOP
    CONTINUE WHEN pg_advisory_xact_lock(key) IS NULL;  -- As an expression, which costs far less than a query.
  END LOOP;
  RETURN own;
END $$;

-- p_keys are the payment's own, which the caller has locked.
CREATE FUNCTION card_testing_by(p payments, p_is_known_order boolean, p_keys bigint[], p_limits jsonb,
                                OUT verdict verdict, OUT key_name text, OUT declines bigint) LANGUAGE plpgsql AS $$
DECLARE
  since     timestamptz := now() - (p_limits->>'minutes')::int * interval '1 minute';
  key       bigint;
  must_wait boolean := false;
BEGIN
  IF p_is_known_order THEN
    declines := declines_of_order(p, since);
    IF declines >= (p_limits->>'order')::int THEN
      verdict := 'block';
      key_name := 'order';
      RETURN;
    END IF;
  END IF;

  -- Most keys are new, and this look is the cheaper one.
  PERFORM FROM tries WHERE risk_key = ANY (p_keys) AND is_counted AND tried_at > since LIMIT 1;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  FOREACH key IN ARRAY p_keys LOOP
    key_name := (key_names())[array_position(p.risk_keys, key)];
    SELECT * INTO verdict, declines FROM standing_of(key, (p_limits->>key_name)::int, since);
    IF verdict = 'block' THEN
      RETURN;
    END IF;
    must_wait := must_wait OR verdict IS NOT NULL;
  END LOOP;
  verdict := CASE WHEN must_wait THEN 'wait' END;
END $$;
