-- The narrow roles of functions/contract/topology.ts. The back office's, cuadre_app, gets its grants beside each table.
DO $$
DECLARE
  role text;
BEGIN
  FOREACH role IN ARRAY ARRAY['cuadre_payments', 'cuadre_relay', 'cuadre_monitor'] LOOP
    BEGIN
      EXECUTE format('CREATE ROLE %I NOLOGIN', role);
    EXCEPTION WHEN duplicate_object OR unique_violation THEN
      NULL;
    END;
  END LOOP;
END $$;

GRANT SELECT ON merchants, psp_accounts TO cuadre_payments;
GRANT SELECT (key_hash, merchant_id, expires_at) ON api_keys TO cuadre_payments;
GRANT SELECT, INSERT, UPDATE ON payments, refunds, disputes, orders, webhook_inbox, awaited_records TO cuadre_payments;
GRANT SELECT, INSERT, UPDATE, DELETE ON idempotency_keys TO cuadre_payments;
GRANT SELECT, INSERT ON outbox, ledger_transfers TO cuadre_payments;
GRANT SELECT (psp_account, locator, due_at), INSERT (psp_account, locator, file_name), UPDATE (created_at, due_at, fetched_at)
   ON report_fetches TO cuadre_payments;

-- Transitions open and end breaks. Which ones they may end is in sql/functions/roles.sql.
GRANT SELECT,
      INSERT (psp_account, subject, reason, kind, merchant_id, payment_id, refund_id, subject_id, line_id, order_id,
              psp_reference, own_reference, internal_amount, psp_amount, currency, psp_currency, detail, status, last_seen_by),
      UPDATE (status, resolution, resolved_at, last_seen_by, payment_id, subject_id, line_id, internal_amount, psp_amount,
              currency, psp_currency, detail, psp_has_it)
   ON breaks TO cuadre_payments;

GRANT SELECT, UPDATE (retry_at, feed_position) ON outbox TO cuadre_relay;
GRANT SELECT, UPDATE ON relay_lease TO cuadre_relay;
