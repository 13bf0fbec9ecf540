-- A statement is refused if it contradicts one in force, or if nothing tells whether the two overlap.

-- These two go by the index of days, whatever the caller asks besides: its file may be long, and has no statistics yet.
CREATE FUNCTION statements_during(p_first date, p_last date) RETURNS SETOF statements LANGUAGE sql STABLE AS $$
  SELECT * FROM statements WHERE daterange(first_day, last_day, '[]') && daterange(p_first, p_last, '[]') OFFSET 0
$$;

CREATE FUNCTION entries_during(p_first date, p_last date) RETURNS SETOF bank_entries LANGUAGE sql STABLE AS $$
  SELECT * FROM bank_entries WHERE booked_on BETWEEN p_first AND p_last OFFSET 0
$$;

-- Statements in force lead from one to the other, or to a copy of it. With equal numbers or none, one could be the other's correction.
CREATE FUNCTION are_numbered_in_one_chain(a statements, b statements) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (
    SELECT FROM statement_chains() JOIN statements USING (file_id, number, bank_account, currency)
     WHERE (bank_account, currency) = (a.bank_account, a.currency)
       AND (format, serial, first_day, opening) IN ((a.format, a.serial, a.first_day, a.opening), (b.format, b.serial, b.first_day, b.opening))
     GROUP BY tip HAVING count(DISTINCT serial) = 2)
$$;

