-- What the PSP sent to the bank. A batch has a payout of its own, which a row states or its lines imply. Any other
-- payout is one of its lines: an instant or a manual one, or one that came back.

CREATE FUNCTION is_batchs_own_payout(l settlement_lines) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT NOT (l.is_reversal OR l.is_paid_out)
$$;

-- As the lines that count have them, signed as they change what the PSP holds.
CREATE FUNCTION payout_parts(b batches) RETURNS TABLE (part text, amount bigint) LANGUAGE sql STABLE AS $$
  WITH stated AS (
    SELECT sum((l).gross) FILTER (WHERE is_batchs_own_payout(l)) AS own,
           coalesce(sum((l).gross) FILTER (WHERE NOT is_batchs_own_payout(l)), 0) AS other
      FROM (SELECT l FROM settlement_lines l WHERE kind = 'PAYOUT' AND (psp_account, batch) = (b.psp_account, b.name)
            UNION ALL
            SELECT l FROM settlement_lines l WHERE kind = 'PAYOUT' AND psp_account = b.psp_account AND batch IS NULL AND b.name IS NULL) found
     WHERE (l).net_currency = b.currency AND (l).replaced_by IS NULL
       AND (SELECT is_in_force(f) FROM settlement_files f WHERE id = (l).file_id)
  )
  SELECT part, coalesce(amount, 0)::bigint FROM stated, LATERAL (VALUES
    ('PAYOUT', own), ('OTHER_PAYOUT', other),
    ('IMPLIED_PAYOUT', (
       SELECT -(other + coalesce(sum(amount), 0)) FROM batch_parts WHERE batch_id = b.id AND part NOT LIKE '%PAYOUT'
       HAVING own IS NULL AND EXISTS (SELECT FROM versions_in_force v
                                       WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency) AND is_paid_out)))
  ) parts (part, amount)
$$;

-- For each batch that this transaction has changed.
CREATE FUNCTION refresh_payout_parts(p_account text) RETURNS void LANGUAGE sql AS $$
  DELETE FROM batch_parts USING batches b
   WHERE batch_id = b.id AND psp_account = p_account AND needs_review AND changed_at = now() AND part LIKE '%PAYOUT';
  INSERT INTO batch_parts SELECT b.id, parts.* FROM batches b, payout_parts(b) parts
   WHERE psp_account = p_account AND needs_review AND changed_at = now() AND amount <> 0;
$$;

-- The day of the row that states the batch's own payout, or else the day that its lines give.
CREATE FUNCTION payout_date_of(b batches) RETURNS date LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT coalesce(
    (SELECT min(occurred_at AT TIME ZONE time_zone)::date FROM settlement_lines l JOIN psp_accounts a ON a.name = l.psp_account
      WHERE kind = 'PAYOUT' AND (psp_account, batch, net_currency) = (b.psp_account, b.name, b.currency) AND is_batchs_own_payout(l)
        AND replaced_by IS NULL AND (SELECT status FROM settlement_files WHERE id = l.file_id) = 'LOADED'),
    (SELECT min(payout_date) FROM versions_in_force v WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency)))
$$;

-- Each time that money left for the bank, or came back, signed as it changes what the bank holds. A return finds its payout by
-- their reference, in whatever batch it lies. A payout whose report gives no date is booked as of its last charge.
CREATE VIEW payout_movements AS
  SELECT md5((psp_account, reference, currency)::text)::uuid AS payout_id, * FROM (
    SELECT l.psp_account, net_currency AS currency, batch, file_id, is_reversal, is_batchs_own_payout(l) AS is_own, -gross AS amount,
           coalesce(payout_reference, CASE WHEN is_batchs_own_payout(l) THEN batch END, 'row ' || l.id) AS reference,
           (occurred_at AT TIME ZONE time_zone)::date AS date, (occurred_at AT TIME ZONE time_zone)::date AS moved_on, has_psp_id
      FROM settlement_lines l JOIN settlement_files f ON f.id = file_id JOIN psp_accounts a ON a.name = l.psp_account
     WHERE kind = 'PAYOUT' AND replaced_by IS NULL AND f.status = 'LOADED'
    UNION ALL
    SELECT b.psp_account, b.currency, name, v.file_id, false, true, -amount, name, payout_date,
           coalesce(payout_date, day_of(coalesce(last_charge_at, b.created_at))), true
      FROM batches b JOIN batch_parts ON batch_id = b.id AND part = 'IMPLIED_PAYOUT' AND amount <> 0, LATERAL (
        SELECT file_id, payout_date, max(last_charge_at) OVER () AS last_charge_at FROM batch_versions v JOIN settlement_files f ON f.id = file_id
         WHERE (v.psp_account, batch, currency) = (b.psp_account, b.name, b.currency) AND is_paid_out AND status = 'LOADED'
         ORDER BY payout_date, line_base LIMIT 1) v
  ) movements;

-- One row for each payout, with its fate. `owed` is what the bank should hold of it.
CREATE VIEW payouts AS
  SELECT payout_id AS id, psp_account, reference, currency,
         coalesce(sum(amount) FILTER (WHERE NOT is_reversal), -sum(amount))::bigint AS amount, sum(amount)::bigint AS owed,
         min(date) FILTER (WHERE NOT is_reversal) AS date, max(date) FILTER (WHERE is_reversal) AS came_back_on, min(moved_on) AS moved_on,
         -- Stripe, whose rows have ids, says that a payout has failed. The others say that the bank returned it.
         CASE WHEN NOT bool_or(is_reversal) THEN 'PAID' WHEN bool_or(has_psp_id) THEN 'FAILED' ELSE 'RETURNED' END AS status,
         (array_agg(batch ORDER BY is_reversal, batch))[1] AS batch, (array_agg(file_id ORDER BY is_reversal, batch))[1] AS file_id,
         bool_or(is_own) AS is_own, bool_and(is_reversal) AS is_only_a_return
    FROM payout_movements GROUP BY psp_account, payout_id, reference, currency;

-- A Payout of functions/contract/resources.ts.
CREATE VIEW shown_payouts AS
  SELECT p.id, p.psp_account, reference, p.batch, file_id, coalesce(date, came_back_on, '-infinity') AS day, jsonb_build_object(
           'id', p.id, 'pspAccount', p.psp_account, 'reference', reference, 'amount', amount, 'currency', p.currency, 'status', p.status,
           'date', date, 'cameBackOn', came_back_on, 'batch', p.batch, 'bankStatus', followed.status, 'receivedAmount', received,
           'receivedOn', received_on) AS payout
    FROM payouts p LEFT JOIN followed_payouts followed ON followed.id = p.id;

GRANT SELECT ON payout_movements, payouts, shown_payouts TO cuadre_app;
