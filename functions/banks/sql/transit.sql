-- A linked account's payout is in transit until an entry brings it to the bank. What is left in transit is a break.

-- One change at a time, and no step of a run meanwhile.
CREATE FUNCTION lock_banks() RETURNS void LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock_shared(hashtext('cuadre.reconcile')), pg_advisory_xact_lock(hashtext('cuadre.banks'))
$$;

-- Its payouts are not as they will be, so nothing is posted or found for it until its file is done.
CREATE FUNCTION is_changing(p_account text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM settlement_files WHERE psp_account = p_account AND stage IN ('ENTERING', 'LEAVING'))
$$;

-- A payout from before the link stays in `bank`, unless a statement reaches back to it.
CREATE FUNCTION note_followed(p_payouts expected_payout[], p_accounts text[]) RETURNS void LANGUAGE sql SET jit = off AS $$
  DELETE FROM followed_payouts WHERE psp_account = ANY (p_accounts);
  INSERT INTO followed_payouts
  WITH reach AS MATERIALIZED (
    SELECT psp_account, currency, min(first_day) AS first_day, max(last_day) AS last_day
      FROM bank_links JOIN statements USING (bank_account) GROUP BY 1, 2
  )
  SELECT id, psp_account, batch, currency, is_own,
         CASE WHEN has_come_back OR (entries > 0 AND received = 0) THEN 'RETURNED' WHEN entries > 0 THEN 'RECEIVED' ELSE 'IN_TRANSIT' END,
         received, received_on, entries > 0 OR coalesce(first_day <= moved_on AND last_day >= due_on, false)
    FROM unnest(p_payouts) p LEFT JOIN reach USING (psp_account, currency), LATERAL (
      SELECT count(*) AS entries, coalesce(sum(amount), 0) AS received, min(booked_on) AS received_on FROM bank_matches WHERE payout_id = p.id) came
   WHERE psp_account = ANY (p_accounts)
     AND (entries > 0 OR moved_on >= least(first_day, (SELECT min(followed_from) FROM bank_links k WHERE k.psp_account = p.psp_account)))
$$;

CREATE FUNCTION post_payouts(p_cause text, p_account text) RETURNS void LANGUAGE sql AS $$
  SELECT post_difference(p_cause, p_account, ARRAY(
    SELECT (coalesce(batch, ''), coalesce((SELECT 'in_transit:' || p_account FROM followed_payouts WHERE id = payout_id), 'bank'),
            'psp:' || p_account, currency, moved_on, amount)::posting
      FROM payout_movements WHERE psp_account = p_account
    UNION ALL
    SELECT (entry_id, 'bank:' || bank_account, 'in_transit:' || p_account, currency, booked_on, amount)::posting
      FROM bank_matches WHERE psp_account = p_account));
$$;

-- Events can arrive in any order, so each has the whole payout and its revision.
CREATE FUNCTION announce_payouts(p_account text) RETURNS void LANGUAGE sql AS $$
  WITH present AS MATERIALIZED (
    SELECT id, payout, CASE WHEN payout->>'status' <> 'PAID' OR payout->>'bankStatus' = 'RETURNED' THEN 'PayoutReturned'
                            WHEN payout->>'bankStatus' = 'RECEIVED' THEN 'PayoutReceived' ELSE 'PayoutSent' END AS type
      FROM shown_payouts WHERE psp_account = p_account
  ), changed AS (
    INSERT INTO announced_payouts
    SELECT id, p_account, coalesce(revision, 0) + 1, coalesce(present.type, 'PayoutWithdrawn'), coalesce(present.payout, told.payout)
      FROM present FULL JOIN (SELECT * FROM announced_payouts WHERE psp_account = p_account) told USING (id)
     WHERE (coalesce(present.type, 'PayoutWithdrawn'), coalesce(present.payout, told.payout)) IS DISTINCT FROM (told.type, told.payout)
    ON CONFLICT (id) DO UPDATE SET (revision, type, payout, changed_at) = (excluded.revision, excluded.type, excluded.payout, now())
    RETURNING *
  )
  SELECT announce(type, id, jsonb_build_object('revision', revision, 'payout', payout)) FROM changed
$$;

