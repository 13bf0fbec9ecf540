-- Which bank entry is which payout's. It is worked out anew from all that is in force, so the order of arrival plays no part.

CREATE TYPE expected_payout AS (
  id uuid, psp_account text, reference text, currency text, amount bigint, owed bigint, batch text, file_id uuid, is_own boolean,
  has_come_back boolean, moved_on date, opens_on date, due_on date, clue bigint, is_clue_telling boolean
);

-- Monday to Friday, with no holidays.
CREATE FUNCTION business_days_from(p_day date, p_days int) RETURNS date LANGUAGE sql IMMUTABLE AS $$
  SELECT p_day + sign(p_days)::int * (array_agg(step ORDER BY step))[abs(p_days)] FROM generate_series(1, 2 * abs(p_days) + 2) AS step
   WHERE extract(isodow FROM p_day + sign(p_days)::int * step) < 6
$$;

-- As `cluesIn` of functions/settlements/statements/narratives.ts hashes a narrative's words.
CREATE FUNCTION clue_of(p_squeezed text) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT ('x' || left(md5(p_squeezed), 13))::bit(52)::bigint
$$;

-- The name under which an account's payouts come: its layout's, or its PSP's, or else its own.
CREATE FUNCTION payers_of(a psp_accounts) RETURNS text[] LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT coalesce(array_agg(DISTINCT lower(payer)), ARRAY[a.name]) FROM (
    SELECT a.layout->>'payer' UNION SELECT format FROM settlement_files WHERE psp_account = a.name AND status = 'LOADED' AND bank_account IS NULL
  ) names (payer) WHERE payer NOT IN ('plain', 'custom')
$$;

-- A payout is expected from a business day before its date until five after. One with no date has fifteen from its last charge.
CREATE FUNCTION expected_payouts() RETURNS SETOF expected_payout LANGUAGE sql STABLE SET enable_nestloop = on AS $$
  SELECT id, p.psp_account, reference, currency, CASE WHEN is_only_a_return THEN owed ELSE amount END, owed, batch, file_id, is_own,
         status <> 'PAID', moved_on, business_days_from(moved_on, -1),
         business_days_from(moved_on, CASE WHEN coalesce(date, came_back_on) IS NULL THEN 15 ELSE 5 END),
         clue_of(squeezed), length(squeezed) >= 10 AND squeezed ~ '[A-Z]'
    FROM (SELECT DISTINCT psp_account FROM bank_links) linked, LATERAL (SELECT * FROM payouts WHERE psp_account = linked.psp_account OFFSET 0) p,
         upper(regexp_replace(reference, '[^A-Za-z0-9]', '', 'g')) AS squeezed
   WHERE amount <> 0
$$;

-- Those that name a PSP, may hold a payout's reference, or were matched by hand.
CREATE FUNCTION entries_of_interest(p_clues bigint[]) RETURNS entry_key[] LANGUAGE sql STABLE SET enable_nestloop = on AS $$
  SELECT ARRAY(
    SELECT (booked_on, entry_amount)::entry_key FROM bank_entries WHERE payers IS NOT NULL
    UNION SELECT key FROM unnest(p_clues) AS clue, LATERAL (
      SELECT (booked_on, entry_amount)::entry_key AS key FROM bank_entries WHERE clues IS NOT NULL AND clues @> ARRAY[clue] OFFSET 0) found
    UNION SELECT (booked_on, entry_amount)::entry_key FROM hand_matches)
$$;

