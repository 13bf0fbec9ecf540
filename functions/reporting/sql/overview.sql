-- The console's first page; see functions/contract/console.ts.

-- Feed positions commit in order, so a cursor over them counts each event once, at no cost to a payment.
-- True only after a full chunk, or steady traffic would keep the caller here for ever.
CREATE FUNCTION roll_up_activity(p_chunk int) RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET search_path FROM CURRENT AS $$
DECLARE
  counted bigint;
  up_to   bigint;
BEGIN
  SELECT c.feed_position, least(last_feed_position, c.feed_position + p_chunk) INTO counted, up_to
    FROM activity_cursor c, relay_lease WHERE c.feed_position < last_feed_position FOR UPDATE OF c SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  INSERT INTO activity AS known (starts_at, currency, outcome, events, amount)
  SELECT date_bin('15 minutes', event.created_at, 'epoch'), money->>'currency', outcome, count(*), sum((money->>field)::bigint)
    FROM merchants m, LATERAL (
      SELECT id, stream_id, created_at, type, body FROM outbox
       WHERE merchant_id = m.id AND feed_position > counted AND feed_position <= up_to AND NOT is_replay OFFSET 0
    ) event JOIN (VALUES ('PaymentCaptured',  'captured',  'payment', 'capturedAmount'),
                         ('PaymentFailed',    'failed',    'payment', 'amount'),
                         ('PaymentCancelled', 'cancelled', 'payment', 'amount'),
                         ('RefundSucceeded',  'refunded',  'refund',  'amount'),
                         ('DisputeOpened',    'disputed',  'dispute', 'amount'),
                         ('DisputeClosed',    'disputed',  'dispute', 'amount')
    ) counted_as (type, outcome, member, field) USING (type), LATERAL (SELECT body->member AS money OFFSET 0) part
   -- A dispute counts once, when it first becomes a chargeback. One that is as old as the archive has had its turn.
   WHERE outcome <> 'disputed' OR NOT EXISTS (
     SELECT FROM archived_feeds WHERE merchant_id = m.id AND occurred_at >= date_trunc('second', (money->>'createdAt')::timestamptz)) AND event.id = (
     SELECT min(id) FROM (SELECT id, body->'dispute' AS told FROM outbox WHERE stream_id = event.stream_id AND type LIKE 'Dispute%' OFFSET 0) history
      WHERE told->>'disputeId' = money->>'disputeId' AND NOT is_inquiry((told->>'status')::dispute_status))
   GROUP BY 1, 2, 3
  ON CONFLICT (starts_at, currency, outcome) DO UPDATE
     SET events = known.events + excluded.events, amount = known.amount + excluded.amount;

  UPDATE activity_cursor SET feed_position = up_to;
  RETURN up_to = counted + p_chunk;
END $$;

-- The last p_count hours or days of the books' time zone, the present one included.
CREATE FUNCTION activity_json(p_unit text, p_count int) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  WITH edges AS (
    SELECT CASE p_unit WHEN 'hour' THEN date_trunc('hour', now(), time_zone) + step * interval '1 hour'
                       ELSE (date_trunc('day', now() AT TIME ZONE time_zone) + step * interval '1 day') AT TIME ZONE time_zone
           END AS edge
      FROM books, generate_series(1 - p_count, 1) AS step
  )
  SELECT json_build_object('unit', p_unit, 'timeZone', (SELECT time_zone FROM books), 'buckets', json_agg(json_build_object(
           'startsAt', iso_time(edge),
           'totals', ARRAY(SELECT json_build_object('outcome', outcome, 'currency', currency, 'count', sum(events), 'amount', sum(amount))
                             FROM activity WHERE starts_at >= edge AND starts_at < next_edge
                            GROUP BY outcome, currency ORDER BY outcome, currency)) ORDER BY edge))
    FROM (SELECT edge, lead(edge) OVER (ORDER BY edge) AS next_edge FROM edges) spans WHERE next_edge IS NOT NULL
$$;

-- One bad file can open millions of breaks, so each age is counted up to p_most.
CREATE FUNCTION health_json(p_most int) RETURNS json LANGUAGE sql STABLE SET enable_seqscan = off
SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'oldestUnknownPayment', (SELECT json_build_object('id', id, 'ageMs', age_ms(created_at)) FROM payments
                              WHERE status = 'UNKNOWN' ORDER BY created_at LIMIT 1),
    'unknownPayments', ARRAY(SELECT json_build_object('pspAccount', psp_account, 'count', count(*), 'oldestAgeMs', age_ms(min(created_at)))
                               FROM payments WHERE status = 'UNKNOWN' GROUP BY psp_account ORDER BY count(*) DESC, psp_account),
    'lateRefunds', ARRAY(SELECT json_build_object('paymentId', payment_id, 'ageMs', age_ms(created_at)) FROM refunds
                          WHERE status = 'PENDING' AND due_at IS NOT NULL AND created_at < now() - interval '15 minutes'
                          ORDER BY created_at LIMIT 100),
    'files', (SELECT json_build_object(
                'inForce', count(*) FILTER (WHERE status = 'LOADED' AND row_count > 0 AND bank_account IS NULL),
                'awaitingRun', count(*) FILTER (WHERE status = 'LOADED' AND stage IS NOT NULL),
                'rejectedToday', count(*) FILTER (WHERE status = 'REJECTED' AND received_at > now() - interval '1 day'))
                FROM settlement_files),
    'awaitedWriteOffs', ARRAY(SELECT id FROM break_actions a WHERE completed_at IS NULL AND awaits_approval(a) ORDER BY created_at LIMIT 20),
    'disputesDueSoon', (SELECT count(*) FROM disputes_due_soon),
    'reviews', (SELECT json_build_object('count', count(*), 'dueSoon', count(*) FILTER (WHERE ends_at < now() + interval '1 day')) FROM waiting_reviews),
    'failingEndpoints', ARRAY(SELECT json_build_object('id', id, 'merchantId', merchant_id, 'ageMs', age_ms(failing_since)) FROM webhook_endpoints
                               WHERE status = 'ACTIVE' AND failing_since < now() - interval '5 minutes' ORDER BY failing_since LIMIT 20),
    'lastRunAt', (SELECT iso_time(max(completed_at)) FROM reconciliation_runs),
    'oldestUnsentEventMs', oldest_unsent_ms(),
    'breaksByAge', ARRAY(
      SELECT json_build_object('fromDays', from_days, 'toDays', to_days, 'count', least(found, p_most), 'hasMore', found > p_most)
        FROM (VALUES (0, 1), (1, 3), (3, 7), (7, 30), (30, NULL)) ages (from_days, to_days), LATERAL (
          SELECT count(*) AS found FROM (
            SELECT FROM breaks
             WHERE status <> 'RESOLVED' AND created_at <= now() - from_days * interval '24 hours'
               AND created_at > coalesce(now() - to_days * interval '24 hours', '-infinity')
             ORDER BY created_at LIMIT p_most + 1) capped
        ) counted ORDER BY from_days))
$$;