-- Two statements of one day can be its morning's and its evening's, or a part and the whole. Any other difference is a contradiction.
CREATE FUNCTION refuse_if_statements_differ(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH shared AS MATERIALIZED (
    SELECT own, old, greatest(own.first_day, old.first_day) AS first_day, least(own.last_day, old.last_day) AS last_day
      FROM statements own, statements_during(own.first_day, own.last_day) old
     WHERE own.file_id = f.id AND old.file_id <> f.id AND (old.bank_account, old.currency) = (own.bank_account, own.currency)
       AND NOT (comes_after(own, old) OR comes_after(old, own))
  )
  SELECT refuse(format('Its entries of %s differ from those of %s, which is in force. If that file is the wrong one, replace it: cuadre upload FILE --replaces %s',
                       booked_on, (SELECT object_key FROM settlement_files WHERE id = (old).file_id), (old).file_id))
    FROM shared, LATERAL (
      SELECT booked_on, bool_or(surplus > 0) AS own_has_more, bool_or(surplus < 0) AS old_has_more FROM (
        SELECT booked_on, sum(CASE file_id WHEN f.id THEN 1 ELSE -1 END) AS surplus FROM entries_during(shared.first_day, shared.last_day)
         WHERE part = 1 AND (file_id, statement) IN ((f.id, (own).number), ((old).file_id, (old).number)) GROUP BY booked_on, entry_amount
      ) amounts GROUP BY booked_on) days
   WHERE (own_has_more AND booked_on > (old).first_day AND booked_on < (old).last_day)
      OR (old_has_more AND booked_on > (own).first_day AND booked_on < (own).last_day)
      OR (own_has_more AND old_has_more AND (balance_before(own, booked_on) = balance_before(old, booked_on)
          -- Within a day, the balance can come back to where it was.
          OR ((own).closing = (old).closing AND (own).first_day < (own).last_day AND (old).first_day < (old).last_day)) IS NOT FALSE
          AND NOT are_numbered_in_one_chain(own, old))
   LIMIT 1
$$;

-- Each statement with all that can follow it on its last day, where only their balances tell. Equal numbers tell no more than none.
CREATE FUNCTION sequels_by_balance(p_account text) RETURNS TABLE (earlier statements, later statements) LANGUAGE sql STABLE
SET enable_nestloop = off SET jit = off AS $$
  WITH RECURSIVE steps AS MATERIALIZED (
    SELECT earlier, later FROM statements earlier JOIN statements later USING (bank_account, serial)
     WHERE bank_account = p_account AND continues(earlier, later)
  ), sequels AS (
    TABLE steps
    UNION
    SELECT s.earlier, step.later FROM sequels s JOIN steps step ON step.earlier = s.later AND (step.later).first_day = (s.earlier).last_day
  )
  -- Neither a statement itself nor another file's copy of it follows it.
  SELECT * FROM sequels
   WHERE ((earlier).first_day, (earlier).last_day, (earlier).opening, (earlier).closing)
      <> ((later).first_day, (later).last_day, (later).opening, (later).closing)
      OR ((earlier).file_id = (later).file_id AND (earlier).number <> (later).number)
$$;

-- What an entry would have in common with itself in another statement. Customers often pay equal amounts, so beyond the amount
-- it takes the same traces at the same balance. That goes by the order in which entries stand, which a bank may change, so a
-- PSP's entry is also known by its payer alone, as a whole or as part of a batch.
CREATE FUNCTION marks_on(s statements, p_day date, p_psps text[]) RETURNS TABLE (kind text, amount bigint, mark text) LANGUAGE sql STABLE AS $$
  WITH entries AS (
    SELECT *, day_opening + sum(amount) OVER (ORDER BY place) AS balance
      FROM entries_during(p_day, p_day), balance_before(s, p_day) AS day_opening
     WHERE (file_id, statement) = (s.file_id, s.number)
  )
  SELECT 'amount', entry_amount, '' FROM entries
  UNION
  SELECT 'balance', entry_amount, (balance, payers, clues)::text FROM entries WHERE payers IS NOT NULL OR clues IS NOT NULL
  UNION
  SELECT 'psp', unnest(ARRAY[entry_amount, amount]), payer FROM entries, unnest(payers) AS payer WHERE payer = ANY (p_psps) OR names_payout
$$;

-- Enough went the other way that day to bring the account's balance back. Copies of a statement count once.
CREATE FUNCTION can_be_undone(p_amount bigint, s statements, p_day date) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT sum(against) >= abs(p_amount) FROM (
    SELECT DISTINCT opening, closing, sum(abs(amount)) AS against
      FROM statements_during(p_day, p_day) JOIN entries_during(p_day, p_day) USING (file_id)
     WHERE (number, bank_account, currency, format) = (statement, s.bank_account, s.currency, s.format) AND sign(amount) <> sign(p_amount)
     GROUP BY file_id, number, opening, closing) parts
$$;

-- A swept account comes back to its balance. A statement that opens or closes there again may be another part of the day,
-- or tell the same entries anew. One guess would count them twice, and the other hide a payout that came twice.
CREATE FUNCTION refuse_if_order_is_unclear(f settlement_files) RETURNS void LANGUAGE sql SET enable_nestloop = off SET jit = off AS $$
  WITH pairs AS (
    SELECT earlier, later, day, (later).opening = day_opening OR day_closing = (earlier).closing AS repeats_balance,
           day_closing <> (later).opening AS leads_on
      FROM sequels_by_balance(f.bank_account), coalesce((earlier).last_day) AS day,
           balance_before(earlier, day) AS day_opening, balance_before(later, day + 1) AS day_closing
  ), days AS (
    -- A part that leaves the balance as it was has no bearing on the order of the others.
    SELECT *, bool_or(repeats_balance AND leads_on) OVER same_day AS has_loop,
           bool_or(f.id IN ((earlier).file_id, (later).file_id)) OVER same_day AS is_new
      FROM pairs WINDOW same_day AS (PARTITION BY (earlier).currency, (earlier).format, day)
  ), linked AS MATERIALIZED (
    SELECT ARRAY(SELECT unnest(payers_of(a)) FROM bank_links k JOIN psp_accounts a ON a.name = k.psp_account WHERE k.bank_account = f.bank_account) AS psps
  ), marks AS MATERIALIZED (
    SELECT (s).file_id, (s).number, day, kind, amount, mark
      FROM (SELECT earlier, day FROM days WHERE is_new UNION SELECT later, day FROM days WHERE is_new) parts (s), linked, marks_on(s, day, psps)
  ), shared AS MATERIALIZED (
    SELECT days.*, kind, amount FROM marks a JOIN marks b USING (day, kind, amount, mark) JOIN days USING (day)
     WHERE (a.file_id, a.number, b.file_id, b.number) = ((earlier).file_id, (earlier).number, (later).file_id, (later).number)
  )
  SELECT refuse(format('On %s the balance may come back to where it was, and no numbers tell whether the day''s statements overlap (in %s). '
                       'Upload one statement of the whole day, after withdrawing any part of it that is in force.', day,
                       (SELECT string_agg(object_key, ' and ' ORDER BY load_order) FROM settlement_files WHERE id IN ((earlier).file_id, (later).file_id))))
    FROM shared
   -- The balance can also repeat within a statement, where its opening and closing balances do not show it.
   WHERE CASE kind WHEN 'amount' THEN repeats_balance OR has_loop WHEN 'balance' THEN true WHEN 'psp' THEN can_be_undone(amount, earlier, day) END
   LIMIT 1
$$;
