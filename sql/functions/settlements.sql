-- Where a file's rows wait until all of them have been read. It ends with the transaction.
CREATE OR REPLACE FUNCTION create_staging_table() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  CREATE TEMPORARY TABLE staged_lines (
    file_row int, line_key text, kind text, is_reversal boolean, psp_type text, our_id uuid, psp_reference text,
    charge_reference text, refund_reference text, amount bigint, currency text, fee bigint, net bigint,
    net_currency text, batch text, occurred_at timestamptz, slack_ms int
  ) ON COMMIT DROP;
END $$;

CREATE OR REPLACE FUNCTION keyed_likeness(p_account text, p_line_key text) RETURNS uuid LANGUAGE sql IMMUTABLE AS $$
  SELECT md5(p_account || ':' || p_line_key)::uuid
$$;

-- A line with an id at the PSP is kept once. Any other is new if the file has more rows like it than are kept already.
-- A row that lacks the batch or the seconds, as after a spreadsheet has saved it, is like one that has them.
CREATE OR REPLACE FUNCTION keep_new_lines(f settlement_files) RETURNS int LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET work_mem = '64MB' AS $$
DECLARE
  kept int;
BEGIN
  WITH numbered AS (
    SELECT staged.*, twins.*, row_number() OVER (PARTITION BY likeness, twin_of ORDER BY file_row) AS occurrence
      FROM staged_lines staged, LATERAL (
        SELECT coalesce(keyed_likeness(f.psp_account, line_key), md5((
                 f.psp_account, lower(psp_type), psp_reference, refund_reference, amount, currency, net, net_currency,
                 extract(epoch FROM occurred_at)::bigint / 60)::text)::uuid) AS likeness,
               CASE WHEN line_key IS NULL THEN concat(batch, ':', extract(epoch FROM occurred_at)) END AS twin_of
      ) twins
  ), counted AS (
    SELECT *, max(CASE WHEN occurrence = 1 THEN (
             SELECT count(*) FROM settlement_lines old
              WHERE old.likeness = n.likeness
                AND (n.line_key IS NOT NULL OR (coalesce(old.batch = n.batch, true)
                     AND (old.occurred_at = n.occurred_at OR old.slack_ms + n.slack_ms > 0)))
           ) END) OVER (PARTITION BY likeness, twin_of) AS known
      FROM numbered n
  )
  INSERT INTO settlement_lines (
    likeness, file_id, psp_account, file_row, kind, is_reversal, psp_type, our_id, psp_reference, charge_reference,
    refund_reference, amount, currency, fee, net, net_currency, batch, occurred_at, slack_ms)
  SELECT likeness, f.id, f.psp_account, file_row, kind, is_reversal, psp_type, our_id, psp_reference, charge_reference,
         refund_reference, amount, currency, fee, net, net_currency, batch, occurred_at, slack_ms
    FROM counted WHERE occurrence > known AND (line_key IS NULL OR occurrence = 1)
   ORDER BY file_row;

  GET DIAGNOSTICS kept = ROW_COUNT;
  RETURN kept;
END $$;

-- A report that is fetched again with more columns says more about the lines that we have.
CREATE OR REPLACE FUNCTION complete_known_lines(p_account text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE settlement_lines old
     SET our_id = coalesce(old.our_id, staged.our_id),
         psp_reference = coalesce(nullif(old.psp_reference, old.charge_reference), staged.psp_reference, old.psp_reference),
         charge_reference = coalesce(old.charge_reference, staged.charge_reference),
         refund_reference = coalesce(old.refund_reference, staged.refund_reference),
         amount = CASE WHEN old.currency = old.net_currency AND staged.currency <> old.currency
                       THEN staged.amount ELSE old.amount END,
         currency = CASE WHEN old.currency = old.net_currency THEN staged.currency ELSE old.currency END
    FROM staged_lines staged
   WHERE old.likeness = keyed_likeness(p_account, staged.line_key)
     AND (old.our_id, old.psp_reference, old.charge_reference, old.refund_reference, old.currency) IS DISTINCT FROM
         (staged.our_id, staged.psp_reference, staged.charge_reference, staged.refund_reference, staged.currency);
END $$;

-- The first staged row whose id at the PSP also stands, here or in an earlier file, for other money.
CREATE OR REPLACE FUNCTION first_contradicting_row(p_account text) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT min(staged.file_row) FROM staged_lines staged
      JOIN settlement_lines old ON old.likeness = keyed_likeness(p_account, staged.line_key)
     WHERE (old.kind, old.net, old.net_currency) <> (staged.kind, staged.net, staged.net_currency)
        OR (old.currency = staged.currency AND old.amount <> staged.amount));
END $$;

-- A file covers the days of its charges and refunds, but no time after its arrival. The earliest twentieth do not
-- count: a few stragglers do not mean that their own day's file has come. Nor do other rows, unless there are no such.
CREATE OR REPLACE FUNCTION staged_coverage(p_zone text, p_received_at timestamptz) RETURNS tstzrange LANGUAGE plpgsql AS $$
DECLARE
  first_at timestamptz;
  last_at  timestamptz;
BEGIN
  SELECT coalesce(percentile_disc(0.05) WITHIN GROUP (ORDER BY occurred_at) FILTER (WHERE kind = 'CHARGE'),
                  min(occurred_at)),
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
  -- One load at a time: each sees the lines of all before it, and line ids commit in order for a run's cursor.
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.load'));
  SELECT * INTO file FROM settlement_files WHERE id = p_file_id AND status = 'LOADING' FOR UPDATE;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  SELECT coalesce(max(id), 0) INTO last_id FROM settlement_lines;
  PERFORM complete_known_lines(file.psp_account);
  new_count := keep_new_lines(file);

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
