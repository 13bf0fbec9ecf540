CREATE INDEX CONCURRENTLY IF NOT EXISTS declines_by_order ON payments (merchant_id, order_id, created_at)
  WHERE status = 'FAILED' AND decline_code <> 'blocked';
CREATE INDEX CONCURRENTLY IF NOT EXISTS payments_by_card ON payments (((card_signals)."cardFingerprint"), merchant_id, created_at)
  WHERE (card_signals)."cardFingerprint" IS NOT NULL;
