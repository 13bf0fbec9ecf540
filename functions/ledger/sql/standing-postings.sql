-- Payouts and bank entries are booked as a whole: Cuadre works out what the ledger should hold, and posts the difference.

CREATE TYPE posting AS (subject text, debit_account text, credit_account text, currency text, moved_on date, amount bigint);

CREATE FUNCTION post_difference(p_cause text, p_account text, p_wanted posting[]) RETURNS void LANGUAGE sql AS $$
  WITH differences AS MATERIALIZED (
    SELECT subject, debit_account, credit_account, currency, moved_on, sum(amount)::bigint AS amount FROM (
      SELECT * FROM unnest(p_wanted)
      UNION ALL
      SELECT subject, debit_account, credit_account, currency, moved_on, -amount FROM standing_postings WHERE psp_account = p_account
    ) sides GROUP BY 1, 2, 3, 4, 5 HAVING sum(amount) <> 0 ORDER BY moved_on, subject, debit_account DESC, currency
  ), noted AS (
    INSERT INTO standing_postings AS known SELECT p_account, * FROM differences
    ON CONFLICT ON CONSTRAINT standing_postings_pkey DO UPDATE SET amount = known.amount + excluded.amount
  )
  SELECT post_transfer(cause_of(p_cause, debit_account, p_account, currency, nullif(subject, ''), moved_on::text),
                       debit_account, credit_account, amount, currency, p_moved_on => moved_on) FROM differences
$$;

-- Format 1 posts payouts to `bank` and keeps only each batch's sum. It may do so again after a rollback.
CREATE FUNCTION adopt_undated_payouts(p_account text) RETURNS void LANGUAGE sql AS $$
  INSERT INTO standing_postings AS known
  SELECT p_account, subject, 'bank', 'psp:' || p_account, currency, coalesce(
           (SELECT coalesce(payout_date_of(b), day_of(coalesce(
                     (SELECT max(last_charge_at) FROM batch_versions v WHERE (v.psp_account, v.batch, v.currency) = (p_account, name, b.currency)),
                     created_at)))
              FROM batches b WHERE id = batch_of((p_account, nullif(subject, ''), NULL, NULL, sides.currency, 0, 0, 0, 0))), day_of(now())), sum(amount)
    FROM (
      SELECT coalesce(name, '') AS subject, currency, -amount AS amount FROM batches b JOIN batch_parts ON batch_id = b.id
       WHERE psp_account = p_account AND part LIKE '%PAYOUT'
      UNION ALL
      SELECT subject, currency, -amount FROM standing_postings WHERE psp_account = p_account AND credit_account LIKE 'psp:%'
    ) sides GROUP BY subject, currency HAVING sum(amount) <> 0
  ON CONFLICT ON CONSTRAINT standing_postings_pkey DO UPDATE SET amount = known.amount + excluded.amount
$$;
