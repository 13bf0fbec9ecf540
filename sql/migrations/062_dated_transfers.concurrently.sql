CREATE INDEX CONCURRENTLY IF NOT EXISTS dated_transfers ON ledger_transfers (effective_on, id) WHERE effective_on IS NOT NULL;
CREATE INDEX CONCURRENTLY IF NOT EXISTS bank_breaks ON breaks (reason) WHERE kind = 'PAYOUT' OR reason = 'STATEMENT_MISSING';
