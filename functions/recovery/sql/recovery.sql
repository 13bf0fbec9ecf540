CREATE FUNCTION lease_overdue_payments(p_limit int, p_lease_ms int) RETURNS SETOF json LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  p payments;
BEGIN
  FOR p IN SELECT * FROM payments WHERE due_at <= now() AND status <> 'CREATED'
            ORDER BY due_at LIMIT p_limit FOR NO KEY UPDATE SKIP LOCKED LOOP
    IF is_on_only_attempt(p) THEN  -- Its request died before it could record an answer.
      p.status := 'UNKNOWN';
      PERFORM note_psp_calls(p.id, NULL, '[{"call": "charge", "isRetry": false, "result": "interrupted"}]');
    ELSIF awaits_review(p) AND review_ends_at(p) <= now() THEN
      PERFORM refuse_hold(p, 'review_expired');
      p := lock_payment(p.id);
    END IF;
    p.due_at := now() + p_lease_ms * interval '1 ms';
    RETURN NEXT psp_work(move_payment(p));
  END LOOP;
END $$;

-- Each function below does one batch, and returns how many rows that was.

-- Nobody retried these, and their keys are about to be forgotten.
CREATE FUNCTION expire_unsent_payments(p_limit int) RETURNS bigint LANGUAGE sql SET search_path FROM CURRENT AS $$
  SELECT count(end_payment(p, 'FAILED', 'expired')) FROM (
    SELECT p FROM payments p WHERE due_at <= now() AND status = 'CREATED' LIMIT p_limit FOR NO KEY UPDATE SKIP LOCKED
  ) expired
$$;

-- A command that no worker has begun is still on its way, unless it was sent and the queue is empty, or it is an hour old.
CREATE FUNCTION requeue_overdue_refunds(p_limit int, p_is_queue_empty boolean) RETURNS bigint LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  refund refunds;
  taken  bigint := 0;
BEGIN
  FOR refund IN
    SELECT r.* FROM refunds r JOIN payments p ON p.id = r.payment_id
     WHERE r.due_at <= now() ORDER BY r.due_at LIMIT p_limit FOR NO KEY UPDATE OF p SKIP LOCKED
  LOOP
    -- IS TRUE keeps it off the index of due refunds, which statistics take to be empty.
    UPDATE refunds SET due_at = next_try_at(created_at) WHERE id = refund.id AND (due_at <= now()) IS TRUE;
    IF FOUND AND (SELECT feed_position IS NULL OR (NOT p_is_queue_empty AND created_at > now() - interval '1 hour')
                    FROM outbox WHERE id = refund.command_id) IS NOT TRUE THEN
      PERFORM queue_refund(refund);
    END IF;
    taken := taken + 1;
  END LOOP;
  RETURN taken;
END $$;

CREATE FUNCTION purge_stored_answers(p_limit int) RETURNS bigint LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH expired AS MATERIALIZED (
    SELECT merchant_id, key FROM idempotency_keys WHERE created_at < now() - key_retention()
     LIMIT p_limit FOR UPDATE SKIP LOCKED
  ), purged AS (
    DELETE FROM idempotency_keys k USING expired WHERE (k.merchant_id, k.key) = (expired.merchant_id, expired.key)
    RETURNING 1
  )
  SELECT count(*) FROM purged
$$;
