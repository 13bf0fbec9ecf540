-- Which transfers a month has. One with no date of its own counts when it was posted. A dated one counts on its day, unless
-- that month was closed before it came: it then counts on the first day of the next month that closes after it.

CREATE FUNCTION month_after(p_month date) RETURNS date LANGUAGE sql IMMUTABLE AS $$
  SELECT (p_month + interval '1 month')::date
$$;

CREATE FUNCTION is_locked(c closes) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT c.status IN ('WRITING', 'CLOSED')
$$;

CREATE FUNCTION last_close() RETURNS closes LANGUAGE sql STABLE AS $$
  SELECT * FROM closes c WHERE is_locked(c) ORDER BY month DESC LIMIT 1
$$;

-- The balances as the day p_day begins, with the dated transfers up to p_last_id.
CREATE FUNCTION balances_on(p_day date, p_last_id bigint) RETURNS jsonb LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  starts timestamptz := start_of_day(p_day);
BEGIN
  RETURN to_jsonb(ARRAY(
    SELECT jsonb_build_object('account', account, 'currency', currency, 'balance', sum(balance)::text) FROM (
      SELECT * FROM balances_before(starts)
      UNION ALL
      SELECT account, currency, moved * ((effective_on < p_day AND id <= p_last_id)::int - (posted_at < starts)::int)
        FROM ledger_transfers, LATERAL (VALUES (debit_account, amount::bigint), (credit_account, -amount)) sides (account, moved)
       WHERE effective_on IS NOT NULL
    ) entries GROUP BY account, currency HAVING sum(balance) <> 0 ORDER BY account, currency));
END $$;

-- The transfers that count on one day of a locked month, in the order of the journal. It is read through a cursor.
CREATE FUNCTION open_journal_of_day(p_close_id uuid, p_day date) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET search_path FROM CURRENT AS $$
DECLARE
  c         closes      := (SELECT asked FROM closes asked WHERE id = p_close_id);
  opened_at bigint      := (c.facts->'openingTransferId')::bigint;
  zone      text        := c.facts->>'timeZone';
  starts    timestamptz := start_of_day(p_day);
  ends      timestamptz := start_of_day(p_day + 1);
  journal   refcursor   := 'journal';
BEGIN
  OPEN journal NO SCROLL FOR
  SELECT p_day::text AS effective_date, (posted_at AT TIME ZONE zone)::date::text AS posting_date, iso_time(posted_at) AS posted_at,
         debit_account, credit_account, amount::bigint, currency, cause, payment_id,
         (SELECT order_id FROM payments WHERE id = payment_id) AS order_id
    FROM ((SELECT * FROM ledger_transfers WHERE p_day = c.month AND effective_on < p_day AND id > opened_at AND id <= c.last_transfer_id
            ORDER BY effective_on, id)
          UNION ALL
          (SELECT * FROM ledger_transfers WHERE effective_on = p_day AND id <= c.last_transfer_id ORDER BY id)
          UNION ALL
          (SELECT * FROM ledger_transfers WHERE posted_at >= starts AND posted_at < ends AND effective_on IS NULL ORDER BY posted_at, id)) t;
END $$;

-- A month answers for its own breaks, and for those that earlier months left.
CREATE FUNCTION unresolved_breaks_by(p_month date) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT count(*) FROM breaks WHERE status <> 'RESOLVED' AND coalesce(dates_from, created_at) < (SELECT start_of_day(month_after(p_month)))
$$;

CREATE FUNCTION close_json(c closes) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object('id', c.id, 'month', to_char(c.month, 'YYYY-MM'), 'status', c.status, 'operator', c.operator, 'carryOver', c.carry_over,
                           'refusal', c.refusal, 'packHash', c.pack_hash, 'reopening', c.reopening, 'createdAt', iso_time(c.created_at))
$$;

-- A Checklist of functions/contract/closing.ts.
CREATE FUNCTION checklist_of(p_month date) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'month', to_char(p_month, 'YYYY-MM'),
    'close', (SELECT close_json(c) FROM closes c WHERE month = p_month ORDER BY created_at DESC LIMIT 1),
    'hasEnded', start_of_day(month_after(p_month)) <= final_before(),
    'nextToClose', to_char(month_after((last_close()).month), 'YYYY-MM'),
    'unresolvedBreaks', unresolved_breaks_by(p_month),
    'awaitedWriteOffs', (SELECT count(*) FROM break_actions a WHERE completed_at IS NULL AND awaits_approval(a)),
    'unfinishedFiles', (SELECT count(*) FROM settlement_files WHERE stage IS NOT NULL AND status <> 'REJECTED'),
    'unsettledRecords', (SELECT count(*) FROM psp_accounts a, LATERAL (
                           SELECT FROM awaited_records WHERE psp_account = a.name AND since < start_of_day(month_after(p_month)) LIMIT 10000) waiting),
    'payoutsInTransit', (SELECT count(*) FROM followed_payouts followed JOIN payouts USING (id)
                          WHERE followed.status = 'IN_TRANSIT' AND moved_on < month_after(p_month)),
    'banksBehind', ARRAY(SELECT DISTINCT bank_account FROM bank_links k WHERE followed_from < month_after(p_month) AND NOT EXISTS (
                           SELECT FROM statements WHERE bank_account = k.bank_account AND last_day >= business_days_from(month_after(p_month), -1))),
    'accountsWithNoBank', ARRAY(SELECT name FROM psp_accounts a WHERE NOT EXISTS (SELECT FROM bank_links WHERE psp_account = a.name)
                                   AND EXISTS (SELECT FROM batches WHERE psp_account = a.name AND lines > 0) ORDER BY name))
$$;
