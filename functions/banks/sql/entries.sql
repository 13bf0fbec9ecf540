-- Which entries count. Statements overlap, a bank's formats word an entry differently, and no entry has an id. So entries
-- are told apart by their day and amount, and equal ones count as often as the fullest statement has them.

CREATE TYPE entry_key AS (booked_on date, entry_amount bigint);

CREATE TYPE counted_entry AS (
  id uuid, bank_account text, currency text, file_id uuid, booked_on date, entry_amount bigint, amount bigint, names_payout boolean,
  payers text[], clues bigint[], narrative text, place int
);

CREATE FUNCTION balance_before(s statements, p_day date) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT s.opening + coalesce(sum(value::bigint), 0) FROM jsonb_each_text(s.sums_by_day) WHERE key::date < p_day
$$;

-- By the bank's numbers, `later` begins on the day that `earlier` ends, and shares no entry with it. The very next number at
-- another balance is a second download.
CREATE FUNCTION comes_after(earlier statements, later statements) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (earlier.format, earlier.last_day) = (later.format, later.first_day) AND earlier.serial > 0 AND earlier.serial < later.serial
     AND (earlier.closing = later.opening OR (later.serial > earlier.serial + 1 AND earlier.first_day = later.last_day)) IS TRUE
$$;

-- `later` goes on within the day from where `earlier` ends. With no numbers to tell, one that opens at the balance with
-- which the day began tells that day anew.
CREATE FUNCTION continues(earlier statements, later statements) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT (earlier.bank_account, earlier.currency, earlier.format, earlier.last_day, earlier.closing)
       = (later.bank_account, later.currency, later.format, later.first_day, later.opening)
     AND (comes_after(earlier, later) OR (earlier.serial = later.serial AND balance_before(earlier, earlier.last_day) <> later.opening))
$$;

-- Each statement with itself, and with those that lead up to it on its first day: a bank may send several in a day.
-- Of two copies of one statement, the later stands for both.
CREATE FUNCTION statement_chains() RETURNS TABLE (tip bigint, file_id uuid, number int, bank_account text, currency text)
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE distinct_statements AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY load_order, number) AS place, * FROM (
      SELECT s, s.*, rank() OVER (PARTITION BY bank_account, currency, format, serial, first_day, last_day, opening, closing
                                  ORDER BY load_order DESC, number DESC) AS copy FROM statements s) copies
     WHERE copy = 1 OR (opening <> closing) IS NOT TRUE
  ), steps AS MATERIALIZED (
    -- Two that end at one balance show the same entries, so only one of them leads on.
    SELECT DISTINCT ON (later.place) later.place, earlier.place AS before
      FROM distinct_statements later JOIN distinct_statements earlier ON continues(earlier.s, later.s)
     ORDER BY later.place, earlier.serial DESC, earlier.first_day, earlier.opening
  ), chains (tip, place) AS (
    SELECT place, place FROM distinct_statements
    UNION
    SELECT tip, before FROM chains JOIN steps USING (place)
  )
  SELECT tip, file_id, number, bank_account, currency FROM chains JOIN distinct_statements USING (place)
$$;

-- The entries that count, among those of these days and amounts.
CREATE FUNCTION counted_entries(p_keys entry_key[]) RETURNS SETOF counted_entry LANGUAGE sql STABLE
SET enable_nestloop = off SET jit = off AS $$
  WITH stored AS MATERIALIZED (
    SELECT e.* FROM (SELECT DISTINCT * FROM unnest(p_keys)) wanted, LATERAL (
      SELECT * FROM bank_entries WHERE (booked_on, entry_amount) = (wanted.booked_on, wanted.entry_amount) OFFSET 0) e
  ), chained AS (
    SELECT tip, bank_account, currency, e.*, count(*) FILTER (WHERE part = 1) OVER source AS entries, count(*) OVER source AS parts
      FROM stored e JOIN statement_chains() c ON (c.file_id, c.number) = (e.file_id, e.statement)
    WINDOW source AS (PARTITION BY tip, booked_on, entry_amount)
  ), ranked AS (
    SELECT *, first_value(tip) OVER (PARTITION BY bank_account, currency, booked_on, entry_amount ORDER BY entries DESC, parts DESC, tip DESC) AS fullest
      FROM chained
  )
  SELECT md5((bank_account, currency, booked_on, entry_amount, amount, row_number() OVER (
           PARTITION BY bank_account, currency, booked_on, entry_amount, amount
           ORDER BY payers IS NULL, (SELECT line_base FROM settlement_files WHERE id = file_id), place, part))::text)::uuid,
         bank_account, currency, file_id, booked_on, entry_amount, amount, names_payout, payers, clues, narrative, place
    FROM ranked WHERE tip = fullest
$$;

-- `s` opens at a balance that `other` has reached by then. Either may begin or end in the middle of a day.
CREATE FUNCTION leads_to(other statements, s statements) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN other.last_day < s.first_day THEN other.closing = s.opening
    WHEN other.first_day = s.first_day THEN other.opening <> s.opening AND (
      other.last_day > s.last_day OR ((other.last_day, other.closing) = (s.first_day, s.opening) AND NOT comes_after(s, other)))
    ELSE other.last_day > s.last_day OR balance_before(other, s.first_day) = s.opening
      OR balance_before(other, s.first_day + 1) IN (s.opening, balance_before(s, s.first_day + 1)) END
$$;

-- Where an account's balances do not chain. The days after `last_known`, up to `first_day`, lack a statement.
CREATE FUNCTION statement_gaps()
RETURNS TABLE (bank_account text, currency text, file_id uuid, last_known date, first_day date, opening bigint) LANGUAGE sql STABLE SET jit = off AS $$
  WITH placed AS MATERIALIZED (
    SELECT s, s.*, least(max(last_day) OVER earlier, first_day) AS last_known, max(last_day) OVER begun AS reach,
           max(last_day) FILTER (WHERE closing IS NULL) OVER earlier AS last_unchecked,
           lag(s) OVER (PARTITION BY bank_account, currency, format, first_day ORDER BY serial) AS previous
      FROM statements s
    WINDOW begun AS (PARTITION BY bank_account, currency ORDER BY first_day),
           earlier AS (begun RANGE BETWEEN UNBOUNDED PRECEDING AND '1 day' PRECEDING)
  ), beginnings AS (
    SELECT *, dense_rank() OVER (PARTITION BY bank_account, currency ORDER BY first_day, opening) AS beginning FROM placed p
     WHERE (last_unchecked >= first_day - 1) IS NOT TRUE AND NOT EXISTS (
       SELECT FROM statements other WHERE (other.bank_account, other.currency) = (p.bank_account, p.currency)
          AND other.last_day BETWEEN p.last_known AND p.reach AND other.first_day <= p.first_day AND leads_to(other, p.s)
          -- A day ends with its last statement.
          AND NOT (other.last_day < p.first_day AND EXISTS (
            SELECT FROM statements later WHERE (later.bank_account, later.currency, later.last_day) = (p.bank_account, p.currency, other.last_day)
               AND comes_after(other, later))) OFFSET 0)
  )
  SELECT DISTINCT ON (bank_account, currency, first_day, opening) bank_account, currency, file_id, last_known, first_day, opening FROM (
    SELECT (s).*, last_known FROM beginnings WHERE beginning > 1 AND opening IS NOT NULL
    UNION ALL
    SELECT (s).*, first_day FROM placed WHERE comes_after(previous, s) AND NOT continues(previous, s)) gaps
   ORDER BY bank_account, currency, first_day, opening, load_order
$$;
