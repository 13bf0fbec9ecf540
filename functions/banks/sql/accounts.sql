-- What a person sets up and decides about a bank account.

-- Payouts that were long done before the link are history, and are not waited for.
CREATE FUNCTION first_day_to_follow(p_account text) RETURNS date LANGUAGE sql STABLE AS $$
  SELECT coalesce(max(moved_on) + 1, '-infinity') FROM payouts WHERE psp_account = p_account AND moved_on < day_of(now()) - 10
$$;

CREATE FUNCTION bank_account_json(k bank_accounts) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'name', k.name, 'number', k.number, 'pspAccounts', coalesce(array_agg(psp_account ORDER BY psp_account), '{}'),
    'followedFrom', nullif(min(followed_from), '-infinity'), 'lastDay', (SELECT max(last_day) FROM statements WHERE bank_account = k.name),
    'layout', k.layout)
    FROM bank_links WHERE bank_account = k.name
$$;

CREATE TYPE bank_answer AS ENUM ('done', 'number_required', 'number_taken', 'has_statements', 'has_breaks');
CREATE TYPE match_answer AS ENUM ('done', 'entry_not_found');

-- p_settings are BankAccountSettings. One that is left out stays as it is.
CREATE FUNCTION save_bank_account(p_operator text, p_name text, p_settings jsonb) RETURNS bank_answer LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  bank   bank_accounts;
  given  text := p_settings->>'number';
  linked text[] := ARRAY(SELECT DISTINCT jsonb_array_elements_text(p_settings->'pspAccounts'));
BEGIN
  PERFORM lock_banks();
  SELECT * INTO bank FROM bank_accounts WHERE name = p_name;
  IF coalesce(given, bank.number) IS NULL THEN
    RETURN 'number_required';
  ELSIF EXISTS (SELECT FROM bank_accounts WHERE name <> p_name AND is_same_account(number, given)) THEN
    RETURN 'number_taken';
  ELSIF NOT is_same_account(bank.number, given) AND EXISTS (SELECT FROM statements WHERE bank_account = p_name) THEN
    RETURN 'has_statements';
  -- With no link, a lost payout would count as arrived.
  ELSIF p_settings ? 'pspAccounts' AND EXISTS (
    SELECT FROM bank_links k JOIN breaks b USING (psp_account) WHERE psp_account <> ALL (linked) AND kind = 'PAYOUT' AND status <> 'RESOLVED'
     GROUP BY psp_account HAVING bool_and(bank_account = p_name)) THEN
    RETURN 'has_breaks';
  END IF;

  INSERT INTO bank_accounts VALUES (p_name, coalesce(given, bank.number), nullif(coalesce(p_settings->'layout', bank.layout), 'null'))
  ON CONFLICT (name) DO UPDATE SET (number, layout) = (excluded.number, excluded.layout) RETURNING * INTO bank;
  IF p_settings ? 'pspAccounts' THEN
    DELETE FROM bank_links WHERE bank_account = p_name AND psp_account <> ALL (linked);
    INSERT INTO bank_links SELECT account, p_name, first_day_to_follow(account) FROM unnest(linked) account ON CONFLICT DO NOTHING;
  END IF;
  UPDATE bank_links SET followed_from = (p_settings->>'followedFrom')::date WHERE bank_account = p_name AND p_settings ? 'followedFrom';

  PERFORM audit(p_operator, 'bank_account_changed', bank_account_json(bank)), follow_payouts(cause_of('link', gen_random_uuid()::text));
  RETURN 'done';
END $$;

