-- Where a file's rows wait until all of them have been read. It ends with the transaction.
CREATE OR REPLACE FUNCTION create_staging_table() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  CREATE TEMPORARY TABLE staged_lines (
    file_row int, line_key text, kind text, is_reversal boolean, psp_type text, our_id uuid, psp_reference text,
    charge_reference text, refund_reference text, amount bigint, currency text, fee bigint, net bigint,
    net_currency text, batch text, occurred_at timestamptz
  ) ON COMMIT DROP;
END $$;

-- The first staged row whose id at the PSP also stands, here or in an earlier file, for other money.
CREATE OR REPLACE FUNCTION first_contradicting_row(p_account text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT min(staged.file_row) FROM staged_lines staged
      JOIN settlement_lines line ON line.fingerprint = md5(staged.line_key)::uuid AND line.psp_account = p_account
     WHERE (line.kind, line.net, line.net_currency) <> (staged.kind, staged.net, staged.net_currency));
END $$;

-- A file covers the days of its charges, but no time after its arrival. Other rows can bear much older or later
-- dates, and count only in a file without charges.
CREATE OR REPLACE FUNCTION staged_coverage(p_zone text, p_received_at timestamptz) RETURNS tstzrange LANGUAGE plpgsql AS $$
DECLARE
  first_at timestamptz;
  last_at  timestamptz;
BEGIN
  SELECT coalesce(min(occurred_at) FILTER (WHERE kind = 'CHARGE' AND NOT is_reversal), min(occurred_at)),
         coalesce(max(occurred_at) FILTER (WHERE kind IN ('CHARGE', 'REFUND')), max(occurred_at))
    INTO first_at, last_at FROM staged_lines;
  IF first_at IS NULL THEN
    RETURN 'empty';
  END IF;

  RETURN tstzrange(NULL, p_received_at, '(]') * tstzrange(
    date_trunc('day', first_at, p_zone),
    (date_trunc('day', last_at AT TIME ZONE p_zone) + interval '1 day') AT TIME ZONE p_zone);
END $$;

-- Makes the staged rows count: lines that no earlier file had are kept, and their fees and payouts posted.
CREATE OR REPLACE FUNCTION load_staged_lines(p_file_id uuid, p_format text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  file      settlement_files;
  last_id   bigint;
  new_count int;
BEGIN
  -- One load at a time, so that line ids commit in order and reconciliation can follow them with a cursor.
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.load'));
  SELECT * INTO file FROM settlement_files WHERE id = p_file_id AND status = 'LOADING' FOR UPDATE;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  SELECT coalesce(max(id), 0) INTO last_id FROM settlement_lines;

  INSERT INTO settlement_lines (
    fingerprint, file_id, psp_account, file_row, kind, is_reversal, psp_type, our_id, psp_reference, charge_reference,
    refund_reference, amount, currency, fee, net, net_currency, batch, occurred_at)
  SELECT md5(coalesce(line_key, fields || ':' || row_number() OVER (PARTITION BY fields ORDER BY file_row)))::uuid,
         p_file_id, file.psp_account, file_row, kind, is_reversal, psp_type, our_id, psp_reference, charge_reference,
         refund_reference, amount, currency, fee, net, net_currency, batch, occurred_at
    FROM staged_lines,
         md5(CASE WHEN line_key IS NULL THEN
               (lower(psp_type), psp_reference, refund_reference, amount, currency, net, net_currency, batch,
                extract(epoch FROM occurred_at)::bigint)::text END) AS fields
   ORDER BY file_row
  ON CONFLICT DO NOTHING;
  GET DIAGNOSTICS new_count = ROW_COUNT;

  PERFORM post_transfer('fees:' || origin, 'fees:' || file.psp_account, 'psp:' || file.psp_account, fees, net_currency),
          post_transfer('payout:' || origin, 'bank', 'psp:' || file.psp_account, paid_out, net_currency)
     FROM (SELECT concat_ws(':', p_file_id, batch, net_currency) AS origin, net_currency, sum(fee)::bigint AS fees,
                  -sum(net + fee) FILTER (WHERE kind = 'PAYOUT')::bigint AS paid_out
             FROM settlement_lines WHERE id > last_id GROUP BY batch, net_currency) totals;

  UPDATE settlement_files
     SET status = 'LOADED', format = p_format, row_count = (SELECT count(*) FROM staged_lines),
         new_row_count = new_count, last_line_id = (SELECT coalesce(max(id), 0) FROM settlement_lines),
         covers = staged_coverage((SELECT time_zone FROM psp_accounts WHERE name = file.psp_account), received_at)
   WHERE id = p_file_id;
END $$;