-- A break's two amounts are what the PSP says that it sent, and what the bank shows.
CREATE FUNCTION transit_findings(p_payouts expected_payout[], p_today date) RETURNS SETOF finding LANGUAGE sql STABLE SET jit = off AS $$
  WITH gaps AS MATERIALIZED (SELECT * FROM statement_gaps())
  SELECT new_finding(p.psp_account, p.id::text, reason, 'PAYOUT', psp_reference => reference, internal_amount => owed, psp_amount => received,
                     currency => p.currency, psp_currency => p.currency, detail => detail, in_file => file_id, in_batch => p.batch,
                     dates_from => start_of_day(moved_on))
    FROM unnest(p_payouts) p JOIN followed_payouts followed USING (id), LATERAL (
      SELECT * FROM (VALUES
        (received = 0 AND received_on IS NOT NULL, 'PAYOUT_NOT_RECEIVED', 'It arrived and was taken back, and no report shows that it returned to the PSP.'),
        (received = 0 AND is_covered,              'PAYOUT_NOT_RECEIVED', 'No entry of the statements matches it.'),
        (received = 0,                             'PAYOUT_NOT_RECEIVED', 'The statements do not cover its days yet.'),
        (owed = 0,                                 'UNEXPECTED_DEPOSIT',  'The PSP says that it came back, but the bank still has it.'),
        (received > owed AND (SELECT count(*) > 1 FROM bank_matches WHERE payout_id = p.id AND amount > 0),
                                                   'UNEXPECTED_DEPOSIT',  'It arrived more than once.'),
        (true,                                     'AMOUNT_MISMATCH',     'The bank shows another amount than the PSP sent.')
      ) cases (holds, reason, detail) WHERE holds LIMIT 1) verdict
   WHERE received <> owed AND (received_on IS NOT NULL OR (due_on < p_today AND NOT EXISTS (
     SELECT FROM gaps g JOIN bank_links k USING (bank_account)
      WHERE (k.psp_account, g.currency) = (p.psp_account, p.currency) AND last_known <= due_on AND first_day >= opens_on)))
  UNION ALL
  SELECT new_finding(psp_account, entry_id::text, 'UNEXPECTED_DEPOSIT', 'PAYOUT', psp_amount => amount, currency => currency,
                     psp_currency => currency, detail => 'No single payout explains it. Load its report, or match it by hand.',
                     in_file => file_id, dates_from => start_of_day(booked_on))
    FROM bank_matches WHERE payout_id IS NULL
  UNION ALL
  SELECT new_finding(psp_account, concat_ws(':', 'statement', bank_account, currency, first_day, opening), 'STATEMENT_MISSING',
                     detail => format('The %s balances of %s do not chain between %s and %s.', currency, bank_account, last_known, first_day),
                     in_file => file_id, dates_from => start_of_day(least(last_known + 1, first_day)))
    FROM gaps JOIN (SELECT bank_account, min(psp_account) AS psp_account FROM bank_links GROUP BY 1) linked USING (bank_account)
$$;

-- Only a run opens a break. Any other change ends those that are gone, and brings the amounts of the rest up to date.
CREATE FUNCTION review_transit(p_payouts expected_payout[], p_accounts text[], p_run reconciliation_runs) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  due finding[] := ARRAY(SELECT f FROM transit_findings(p_payouts, day_of(greatest(p_run.as_of, now()))) f WHERE psp_account = ANY (p_accounts));
BEGIN
  PERFORM resolve_by_evidence(ARRAY(
    SELECT id FROM breaks WHERE (kind = 'PAYOUT' OR reason = 'STATEMENT_MISSING') AND psp_account = ANY (p_accounts)
    EXCEPT SELECT b.id FROM unnest(due) f JOIN breaks b USING (subject, reason, psp_account)));
  PERFORM record_findings(coalesce(p_run.id, gen_random_uuid()), CASE WHEN p_run.id IS NOT NULL THEN due ELSE ARRAY(
    SELECT f FROM unnest(due) f JOIN breaks b USING (subject, reason, psp_account)
     WHERE b.resolution IS DISTINCT FROM 'EVIDENCE' AND (f.internal_amount, f.psp_amount) IS DISTINCT FROM (b.internal_amount, b.psp_amount)) END);
END $$;

-- Brings the ledger, the events and the breaks into line with the payouts and statements in force. p_changed are the accounts
-- whose payouts have changed, or null for all that are linked.
CREATE FUNCTION follow_payouts(p_cause text, p_changed text[] DEFAULT NULL, p_run_id uuid DEFAULT NULL)
RETURNS void LANGUAGE plpgsql SET work_mem = '64MB' AS $$
DECLARE
  accounts text[];
  expected expected_payout[];
BEGIN
  PERFORM lock_banks();
  -- One that has lost its link is followed a last time.
  accounts := ARRAY(SELECT psp_account FROM bank_links UNION SELECT psp_account FROM followed_payouts UNION SELECT psp_account FROM bank_matches);
  IF coalesce(p_changed, accounts) && accounts THEN
    accounts := ARRAY(SELECT account FROM unnest(accounts) account WHERE NOT is_changing(account));
    expected := ARRAY(SELECT p FROM expected_payouts() p);
    DELETE FROM bank_matches WHERE psp_account = ANY (accounts);
    INSERT INTO bank_matches SELECT * FROM match_entries(expected) WHERE psp_account = ANY (accounts) ON CONFLICT DO NOTHING;
    PERFORM note_followed(expected, accounts);
    PERFORM review_transit(expected, accounts, (SELECT r FROM reconciliation_runs r WHERE id = p_run_id));
  ELSE
    accounts := coalesce(p_changed, '{}');
  END IF;
  -- One whose payouts have changed was adopted before the change.
  PERFORM adopt_undated_payouts(account) FROM unnest(accounts) account WHERE account <> ALL (coalesce(p_changed, '{}'));
  PERFORM post_payouts(p_cause, account), announce_payouts(account) FROM unnest(accounts) account;
END $$;
