-- The gauges of functions/contract/metrics.ts. A view reads with its owner's rights, so the monitor sees only numbers.
CREATE VIEW gauges AS
  SELECT name, greatest(floor(extract(epoch FROM now() - since)), 0)::bigint AS value FROM (VALUES
    ('UndecidedPaymentAge', (SELECT min(first_attempt_at) FROM payments p
                              WHERE status IN ('PROCESSING', 'UNKNOWN') AND due_at IS NOT NULL AND NOT is_taking_its_time(p))),
    ('PendingOperationAge', (SELECT min(first_attempt_at) FROM payments WHERE operation IS NOT NULL)),
    ('PendingRefundAge',    (SELECT min(created_at) FROM refunds WHERE status = 'PENDING' AND due_at IS NOT NULL)),
    ('RecoveryLag',         least((SELECT min(due_at) FROM payments), (SELECT min(due_at) FROM refunds),
                                  (SELECT min(due_at) FROM webhook_inbox), (SELECT min(due_at) FROM payment_methods))),
    ('UnsentEventAge',      (SELECT min(created_at) FROM unnest(ARRAY['events', 'refunds']) AS wanted, LATERAL (
                               SELECT created_at FROM outbox
                                WHERE destination = wanted AND feed_position IS NULL ORDER BY id LIMIT 1) oldest)),
    -- An endpoint that fails is held back on purpose. Leases that keep ending with no attempt show that no sender works.
    ('DispatchLag',         (SELECT min(least(
                                (SELECT created_at FROM outbox WHERE merchant_id = e.merchant_id AND feed_position > read_up_to ORDER BY feed_position LIMIT 1),
                                (SELECT min(due_at) FROM deliveries WHERE endpoint_id = e.id AND NOT is_in_flight AND failing_since IS NULL),
                                (SELECT min(begun_at) FROM deliveries d
                                  WHERE endpoint_id = e.id AND is_in_flight AND due_at IS NOT NULL AND attempts > 2 AND NOT EXISTS (
                                    SELECT FROM delivery_attempts WHERE (outbox_id, endpoint_id) = (d.outbox_id, e.id) AND number >= attempts - 2))))
                               FROM webhook_endpoints e WHERE status = 'ACTIVE')),
    ('WaitingWebhookAge',   (SELECT min(received_at) FROM webhook_inbox WHERE result IS NULL)),
    ('WaitingReportAge',    (SELECT min(created_at) FROM report_fetches WHERE due_at IS NOT NULL)),
    ('LoadingFileAge',      least((SELECT min(received_at) FROM settlement_files WHERE stage IS NOT NULL AND status = 'LOADING'),
                                  (SELECT min(requested_at) FROM withdrawals JOIN settlement_files f ON f.id = file_id
                                    WHERE f.status <> 'WITHDRAWN'))),
    ('UnfinishedRunAge',    (SELECT min(created_at) FROM reconciliation_runs WHERE status <> 'COMPLETED')),
    ('DailyRunAge',         coalesce((SELECT created_at FROM reconciliation_runs
                                       WHERE daily_on IS NOT NULL ORDER BY daily_on DESC LIMIT 1),
                                     (SELECT min(applied_at) FROM schema_migrations)))
  ) oldest (name, since)
  -- Counting stops at 10,000. The order keeps each count on its index, whatever the planner expects to find.
  UNION ALL
  SELECT 'RejectedFiles', count(*) FROM (
    SELECT FROM settlement_files WHERE status = 'REJECTED' AND received_at > now() - interval '1 day'
     ORDER BY received_at LIMIT 10000) counted
  UNION ALL
  SELECT 'FailedDeliveries', count(*) FROM (
    SELECT FROM webhook_endpoints e JOIN deliveries ON endpoint_id = e.id
     WHERE e.status = 'ACTIVE' AND given_up_at > now() - interval '1 day' LIMIT 10000) counted
  UNION ALL
  SELECT 'DisputesDueSoon', count(*) FROM disputes_due_soon
  UNION ALL
  SELECT 'ReviewsDueSoon', count(*) FROM waiting_reviews WHERE ends_at < now() + interval '1 day'
  UNION ALL
  SELECT 'OpenBreaks', count(*) FROM (SELECT FROM breaks WHERE status = 'OPEN' ORDER BY reason LIMIT 10000) counted
  UNION ALL
  SELECT 'MissingFiles', count(*) FROM (
    SELECT FROM breaks WHERE status IN ('OPEN', 'SUSPECTED') AND reason = 'FILE_MISSING' ORDER BY status LIMIT 10000) counted;

GRANT SELECT ON gauges TO cuadre_monitor, cuadre_app;
