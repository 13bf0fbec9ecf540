-- What settlement lines mean for the bridge and the ledger. The principal of our own records is booked elsewhere, by
-- their transitions.

CREATE FUNCTION moves_principal(p_kind text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_kind IN ('CHARGE', 'REFUND', 'CHARGEBACK')
$$;

-- In the customer's currency, as a change in what the PSP holds.
CREATE FUNCTION signed_amount(l settlement_lines) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN NOT moves_principal(l.kind) THEN l.gross
              WHEN (l.kind = 'CHARGE') = l.is_reversal THEN -l.amount ELSE l.amount END
$$;

CREATE TYPE day_sum AS (moved_on date, total line_sum);

-- A line with no time of day is taken at its noon, so that it keeps its date in the books' zone.
CREATE FUNCTION line_time(l settlement_lines) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT l.occurred_at + l.slack_ms / 2 * interval '1 ms'
$$;

-- What was posted with no day is reversed with none.
CREATE FUNCTION sums_of(p_line_ids bigint[]) RETURNS day_sum[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT (CASE WHEN (SELECT is_dated FROM settlement_files WHERE id = file_id) THEN day END,
            (psp_account, batch, kind, currency, net_currency, count(*), sum(signed_amount(l)), sum(gross), sum(fee)))::day_sum
      FROM (SELECT l, (line_time(l) AT TIME ZONE (SELECT time_zone FROM books))::date AS day, l.* FROM settlement_lines l WHERE id = ANY (p_line_ids)) lines
     GROUP BY day, file_id, psp_account, batch, kind, currency, net_currency)
$$;

-- p_as is 'settled' for lines that take effect, 'foreign' for those that then prove to be an older system's, and
-- 'converted' for those that prove to be of another currency.
-- A payout's own amount is left to payouts.sql.
CREATE FUNCTION bridge_parts(s line_sum, p_as text)
RETURNS TABLE (part text, amount bigint) LANGUAGE sql IMMUTABLE AS $$
  SELECT part, amount FROM (VALUES
    ('settled', s.kind, s.gross), ('settled', 'FEE', -s.fee),
    ('foreign', s.kind, -s.gross), ('foreign', 'FEE', s.fee), ('foreign', 'OTHER_SYSTEM', s.gross - s.fee)
  ) parts (booked_as, part, amount) WHERE booked_as = p_as AND part <> 'PAYOUT'
$$;

-- Each amount moves from the account to the PSP's.
CREATE FUNCTION ledger_entries(s line_sum, p_as text)
RETURNS TABLE (account text, currency text, amount bigint) LANGUAGE sql IMMUTABLE AS $$
  SELECT account, currency, amount FROM (VALUES
    (p_as = 'settled',                                  'fees',         s.net_currency, -s.fee),
    (p_as = 'settled' AND s.kind = 'ADJUSTMENT',        'adjustments',  s.net_currency, s.gross),
    (p_as = 'settled' AND s.kind = 'RESERVE',           'reserve',      s.net_currency, s.gross),
    (p_as = 'settled' AND s.kind = 'CARRY',             'carried',      s.net_currency, s.gross),
    (p_as <> 'foreign' AND s.currency <> s.net_currency, 'conversion',   s.currency,     -s.amount),
    (p_as <> 'foreign' AND s.currency <> s.net_currency, 'conversion',   s.net_currency, s.gross),
    (p_as = 'foreign',                                  'other_system', s.currency,     s.amount),
    (p_as = 'foreign',                                  'other_system', s.net_currency, -s.fee),
    (p_as = 'foreign',                                  'fees',         s.net_currency, s.fee)
  ) entries (applies, account, currency, amount) WHERE applies
$$;

CREATE FUNCTION batch_of(s line_sum) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT id FROM batches WHERE (psp_account, name, currency) = (s.psp_account, s.batch, s.net_currency)
  UNION ALL
  SELECT id FROM batches WHERE (psp_account, currency) = (s.psp_account, s.net_currency) AND name IS NULL AND s.batch IS NULL
$$;

-- p_sign is -1 to reverse what the same lines booked before.
CREATE FUNCTION book_sums(p_cause text, p_sums day_sum[], p_as text, p_sign int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO batches AS known (psp_account, name, currency, lines)
  SELECT (total).psp_account, (total).batch, (total).net_currency, CASE p_as WHEN 'settled' THEN p_sign * sum((total).lines) ELSE 0 END
    FROM unnest(p_sums) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
  ON CONFLICT ON CONSTRAINT one_batch_per_currency DO UPDATE
     SET lines = known.lines + excluded.lines, changed_at = now(), needs_review = true;

  INSERT INTO batch_parts AS known (batch_id, part, amount)
  SELECT batch_id, p.part, p_sign * sum(p.amount) FROM unnest(p_sums), batch_of(total) AS batch_id, bridge_parts(total, p_as) p GROUP BY 1, 2
  ON CONFLICT (batch_id, part) DO UPDATE SET amount = known.amount + excluded.amount;

  INSERT INTO batch_days AS known
  SELECT batch_of(total), moved_on, p_sign * sum(CASE (total).kind WHEN 'CHARGE' THEN (total).gross ELSE 0 END), p_sign * sum((total).fee),
         p_sign * sum(CASE (total).kind WHEN 'PAYOUT' THEN 0 ELSE (total).gross END - (total).fee)
    FROM unnest(p_sums) WHERE p_as = 'settled' AND moved_on IS NOT NULL GROUP BY 1, 2
  ON CONFLICT (batch_id, moved_on) DO UPDATE
     SET (charges, fees, net) = (known.charges + excluded.charges, known.fees + excluded.fees, known.net + excluded.net);

  PERFORM post_transfer(cause_of(p_cause, account, psp_account, currency, batch, moved_on::text), 'psp:' || psp_account,
                        account || ':' || psp_account, amount, currency, p_moved_on => moved_on),
          CASE WHEN account = 'fees' THEN announce('FeesBooked', gen_random_uuid(), jsonb_build_object('fees', jsonb_build_object(
            'pspAccount', psp_account, 'batch', batch, 'date', coalesce(moved_on, day_of(now())), 'amount', -amount, 'currency', currency))) END
     FROM (SELECT (total).psp_account, (total).batch, moved_on, e.account, e.currency, (p_sign * sum(e.amount))::bigint AS amount
             FROM unnest(p_sums), ledger_entries(total, p_as) e GROUP BY 1, 2, 3, 4, 5 HAVING sum(e.amount) <> 0 ORDER BY 2, 3, 4, 5) entries;
END $$;

-- Beyond this a bridge's parts would lose digits in JSON.
CREATE FUNCTION refuse_inexact_sums(p_account text) RETURNS void LANGUAGE sql AS $$
  SELECT refuse('Together with the files in force, its amounts are too large to add up exactly.') FROM batches b
   WHERE psp_account = p_account AND changed_at = now() AND (SELECT max(abs(amount)) FROM batch_parts WHERE batch_id = b.id) > 9e15
$$;

CREATE FUNCTION remainder_of(b batches) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum(amount), 0)::bigint FROM batch_parts WHERE batch_id = b.id
$$;

-- Settled fees against settled charges, by the month of their lines.
CREATE VIEW fee_rates AS
  SELECT psp_account, to_char(moved_on, 'YYYY-MM') AS month, currency, sum(charges)::bigint AS charges, sum(fees)::bigint AS fees,
         round(100.0 * sum(fees) / nullif(greatest(sum(charges), 0), 0), 3)::float AS percent
    FROM batch_days JOIN batches ON id = batch_id GROUP BY 1, 2, 3 HAVING sum(charges) <> 0 OR sum(fees) <> 0;

GRANT SELECT ON fee_rates TO cuadre_app;
