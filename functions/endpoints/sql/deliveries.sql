-- The database owns each delivery and its due time. The queues only carry the work, so a lost message costs a lease.

-- An endpoint reads its merchant's feed, whose positions commit in order. So an event that commits late is not skipped,
-- and a paused endpoint loses nothing.
CREATE FUNCTION add_deliveries(e webhook_endpoints, p_limit int) RETURNS void LANGUAGE sql AS $$
  WITH unread AS MATERIALIZED (
    SELECT id, type, feed_position, body FROM outbox
     WHERE merchant_id = e.merchant_id AND feed_position > e.read_up_to ORDER BY feed_position LIMIT p_limit
  ), added AS (
    INSERT INTO deliveries (outbox_id, endpoint_id, event_id)
    SELECT id, e.id, (body->>'eventId')::uuid FROM unread WHERE coalesce(type = ANY (e.types), true) ON CONFLICT DO NOTHING
  )
  UPDATE webhook_endpoints SET read_up_to = last FROM (SELECT max(feed_position) AS last FROM unread) read WHERE id = e.id AND last IS NOT NULL
$$;

CREATE TYPE due_delivery AS (endpoint_id uuid, url text, secret_versions int[], outbox_id bigint, number int, event_id uuid, body text);

-- Only so many of an endpoint's deliveries are in flight at once, fewer while it fails, and those of two passes at most.
-- So a slow one gets fuller parcels, and cannot take up all the senders.
CREATE FUNCTION lease_due_deliveries(p_lease_ms int, p_most_in_flight int, p_most_while_failing int) RETURNS SETOF due_delivery
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET search_path FROM CURRENT AS $$
DECLARE
  e    webhook_endpoints;
  room int;
BEGIN
  IF NOT pg_try_advisory_xact_lock(hashtext('cuadre.dispatch')) THEN
    RETURN;
  END IF;

  FOR e IN SELECT * FROM webhook_endpoints WHERE status = 'ACTIVE' ORDER BY id LOOP
    -- Its row first, as record_attempts does.
    CONTINUE WHEN NOT EXISTS (SELECT FROM outbox WHERE merchant_id = e.merchant_id AND feed_position > e.read_up_to)
              AND NOT EXISTS (SELECT FROM deliveries WHERE endpoint_id = e.id AND is_in_flight IN (false, true) AND due_at <= now());
    SELECT * INTO e FROM webhook_endpoints WHERE id = e.id AND status = 'ACTIVE' FOR NO KEY UPDATE;
    CONTINUE WHEN NOT FOUND;

    PERFORM add_deliveries(e, 10 * p_most_in_flight);
    UPDATE deliveries SET is_in_flight = false WHERE endpoint_id = e.id AND is_in_flight AND due_at <= now();
    SELECT CASE WHEN count(DISTINCT due_at) >= 2 THEN 0 WHEN e.failing_since IS NULL THEN p_most_in_flight ELSE p_most_while_failing END - count(*)
      INTO room FROM deliveries WHERE endpoint_id = e.id AND is_in_flight AND due_at IS NOT NULL;

    RETURN QUERY
    UPDATE deliveries d SET is_in_flight = true, attempts = attempts + 1, due_at = now() + p_lease_ms * interval '1 ms'
     WHERE endpoint_id = e.id AND outbox_id = ANY (ARRAY(
       SELECT outbox_id FROM deliveries WHERE endpoint_id = e.id AND NOT is_in_flight AND due_at <= now()
        ORDER BY due_at, outbox_id LIMIT greatest(room, 0)))
    RETURNING e.id, e.url, e.secret_version || ARRAY(SELECT generate_series(e.oldest_version, e.secret_version - 1) WHERE e.old_secret_until > now()),
              outbox_id, attempts, event_id, (SELECT body::text FROM outbox WHERE id = d.outbox_id);
  END LOOP;
END $$;

-- p_attempts are Attempts of functions/endpoints/messages.ts. Safe to repeat. A failure whose lease has ended changes nothing.
-- The wait is a quarter of the time that has passed, and after three days the delivery is given up.
CREATE FUNCTION record_attempts(p_endpoint_id uuid, p_attempts jsonb, p_longest_wait_seconds int) RETURNS void LANGUAGE sql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off SET search_path FROM CURRENT AS $$
  UPDATE webhook_endpoints SET failing_since = CASE WHEN NOT p_attempts @> '[{"failure": null}]' THEN coalesce(failing_since, now()) END
   WHERE id = p_endpoint_id;

  WITH made AS (
    INSERT INTO delivery_attempts (outbox_id, endpoint_id, number, attempted_at, duration_ms, http_status, failure)
    SELECT "outboxId", p_endpoint_id, number, "attemptedAt", "durationMs", "httpStatus", failure FROM jsonb_to_recordset(p_attempts) AS told (
      "outboxId" bigint, number int, "attemptedAt" timestamptz, "durationMs" int, "httpStatus" int, failure text)
    ON CONFLICT DO NOTHING RETURNING outbox_id, number, failure
  )
  UPDATE deliveries d
     SET is_in_flight = false,
         given_up_at = CASE WHEN failure IS NOT NULL AND greatest(begun_at, resumed_at) <= now() - interval '3 days' THEN now() END,
         due_at = CASE WHEN failure IS NOT NULL AND greatest(begun_at, resumed_at) > now() - interval '3 days'
                       THEN now() + least(greatest((now() - begun_at) / 4, interval '5 seconds'), p_longest_wait_seconds * interval '1 second') END
    FROM made, (SELECT resumed_at FROM webhook_endpoints WHERE id = p_endpoint_id) e
   WHERE (d.outbox_id, d.endpoint_id) = (made.outbox_id, p_endpoint_id) AND (failure IS NULL OR (number = attempts AND is_in_flight));
$$;
