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

CREATE FUNCTION sums_of(p_line_ids bigint[]) RETURNS line_sum[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT (psp_account, batch, kind, currency, net_currency, count(*), sum(signed_amount(l)), sum(gross), sum(fee))::line_sum
      FROM settlement_lines l WHERE id = ANY (p_line_ids) GROUP BY psp_account, batch, kind, currency, net_currency)
$$;

CREATE FUNCTION sums_between(p_first_id bigint, p_last_id bigint) RETURNS line_sum[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT (psp_account, batch, kind, currency, net_currency, count(*), sum(signed_amount(l)), sum(gross), sum(fee))::line_sum
      FROM settlement_lines l WHERE id BETWEEN p_first_id AND p_last_id GROUP BY psp_account, batch, kind, currency, net_currency)
$$;

-- p_as is 'settled' for lines that take effect, 'foreign' for those that then prove to be an older system's, and
-- 'converted' for those that prove to be of another currency.
-- A payout's own amount is left to book_payouts.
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

-- p_sign is -1 to reverse what the same lines booked before.
CREATE FUNCTION book_sums(p_cause text, p_sums line_sum[], p_as text, p_sign int)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO batches AS known (psp_account, name, currency, lines)
  SELECT psp_account, batch, net_currency, CASE p_as WHEN 'settled' THEN p_sign * sum(lines) ELSE 0 END
    FROM unnest(p_sums) GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
  ON CONFLICT ON CONSTRAINT one_batch_per_currency DO UPDATE
     SET lines = known.lines + excluded.lines, changed_at = now(), needs_review = true;

  INSERT INTO batch_parts AS known (batch_id, part, amount)
  SELECT b.id, p.part, p_sign * sum(p.amount)
    FROM unnest(p_sums) s, bridge_parts(s, p_as) p, LATERAL (
      SELECT id FROM batches WHERE (psp_account, name, currency) = (s.psp_account, s.batch, s.net_currency)
      UNION ALL
      SELECT id FROM batches WHERE (psp_account, currency) = (s.psp_account, s.net_currency) AND name IS NULL AND s.batch IS NULL) b
   GROUP BY 1, 2
  ON CONFLICT (batch_id, part) DO UPDATE SET amount = known.amount + excluded.amount;

  PERFORM post_transfer(cause_of(p_cause, e.account, s.psp_account, e.currency, s.batch), 'psp:' || s.psp_account,
                        e.account || ':' || s.psp_account, (p_sign * sum(e.amount))::bigint, e.currency)
     FROM unnest(p_sums) s, ledger_entries(s, p_as) e
    GROUP BY s.psp_account, s.batch, e.account, e.currency ORDER BY s.batch, e.account, e.currency;
END $$;

-- Beyond this a bridge's parts would lose digits in JSON.
CREATE FUNCTION refuse_inexact_sums(p_account text) RETURNS void LANGUAGE sql AS $$
  SELECT refuse('Together with the files in force, its amounts are too large to add up exactly.') FROM batches b
   WHERE psp_account = p_account AND changed_at = now() AND (SELECT max(abs(amount)) FROM batch_parts WHERE batch_id = b.id) > 9e15
$$;

CREATE FUNCTION remainder_of(b batches) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum(amount), 0)::bigint FROM batch_parts WHERE batch_id = b.id
$$;
