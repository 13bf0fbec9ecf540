CREATE FUNCTION endpoint_json(e webhook_endpoints) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'id', e.id, 'merchantId', e.merchant_id, 'url', e.url, 'types', e.types, 'status', e.status, 'failingSince', iso_time(e.failing_since),
    'oldSecretUntil', CASE WHEN e.old_secret_until > now() THEN iso_time(e.old_secret_until) END, 'createdAt', iso_time(e.created_at))
$$;

CREATE TYPE endpoint_answer AS ENUM ('created', 'replayed', 'key_reused', 'too_many');

CREATE FUNCTION add_endpoint(
  p_merchant_id text, p_url text, p_most int, p_types text[] DEFAULT NULL, p_key text DEFAULT NULL,
  OUT outcome endpoint_answer, OUT endpoint json, OUT version int
) LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.endpoints'), hashtext(p_merchant_id));
  SELECT CASE WHEN (url, types) IS NOT DISTINCT FROM (p_url, p_types) THEN 'replayed' ELSE 'key_reused' END, endpoint_json(e), secret_version
    INTO outcome, endpoint, version FROM webhook_endpoints e WHERE (merchant_id, request_key) = (p_merchant_id, p_key);
  IF FOUND THEN
    RETURN;
  ELSIF (SELECT count(*) FROM webhook_endpoints WHERE merchant_id = p_merchant_id AND status <> 'REMOVED') >= p_most THEN
    outcome := 'too_many';
  ELSE
    INSERT INTO webhook_endpoints AS e (merchant_id, url, types, request_key, read_up_to)
    SELECT p_merchant_id, p_url, p_types, p_key, last_feed_position FROM relay_lease
    RETURNING 'created', endpoint_json(e), secret_version INTO outcome, endpoint, version;
  END IF;
END $$;

-- One event, whatever came of it, or those that were given up. Each gets three more days.
CREATE FUNCTION resend_deliveries(p_endpoint_id uuid, p_most int, p_event_id uuid DEFAULT NULL, p_since timestamptz DEFAULT NULL)
RETURNS bigint LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH resent AS (
    UPDATE deliveries SET begun_at = now(), given_up_at = NULL, due_at = CASE WHEN is_in_flight THEN due_at ELSE now() END
     WHERE endpoint_id = p_endpoint_id AND outbox_id = ANY (ARRAY(
       (SELECT outbox_id FROM deliveries WHERE (event_id, endpoint_id) = (p_event_id, p_endpoint_id) ORDER BY outbox_id DESC LIMIT 1)
       UNION ALL
       (SELECT outbox_id FROM deliveries WHERE endpoint_id = p_endpoint_id AND given_up_at IS NOT NULL AND created_at >= p_since LIMIT p_most)))
    RETURNING 1
  )
  SELECT count(*) FROM resent
$$;

CREATE VIEW shown_attempts AS
  SELECT a.id, a.endpoint_id, stream_id AS payment_id, json_build_object(
           'endpointId', a.endpoint_id, 'url', url, 'eventId', event_id, 'type', type, 'paymentId', stream_id, 'attempt', number,
           'attemptedAt', iso_time(attempted_at), 'durationMs', duration_ms, 'httpStatus', http_status, 'failure', failure,
           'status', CASE WHEN due_at IS NOT NULL THEN 'PENDING' WHEN given_up_at IS NOT NULL THEN 'FAILED' ELSE 'DELIVERED' END,
           'nextAttemptAt', CASE WHEN e.status = 'ACTIVE' THEN iso_time(due_at) END) AS attempt
    FROM delivery_attempts a JOIN deliveries USING (outbox_id, endpoint_id) JOIN outbox o ON o.id = outbox_id
    JOIN webhook_endpoints e ON e.id = a.endpoint_id;

GRANT SELECT ON shown_attempts TO cuadre_payments, cuadre_app;