-- A statement may give an IBAN with its currency after it, or only a bank code and the national number.
CREATE FUNCTION is_same_account(p_left text, p_right text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  WITH spellings AS (
    SELECT regexp_replace(regexp_replace(regexp_replace(upper(number), '^.*/(?=[^/]*\d)', ''), '[^A-Z0-9]', '', 'g'), '(?<=\d)[A-Z]{3}$|^0+', '', 'g') AS plain
      FROM unnest(ARRAY[p_left, p_right]) AS number
  )
  SELECT CASE WHEN p_left IS NOT NULL AND p_right IS NOT NULL THEN EXISTS (
    SELECT FROM spellings long, spellings short
     WHERE length(short.plain) >= 6 AND long.plain ~ '^[A-Z]{2}\d\d' AND short.plain ~ '^\d+$' AND long.plain LIKE '%' || short.plain
  ) OR (SELECT min(plain) = max(plain) FROM spellings) END
$$;

-- The entries around a payout's days that no payout has, the closest in amount first.
CREATE FUNCTION free_entries_near(p_payout_id uuid) RETURNS SETOF counted_entry LANGUAGE sql STABLE AS $$
  WITH payout AS MATERIALIZED (SELECT * FROM payouts WHERE id = p_payout_id)
  SELECT e.* FROM payout p JOIN bank_links k USING (psp_account), counted_entries(ARRAY(
           SELECT (booked_on, entry_amount)::entry_key FROM bank_entries stored
            WHERE booked_on BETWEEN p.moved_on - 10 AND p.moved_on + 120
            ORDER BY payers IS NULL, abs(abs(stored.amount) - abs(p.amount)), booked_on LIMIT 1000)) e
   WHERE (e.bank_account, e.currency) = (k.bank_account, p.currency)
     AND NOT EXISTS (SELECT FROM bank_matches WHERE entry_id = e.id AND payout_id IS NOT NULL)
   ORDER BY abs(abs(e.amount) - abs(p.amount)), e.amount DESC, abs(booked_on - p.moved_on), e.id LIMIT 50
$$;

CREATE FUNCTION bank_entry_json(m bank_matches) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('id', m.entry_id, 'bankAccount', m.bank_account, 'fileId', m.file_id, 'bookedOn', m.booked_on, 'amount', m.amount,
                           'currency', m.currency, 'narrative', m.narrative, 'place', m.place, 'matchedBy', m.matched_by)
$$;

-- A PayoutAtBank of functions/contract/banks.ts.
CREATE FUNCTION payout_at_bank(p_id uuid) RETURNS jsonb LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT payout || jsonb_build_object(
    'fileId', file_id, 'entries', ARRAY(SELECT bank_entry_json(m) FROM bank_matches m WHERE payout_id = p_id ORDER BY booked_on, amount DESC),
    'candidates', ARRAY(SELECT bank_entry_json((id, NULL, NULL, NULL, bank_account, e.file_id, booked_on, amount, currency, narrative,
                                                place)::bank_matches)
                          FROM free_entries_near(p_id) e))
    FROM shown_payouts WHERE id = p_id
$$;

CREATE FUNCTION match_by_hand(p_operator text, p_payout_id uuid, p_entry_id uuid, p_reason text) RETURNS match_answer LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  entry counted_entry;
BEGIN
  PERFORM lock_banks();
  SELECT * INTO entry FROM free_entries_near(p_payout_id) WHERE id = p_entry_id;
  IF NOT FOUND THEN
    RETURN CASE WHEN EXISTS (SELECT FROM bank_matches WHERE (entry_id, payout_id) = (p_entry_id, p_payout_id)) THEN 'done' ELSE 'entry_not_found' END;
  END IF;

  INSERT INTO hand_matches VALUES (entry.id, p_payout_id, entry.booked_on, entry.entry_amount, p_operator)
  ON CONFLICT (entry_id) DO UPDATE SET (payout_id, operator) = (excluded.payout_id, excluded.operator);
  PERFORM audit(p_operator, 'payout_matched', json_build_object(
            'payoutId', p_payout_id, 'entryId', entry.id, 'amount', entry.amount, 'currency', entry.currency, 'reason', p_reason)),
          follow_payouts(cause_of('match', gen_random_uuid()::text));
  RETURN 'done';
END $$;

-- A match by hand is forgotten. An entry that Cuadre matched is left alone from then on, until a person matches it.
CREATE FUNCTION unmatch_entry(p_operator text, p_payout_id uuid, p_entry_id uuid, p_reason text) RETURNS match_answer LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  m bank_matches;
BEGIN
  PERFORM lock_banks();
  SELECT * INTO m FROM bank_matches WHERE (entry_id, payout_id) = (p_entry_id, p_payout_id);
  IF NOT FOUND THEN
    RETURN 'entry_not_found';
  END IF;

  DELETE FROM hand_matches WHERE entry_id = p_entry_id;
  INSERT INTO hand_matches SELECT p_entry_id, NULL, booked_on, entry_amount, p_operator FROM bank_entries
   WHERE (file_id, place, part) = (m.file_id, m.place, 1) AND m.matched_by <> 'hand';
  PERFORM audit(p_operator, 'payout_unmatched', json_build_object('payoutId', p_payout_id, 'entryId', p_entry_id, 'reason', p_reason)),
          follow_payouts(cause_of('match', gen_random_uuid()::text));
  RETURN 'done';
END $$;
