-- A file is added up while it is read, when the database would otherwise wait for the reader.

-- Takes the rows that have come since the last tally, whichever release stored them.
CREATE FUNCTION tally_rows(p_file_id uuid) RETURNS void LANGUAGE plpgsql
SET enable_seqscan = off SET jit = off SET search_path FROM CURRENT AS $$
DECLARE
  file     settlement_files := (SELECT f FROM settlement_files f WHERE id = p_file_id);
  after_id bigint           := (SELECT max(last_line_id) FROM row_tallies WHERE file_id = p_file_id);
BEGIN
  INSERT INTO row_tallies
  SELECT file.id, max(id), quarter_hour, batch, kind, currency, net_currency, count(*), sum(signed_amount(l)), sum(gross),
         sum(fee), sum(net), sum(amount), sum(greatest(abs(gross), abs(fee), abs(net))), sum(uuid_hash_extended(likeness, 0)),
         bool_or(closes_batch), bool_or(is_paid_out), max(payout_date), max(occurred_at) FILTER (WHERE kind = 'CHARGE' AND NOT is_reversal)
    FROM lines_of(file, after_id) l, LATERAL (SELECT date_bin('15 minutes', line_time(l), 'epoch') AS quarter_hour) binned
   GROUP BY quarter_hour, batch, kind, currency, net_currency;
END $$;

-- The reader holds the same limit, but begins again at zero when it resumes.
CREATE FUNCTION refuse_if_sums_are_too_large(f settlement_files, p_most bigint) RETURNS void LANGUAGE sql AS $$
  SELECT refuse(format('Its amounts in %s add up to more than the limit of %s digits. Check that no column of amounts holds references.',
                       code, length(p_most::text)))
    FROM row_tallies, LATERAL (VALUES (net_currency, unsigned_net), (nullif(currency, net_currency), unsigned_amount)) sides (code, total)
   WHERE file_id = f.id AND code IS NOT NULL GROUP BY code HAVING sum(total) > p_most
$$;

CREATE FUNCTION describe_batches(f settlement_files, p_most int) RETURNS void LANGUAGE sql AS $$
  INSERT INTO batch_versions (file_id, psp_account, batch, currency, row_count, fingerprint, closes, is_paid_out, adds_up,
                              payout_date, last_charge_at)
  SELECT f.id, f.psp_account, batch, net_currency, sum(lines), sum(fingerprint), bool_or(closes_batch), bool_or(is_paid_out),
         sum(net) = 0, max(payout_date), max(last_charge_at)
    FROM row_tallies WHERE file_id = f.id AND batch IS NOT NULL GROUP BY batch, net_currency LIMIT p_most + 1;
  SELECT refuse(format('The file has more than %s batches.', p_most)) FROM batch_versions WHERE file_id = f.id HAVING count(*) > p_most;
$$;

CREATE FUNCTION tallies_to_pending_sums(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH tallies AS (DELETE FROM row_tallies WHERE file_id = f.id RETURNING *)
  INSERT INTO pending_sums
  SELECT f.id, false, (f.psp_account, batch, kind, currency, net_currency, sum(lines), sum(signed_amount), sum(gross), sum(fee))::line_sum, moved_on
    FROM tallies, day_of(quarter_hour) AS moved_on GROUP BY moved_on, batch, kind, currency, net_currency
$$;
