-- How many of its first events have left for the archive.
CREATE FUNCTION archived_events_of(p payments) RETURNS int LANGUAGE sql STABLE SET enable_sort = off AS $$
  SELECT coalesce((SELECT sequence - 1 FROM outbox WHERE stream_id = p.id AND sequence > 0 AND NOT is_replay ORDER BY sequence LIMIT 1), p.last_sequence)
$$;

-- Sends the capture's event again, with its own id, unless the money has gone back. A subscriber that has seen a later
-- event takes it for stale, so the latest goes too. Returns their ids.
CREATE FUNCTION replay_events(p_payment_id uuid) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  payment := lock_payment(p_payment_id);
  RETURN QUERY
  INSERT INTO outbox (stream_id, sequence, merchant_id, destination, type, body, is_replay)
  SELECT stream_id, sequence, merchant_id, destination, type, body, true FROM outbox
   WHERE stream_id = payment.id AND NOT is_replay AND archived_events_of(payment) = 0 AND sequence IN (payment.last_sequence, (
           SELECT max(sequence) FROM outbox
            WHERE stream_id = payment.id AND type = 'PaymentCaptured' AND payment.status = 'CAPTURED'
              AND refundable_amount(payment) > 0))
   ORDER BY id
  RETURNING body->>'eventId';
END $$;

CREATE FUNCTION replay_payment(p_operator text, p_payment_id uuid) RETURNS text[] LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  event_ids text[] := ARRAY(SELECT replay_events(p_payment_id));
BEGIN
  INSERT INTO audit_log (actor, action, payment_id, evidence)
  SELECT p_operator, 'replayed', p_payment_id, json_build_object('eventIds', event_ids) WHERE event_ids <> '{}';
  RETURN event_ids;
END $$;
