-- The guard that needs no set-up: too many declines under one key block it, until they are older than the window.

-- A CardTesting of functions/contract/rules.ts.
CREATE FUNCTION usual_card_testing() RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT '{"minutes": 30, "order": 5, "customer": 5, "email": 5, "ip": 8}'::jsonb
$$;

CREATE FUNCTION window_start(p_limits jsonb) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT now() - (p_limits->'minutes')::int * interval '1 minute'
$$;

CREATE FUNCTION declines_of_order(p payments, p_since timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT count(*) FROM payments
   WHERE merchant_id = p.merchant_id AND order_id = p.order_id AND created_at > p_since AND status = 'FAILED' AND decline_code <> 'blocked'
     AND is_decline(decline_code) AND part = p.part AND is_off_session IS NOT TRUE
$$;

-- Many honest customers can have one key, as behind a proxy. So every two tries of the last day that went well allow one more
-- decline, and twenty that were accepted show that it is shared. What costs a bot nothing to repeat counts once: saving a card, or
-- leaving a challenge open. Until their first answers come, fifty customers look like a bot with fifty cards, so tries beyond
-- what the key has left must wait for those answers, and are not blocked.
CREATE FUNCTION standing_of(p_key bigint, p_key_name text, p_limits jsonb, OUT verdict verdict, OUT declines bigint)
LANGUAGE plpgsql AS $$
DECLARE
  accepted   bigint;
  still_open bigint;
  declined   bigint;
  in_flight  bigint;
  allowed    bigint;
BEGIN
  SELECT count(DISTINCT coalesce(saved_card, record_id::text)) FILTER (WHERE fate = 'accepted'), count(DISTINCT person) FILTER (WHERE fate = 'open'),
         count(*) FILTER (WHERE fate = 'declined'), count(*) FILTER (WHERE fate = 'in flight'),
         -- One customer's bad luck must not shut out everybody at their address.
         count(*) FILTER (WHERE fate = 'declined' AND tried_at > window_start(p_limits) AND
                          (p_key_name <> 'ip' OR person IS NULL OR nth_of_person NOT BETWEEN 3 AND 5))
    INTO accepted, still_open, declined, in_flight, declines
    FROM (SELECT *, row_number() OVER (PARTITION BY person, fate ORDER BY tried_at DESC) AS nth_of_person
            FROM latest_tries(p_key, now() - interval '1 day', 'infinity')) latest;

  IF p_key_name <> 'customer' AND accepted >= greatest(20, 2 * declined) THEN
    INSERT INTO tries (risk_key, tried_at, is_counted) VALUES (p_key, now() + interval '25 hours', true);
  ELSE
    allowed := (p_limits->>p_key_name)::int + (accepted + still_open) / 2;
    verdict := CASE WHEN declines >= allowed THEN 'block' WHEN declines + in_flight >= allowed THEN 'wait' END;
  END IF;
END $$;

-- Locks the keys, so that tries under one are counted in turn, but never waits for one that is shared. Returns those that may have
-- tries since p_since, and are not shared. Most keys are new, so that is seldom any.
CREATE FUNCTION lock_keys(p_keys bigint[], p_since timestamptz) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
  keys     bigint[] := array_remove(p_keys, NULL);
  unlocked bigint[] := keys;
  busy     bigint[];
BEGIN
  WHILE pg_try_advisory_xact_lock(unlocked[1]) LOOP
    unlocked := unlocked[2:];
  END LOOP;
  IF unlocked = '{}' AND NOT EXISTS (SELECT FROM tries WHERE risk_key = ANY (keys) AND is_counted AND tried_at > p_since) THEN
    RETURN unlocked;
  END IF;
  busy := ARRAY(SELECT key FROM unnest(keys) AS key WHERE coalesce((
    SELECT tried_at < now() + interval '1 hour' FROM tries WHERE risk_key = key AND is_counted AND tried_at > p_since ORDER BY tried_at DESC LIMIT 1
  ), key = ANY (unlocked)));
  IF busy && unlocked THEN
    PERFORM pg_advisory_xact_lock(key) FROM unnest(busy) AS key;
  END IF;
  RETURN busy;
END $$;

-- p_keys are what lock_keys() returned.
CREATE FUNCTION card_testing_by(p payments, p_is_known_order boolean, p_keys bigint[], p_limits jsonb,
                                OUT verdict verdict, OUT key_name text, OUT declines bigint) LANGUAGE plpgsql AS $$
DECLARE
  key       bigint;
  must_wait boolean := false;
BEGIN
  IF p_is_known_order THEN
    declines := declines_of_order(p, window_start(p_limits));
    IF declines >= (p_limits->>'order')::int THEN
      verdict := 'block';
      key_name := 'order';
      RETURN;
    END IF;
  END IF;

  FOREACH key IN ARRAY p_keys LOOP
    key_name := (key_names())[array_position(p.risk_keys, key)];
    SELECT * INTO verdict, declines FROM standing_of(key, key_name, p_limits);
    IF verdict = 'block' THEN
      RETURN;
    END IF;
    must_wait := must_wait OR verdict IS NOT NULL;
  END LOOP;
  verdict := CASE WHEN must_wait THEN 'wait' END;
END $$;
