-- A negative amount flows the other way, and zero posts nothing. Without p_moved_on, the money moves as it is posted.
CREATE FUNCTION post_transfer(
  p_cause text, p_debit text, p_credit text, p_amount bigint, p_currency text, p_payment_id uuid DEFAULT NULL, p_moved_on date DEFAULT NULL
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p_amount < 0 THEN
    PERFORM post_transfer(p_cause, p_credit, p_debit, -p_amount, p_currency, p_payment_id, p_moved_on);
  ELSIF p_amount > 0 THEN
    IF p_moved_on IS NOT NULL THEN  -- A month's close waits for this, and so knows each dated transfer up to an id.
      PERFORM pg_advisory_xact_lock_shared(hashtext('cuadre.dating'));
    END IF;
    INSERT INTO ledger_transfers (cause, debit_account, credit_account, amount, currency, payment_id, effective_on)
    VALUES (p_cause, p_debit, p_credit, p_amount, p_currency, p_payment_id, p_moved_on);
  END IF;
END $$;

CREATE FUNCTION day_of(p_time timestamptz) RETURNS date LANGUAGE sql STABLE AS $$
  SELECT (p_time AT TIME ZONE time_zone)::date FROM books
$$;

CREATE FUNCTION start_of_day(p_day date) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT p_day::timestamp AT TIME ZONE time_zone FROM books
$$;

-- A settlement line books a payment's money through the ordinary transitions, which know no date. So the line's day is
-- set around them, and null ends that.
CREATE FUNCTION book_as_of(p_day date) RETURNS void LANGUAGE sql AS $$
  SELECT set_config('cuadre.moved_on', coalesce(p_day::text, ''), true)
$$;

CREATE FUNCTION booking_day() RETURNS date LANGUAGE sql STABLE AS $$
  SELECT nullif(current_setting('cuadre.moved_on', true), '')::date
$$;

-- A cause is unique, so nothing is booked twice. It is a kind, the id of what moved, and what tells its movements apart.
CREATE FUNCTION cause_of(VARIADIC p_parts text[]) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT array_to_string(p_parts, ':')
$$;

-- Each payment's transfers, as a change in what the PSP holds, with their cause taken apart.
CREATE VIEW psp_movements AS
  SELECT payment_id, cause, posted_at, split_part(cause, ':', 1) AS kind, split_part(cause, ':', 2) AS record_id, currency,
         CASE WHEN credit_account LIKE 'merchant:%' THEN amount ELSE -amount END AS amount
    FROM ledger_transfers WHERE payment_id IS NOT NULL;

GRANT SELECT ON psp_movements TO cuadre_app, cuadre_payments;

CREATE FUNCTION transfer_json(t ledger_transfers) RETURNS json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('postedAt', iso_time(t.posted_at), 'debit', t.debit_account, 'credit', t.credit_account,
                           'amount', t.amount, 'currency', t.currency, 'cause', t.cause)
$$;
