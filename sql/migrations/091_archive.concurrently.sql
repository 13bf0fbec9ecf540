CREATE INDEX CONCURRENTLY IF NOT EXISTS ended_webhooks ON webhook_inbox (received_at) WHERE due_at IS NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS screenings_by_age ON screenings (created_at);
CREATE INDEX CONCURRENTLY IF NOT EXISTS methods_with_tries ON payment_methods (created_at) WHERE cardinality(risk_keys) > 2;
CREATE INDEX CONCURRENTLY IF NOT EXISTS answers_by_payment ON idempotency_keys (payment_id) WHERE body IS NOT NULL;