-- A person's word comes first, then the reference, then the amount. Nothing is matched on a guess.
CREATE FUNCTION match_entries(p_payouts expected_payout[]) RETURNS SETOF bank_matches LANGUAGE sql STABLE
SET enable_nestloop = off SET jit = off AS $$
  WITH links AS MATERIALIZED (
    SELECT psp_account, bank_account, payers_of(a) AS payers FROM bank_links JOIN psp_accounts a ON a.name = psp_account
  ), expected AS MATERIALIZED (
    SELECT * FROM unnest(p_payouts) JOIN links USING (psp_account)
  ), entries AS MATERIALIZED (
    SELECT * FROM counted_entries(entries_of_interest(ARRAY(SELECT DISTINCT clue FROM expected)))
  ), by_hand AS MATERIALIZED (
    SELECT e.id AS entry_id, p.id AS payout_id, 'hand' AS matched_by
      FROM hand_matches h JOIN entries e ON e.id = h.entry_id JOIN expected p ON (p.id, p.bank_account) = (h.payout_id, e.bank_account)
  ), undecided AS MATERIALIZED (
    SELECT * FROM entries WHERE id NOT IN (SELECT entry_id FROM by_hand UNION SELECT entry_id FROM hand_matches WHERE payout_id IS NULL)
  ), named AS (
    -- A reference that is short, or all digits, may be anybody's invoice number, so it also takes the payer or the amount.
    SELECT e.id AS entry_id, p.id AS payout_id, abs(e.amount) = abs(p.amount) AS is_equal
      FROM (SELECT *, unnest(clues) AS clue FROM undecided) e
      JOIN expected p USING (bank_account, currency, clue)
     WHERE booked_on BETWEEN moved_on - 10 AND moved_on + 120 AND (is_clue_telling OR e.payers && p.payers OR abs(e.amount) = abs(p.amount))
  ), by_name AS MATERIALIZED (
    SELECT * FROM by_hand
    UNION ALL
    SELECT entry_id, (array_agg(payout_id ORDER BY is_equal DESC))[1], 'reference' FROM named
     GROUP BY entry_id HAVING count(*) = 1 OR count(*) FILTER (WHERE is_equal) = 1
  ), unnamed AS MATERIALIZED (
    SELECT * FROM undecided WHERE payers IS NOT NULL AND NOT names_payout AND id NOT IN (SELECT entry_id FROM named)
  ), by_amount AS MATERIALIZED (
    SELECT entry_id, payout_id, 'amount' FROM (
      SELECT e.id AS entry_id, p.id AS payout_id, count(*) OVER (PARTITION BY e.id) + count(*) OVER (PARTITION BY p.id) AS sides
        FROM (SELECT *, opens_on + generate_series(0, due_on - opens_on) AS booked_on FROM expected
               WHERE (id, amount > 0) NOT IN (SELECT payout_id, amount > 0 FROM by_name JOIN entries ON id = entry_id)) p
        JOIN unnamed e USING (bank_account, currency, amount, booked_on)
       WHERE e.payers && p.payers
    ) pairs WHERE sides = 2
  ), arrivals AS MATERIALIZED (
    SELECT * FROM by_name UNION ALL SELECT * FROM by_amount
  ), taken_back AS (
    -- A debit by the PSP of just what a payout brought, within 30 days of it.
    SELECT entry_id, payout_id, 'amount' FROM (
      SELECT back.id AS entry_id, payout_id, count(*) OVER (PARTITION BY back.id) + count(*) OVER (PARTITION BY payout_id) AS sides
        FROM (SELECT payout_id, p.payers, e.bank_account, e.currency, -e.amount AS amount, booked_on + generate_series(0, 30) AS booked_on
                FROM arrivals JOIN entries e ON e.id = entry_id JOIN expected p ON (p.id, p.bank_account) = (payout_id, e.bank_account)
               WHERE e.amount > 0 AND -e.amount IN (SELECT amount FROM unnamed)) came
        JOIN unnamed back USING (bank_account, currency, amount, booked_on)
       WHERE back.payers && came.payers AND back.id NOT IN (SELECT entry_id FROM arrivals)
    ) pairs WHERE sides = 2
  ), pairs AS MATERIALIZED (
    SELECT * FROM arrivals UNION ALL SELECT * FROM taken_back
  )
  SELECT e.id, payout_id, matched_by, psp_account, e.bank_account, e.file_id, booked_on, e.amount, e.currency, narrative, place
    FROM pairs JOIN entries e ON e.id = entry_id JOIN expected p ON (p.id, p.bank_account) = (payout_id, e.bank_account)
  UNION ALL
  (SELECT DISTINCT ON (e.id) e.id, NULL, NULL, psp_account, bank_account, file_id, booked_on, amount, currency, narrative, place
     FROM entries e JOIN links USING (bank_account)
    WHERE amount > 0 AND e.payers && links.payers AND e.id NOT IN (SELECT entry_id FROM pairs) ORDER BY e.id, psp_account)
$$;
