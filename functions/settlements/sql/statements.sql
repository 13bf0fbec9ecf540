-- A bank statement is a file like a report, and is in force until it is withdrawn. It is read and admitted in one transaction.

-- p_statements are the file's Summaries of functions/settlements/store-statements.ts. Its entries are stored already.
-- A file may hold several accounts' statements, of which only this account's are kept.
CREATE FUNCTION admit_statements(p_file_id uuid, p_format text, p_statements jsonb) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_custom_plan SET search_path FROM CURRENT AS $$
DECLARE
  f          settlement_files;
  own_number text;
  load       bigint := nextval('file_load_order');
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.load'), hashtext('bank')), lock_banks();
  SELECT * INTO f FROM settlement_files file WHERE id = p_file_id AND stage = 'READING' AND NOT is_being_withdrawn(file) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    DELETE FROM bank_entries WHERE file_id = p_file_id;
    RETURN;
  END IF;
  SELECT number INTO own_number FROM bank_accounts WHERE name = f.bank_account;

  INSERT INTO statements
  SELECT f.id, number, f.bank_account, currency, "firstDay", "lastDay", opening, closing, "sumsByDay", load, p_format, coalesce(serial, 0)
    FROM jsonb_to_recordset(p_statements) AS given (
           number int, account text, currency text, "firstDay" date, "lastDay" date, opening bigint, closing bigint, "sumsByDay" jsonb,
           serial bigint)
   WHERE is_same_account(account, own_number) IS NOT FALSE;
  IF NOT FOUND AND p_statements <> '[]' THEN
    RAISE 'It is a statement of the account %, but the number of % is %.%', p_statements#>>'{0,account}', f.bank_account, own_number,
      coalesce((SELECT format(' It belongs to %s; upload it there.', name) FROM bank_accounts WHERE is_same_account(p_statements#>>'{0,account}', number)), '');
  END IF;
  PERFORM refuse(fault) FROM jsonb_to_recordset(p_statements) AS given (number int, fault text) JOIN statements s USING (number)
    WHERE s.file_id = f.id AND fault IS NOT NULL;
  DELETE FROM bank_entries WHERE file_id = f.id AND statement NOT IN (SELECT number FROM statements WHERE file_id = f.id);

  UPDATE settlement_files
     SET (row_count, new_rows) = (SELECT count(*), count(*) FROM bank_entries WHERE file_id = f.id AND part = 1),
         status = 'LOADED', stage = NULL, due_at = NULL, format = p_format, load_order = load
   WHERE id = f.id RETURNING * INTO f;
  PERFORM withdraw_replaced_file(f);
  PERFORM refuse_if_statements_differ(f), refuse_if_order_is_unclear(f);
  PERFORM follow_payouts(cause_of('statement', f.id::text));
END $$;

CREATE FUNCTION withdraw_statements(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT lock_banks();
  DELETE FROM statements WHERE file_id = f.id;
  DELETE FROM bank_entries WHERE file_id = f.id;
  UPDATE settlement_files SET status = 'WITHDRAWN', due_at = NULL WHERE id = f.id;
  -- One that is replaced is posted together with its successor.
  SELECT follow_payouts(cause_of('withdrawal', f.id::text)) FROM withdrawals WHERE file_id = f.id AND successor_id IS NULL;
$$;
