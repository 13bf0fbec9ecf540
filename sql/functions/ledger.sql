-- A negative amount flows the other way, and zero posts nothing.
CREATE OR REPLACE FUNCTION post_transfer(
  p_cause text, p_debit text, p_credit text, p_amount bigint, p_currency text, p_payment_id uuid DEFAULT NULL
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_amount < 0 THEN
    PERFORM post_transfer(p_cause, p_credit, p_debit, -p_amount, p_currency, p_payment_id);
  ELSIF p_amount > 0 THEN
    INSERT INTO ledger_transfers (cause, debit_account, credit_account, amount, currency, payment_id)
    VALUES (p_cause, p_debit, p_credit, p_amount, p_currency, p_payment_id);
  END IF;
END $$;

-- What the PSP holds for the merchant grows by p_amount.
CREATE OR REPLACE FUNCTION post_principal(p_cause text, p payments, p_amount bigint, p_currency text)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM post_transfer(p_cause, 'psp:' || p.psp_account, 'merchant:' || p.merchant_id, p_amount, p_currency, p.id);
END $$;

-- Each payment's transfers, as a change in what the PSP holds.
CREATE OR REPLACE VIEW psp_movements AS
  SELECT payment_id, cause, split_part(cause, ':', 1) AS kind, currency,
         CASE WHEN debit_account LIKE 'psp:%' THEN amount ELSE -amount END AS amount
    FROM ledger_transfers WHERE payment_id IS NOT NULL;
