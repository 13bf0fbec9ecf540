CREATE INDEX CONCURRENTLY IF NOT EXISTS disputes_by_age ON disputes (created_at, id);
CREATE INDEX CONCURRENTLY IF NOT EXISTS undecided_disputes ON disputes (respond_by, id) WHERE status IN ('INQUIRY', 'OPEN');
