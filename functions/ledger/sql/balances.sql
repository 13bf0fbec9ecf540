-- A row bears the time at which its transaction began, and none of ours outlasts a Lambda's 15 minutes.
-- So nothing more will be written with a time before this one.
CREATE FUNCTION final_before() RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT now() - interval '20 minutes'
$$;

-- Over the transfers posted before p_time: the last checkpoint, and what came after it.
CREATE FUNCTION balances_before(p_time timestamptz)
RETURNS TABLE (account text, currency text, balance bigint) LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  checked_at timestamptz := (SELECT coalesce(max(as_of), '-infinity') FROM ledger_checkpoints WHERE as_of <= p_time);
BEGIN
  RETURN QUERY
  SELECT entry.account, entry.currency, sum(entry.balance)::bigint FROM (
    SELECT c.account, c.currency, c.balance FROM ledger_checkpoints c WHERE as_of = checked_at
    UNION ALL
    SELECT side.account, t.currency, side.amount
      FROM ledger_transfers t, LATERAL (VALUES (debit_account, amount), (credit_account, -amount)) side (account, amount)
     WHERE posted_at >= checked_at AND posted_at < p_time
  ) entry GROUP BY 1, 2;
END $$;

-- Closes the next ten minutes that have transfers. False if they may yet get more.
CREATE FUNCTION checkpoint_balances_if_final() RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  span    interval := '10 minutes';
  ends_at timestamptz;
BEGIN
  SELECT date_bin(span, min(posted_at), 'epoch') + span INTO ends_at FROM ledger_transfers
   WHERE posted_at >= (SELECT coalesce(max(as_of), '-infinity') FROM ledger_checkpoints);
  IF ends_at IS NULL OR ends_at > final_before() THEN
    RETURN false;
  END IF;

  INSERT INTO ledger_checkpoints (as_of, account, currency, balance)
  SELECT ends_at, * FROM balances_before(ends_at) ON CONFLICT DO NOTHING;
  RETURN true;
END $$;

CREATE FUNCTION books_json() RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('timeZone', time_zone, 'writeOffThresholds', write_off_thresholds, 'accountCodes', account_codes) FROM books
$$;

-- Another zone would move the edges of a month, so it is refused once a month with transfers has ended in either, or is closed.
CREATE FUNCTION change_books(p_operator text, p_time_zone text DEFAULT NULL, p_thresholds jsonb DEFAULT NULL, p_codes jsonb DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE books SET time_zone = coalesce(p_time_zone, time_zone), write_off_thresholds = coalesce(p_thresholds, write_off_thresholds),
         account_codes = coalesce(p_codes, account_codes)
   WHERE time_zone = coalesce(p_time_zone, time_zone) OR (NOT EXISTS (SELECT FROM closes WHERE status NOT IN ('REFUSED', 'REOPENED')) AND NOT EXISTS (
     SELECT FROM ledger_transfers
      WHERE posted_at < greatest(date_trunc('month', now(), time_zone), date_trunc('month', now(), p_time_zone))));
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM audit(p_operator, 'books_changed', books_json());
  RETURN true;
END $$;
