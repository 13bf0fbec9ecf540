-- Each holds only unfinished work, so that a gauge reads a few entries however large its table is.
CREATE INDEX pending_operations ON payments (first_attempt_at) WHERE operation IS NOT NULL;
CREATE INDEX pending_refunds ON refunds (created_at) WHERE status = 'PENDING' AND due_at IS NOT NULL;
CREATE INDEX unapplied_webhooks ON webhook_inbox (received_at) WHERE result IS NULL;
CREATE INDEX rejected_files ON settlement_files (received_at) WHERE status = 'REJECTED';
CREATE INDEX unresolved_by_reason ON breaks (status, reason) WHERE status <> 'RESOLVED';
