-- What the PSP sent to the bank. A batch has a payout of its own, which a row states or its lines imply. Any other
-- payout is one of its lines: an instant or a manual one, or one that came back.

CREATE FUNCTION is_batchs_own_payout(l settlement_lines) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT NOT (l.is_reversal OR l.is_paid_out)
$$;

-- As the lines that count have them, signed as they change what the PSP holds.
CREATE FUNCTION payout_parts(b batches) RETURNS TABLE (part text, amount bigint) LANGUAGE sql STABLE AS $$
  WITH stated AS (
    SELECT sum(gross) FILTER (WHERE is_batchs_own_payout(l)) AS own,
           coalesce(sum(gross) FILTER (WHERE NOT is_batchs_own_payout(l)), 0) AS other
      FROM settlement_lines l
     WHERE kind = 'PAYOUT' AND (psp_account, net_currency) = (b.psp_account, b.currency) AND replaced_by IS NULL
       AND (batch = b.name OR (batch IS NULL AND b.name IS NULL))
       AND (SELECT is_in_force(f) FROM settlement_files f WHERE id = l.file_id)
  )
  SELECT part, coalesce(amount, 0)::bigint FROM stated, LATERAL (VALUES
    ('PAYOUT', own), ('OTHER_PAYOUT', other),
    ('IMPLIED_PAYOUT', (
       SELECT -(other + coalesce(sum(amount), 0)) FROM batch_parts WHERE batch_id = b.id AND part NOT LIKE '%PAYOUT'
       HAVING own IS NULL AND EXISTS (SELECT FROM versions_in_force v
                                       WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency) AND is_paid_out)))
  ) parts (part, amount)
$$;

-- For each batch that this transaction has changed, posts the difference between its payouts and what is booked.
CREATE FUNCTION book_payouts(p_cause text, p_account text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  b      batches;
  booked bigint;
BEGIN
  FOR b IN SELECT * FROM batches WHERE psp_account = p_account AND needs_review AND changed_at = now() ORDER BY name, currency LOOP
    WITH former AS (DELETE FROM batch_parts WHERE batch_id = b.id AND part LIKE '%PAYOUT' RETURNING amount)
    SELECT coalesce(sum(amount), 0) INTO booked FROM former;
    INSERT INTO batch_parts SELECT b.id, * FROM payout_parts(b) WHERE amount <> 0;
    PERFORM post_transfer(cause_of(p_cause, 'bank', p_account, b.currency, b.name), 'psp:' || p_account, 'bank',
                          (coalesce(sum(amount), 0) - booked)::bigint, b.currency)
       FROM batch_parts WHERE batch_id = b.id AND part LIKE '%PAYOUT';
  END LOOP;
END $$;

-- The day of the row that states the batch's own payout, or else the day that its lines give.
CREATE FUNCTION payout_date_of(b batches) RETURNS date LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT coalesce(
    (SELECT min(occurred_at AT TIME ZONE time_zone)::date FROM settlement_lines l JOIN psp_accounts a ON a.name = l.psp_account
      WHERE kind = 'PAYOUT' AND (psp_account, batch, net_currency) = (b.psp_account, b.name, b.currency) AND is_batchs_own_payout(l)
        AND replaced_by IS NULL AND (SELECT status FROM settlement_files WHERE id = l.file_id) = 'LOADED'),
    (SELECT min(payout_date) FROM versions_in_force v WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency)))
$$;

-- One row for each payout, with its fate. A return finds its payout by their reference, in whatever batch it lies.
CREATE VIEW payouts AS
  WITH movements AS (
    SELECT l.psp_account, net_currency AS currency, batch, file_id, is_reversal, abs(gross) AS amount,
           coalesce(payout_reference, CASE WHEN is_batchs_own_payout(l) THEN batch END, 'row ' || l.id) AS reference,
           (occurred_at AT TIME ZONE time_zone)::date AS date, has_psp_id
      FROM settlement_lines l JOIN settlement_files f ON f.id = file_id JOIN psp_accounts a ON a.name = l.psp_account
     WHERE kind = 'PAYOUT' AND replaced_by IS NULL AND f.status = 'LOADED'
    UNION ALL
    SELECT b.psp_account, b.currency, name, v.file_id, false, -amount, name, payout_date, true
      FROM batches b JOIN batch_parts ON batch_id = b.id AND part = 'IMPLIED_PAYOUT' AND amount <> 0, LATERAL (
        SELECT file_id, payout_date FROM batch_versions v JOIN settlement_files f ON f.id = file_id
         WHERE (v.psp_account, batch, currency) = (b.psp_account, b.name, b.currency) AND is_paid_out AND status = 'LOADED'
         ORDER BY payout_date, line_base LIMIT 1) v
  )
  SELECT md5((psp_account, reference, currency)::text)::uuid AS id, psp_account, reference, currency,
         coalesce(sum(amount) FILTER (WHERE NOT is_reversal), sum(amount))::bigint AS amount,
         min(date) FILTER (WHERE NOT is_reversal) AS date, max(date) FILTER (WHERE is_reversal) AS came_back_on,
         -- Stripe, whose rows have ids, says that a payout has failed. The others say that the bank returned it.
         CASE WHEN NOT bool_or(is_reversal) THEN 'PAID' WHEN bool_or(has_psp_id) THEN 'FAILED' ELSE 'RETURNED' END AS status,
         (array_agg(batch ORDER BY is_reversal, batch))[1] AS batch, (array_agg(file_id ORDER BY is_reversal, batch))[1] AS file_id
    FROM movements GROUP BY psp_account, reference, currency;

GRANT SELECT ON payouts TO cuadre_app;
