CREATE INDEX CONCURRENTLY IF NOT EXISTS ended_webhooks ON webhook_inbox (received_at) WHERE due_at IS NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS screenings_by_age ON screenings (created_at);
CREATE INDEX CONCURRENTLY IF NOT EXISTS methods_with_tries ON payment_methods (created_at) WHERE risk_keys IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS answers_by_payment ON idempotency_keys (payment_id) WHERE body IS NOT NULL;
-- A guest is known by the hash of their e-mail. An ordinary payment enters it once, with its outcome.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_customer ON payments (coalesce(hashtextextended(customer_id, 0), risk_keys[2]))
  WHERE status NOT IN ('PROCESSING', 'UNKNOWN') AND (customer_id IS NOT NULL OR risk_keys[2] IS NOT NULL);
