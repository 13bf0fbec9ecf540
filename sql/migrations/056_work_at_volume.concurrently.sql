-- Like the other indexes of lists, it serves only a query with a bound on the time.
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_account ON payments (psp_account, merchant_id, created_at)
 WHERE created_at IS NOT NULL AND status NOT IN ('PROCESSING', 'UNKNOWN');

CREATE INDEX CONCURRENTLY IF NOT EXISTS breaks_by_psp_reference ON breaks (psp_reference) WHERE psp_reference IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS breaks_by_own_reference ON breaks (own_reference) WHERE own_reference IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS breaks_by_file ON breaks (in_file, created_at, id) WHERE in_file IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS breaks_by_batch ON breaks (split_part(in_batch, ' (', 1)) WHERE in_batch IS NOT NULL;
