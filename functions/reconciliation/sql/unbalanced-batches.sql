-- A batch whose lines do not add up to its payout is a break.

-- A report of a day may hold part of a batch. So a remainder is a break only once the batch has been closed or paid
-- out, or has had no new line for the account's lag while another was closed.
CREATE FUNCTION is_unbalanced(b batches, p_as_of timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT b.name IS NOT NULL AND remainder_of(b) <> 0 AND (
    EXISTS (SELECT FROM versions_in_force v
             WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency) AND (closes OR is_paid_out))
    OR (b.changed_at < (SELECT settlement_cutoff(p_as_of, a) FROM psp_accounts a WHERE name = b.psp_account)
        AND EXISTS (SELECT FROM settlement_files f
                     WHERE psp_account = b.psp_account AND received_at > b.changed_at AND is_in_force(f)
                       AND (SELECT true FROM batch_versions WHERE file_id = f.id AND closes LIMIT 1))))
$$;

CREATE FUNCTION end_balanced_batches_breaks(p_account text, p_as_of timestamptz DEFAULT now()) RETURNS void LANGUAGE sql AS $$
  SELECT resolve_break(id::text, 'FILE_UNBALANCED') FROM batches b
   WHERE needs_review AND psp_account = p_account AND NOT is_unbalanced(b, greatest(p_as_of, now()))
$$;

CREATE FUNCTION examine_batches(p_run reconciliation_runs) RETURNS void LANGUAGE sql AS $$
  SELECT end_balanced_batches_breaks(name, p_run.as_of) FROM psp_accounts;
  SELECT record_findings(p_run.id, ARRAY(
    SELECT new_finding(psp_account, id::text, 'FILE_UNBALANCED', psp_amount => remainder_of(b), currency => currency,
                       psp_currency => currency, detail => format('The rows of batch %s do not add up to its payout.', name),
                       dates_from => start_of_day(coalesce(payout_date_of(b), (SELECT max(moved_on) FROM batch_days WHERE batch_id = b.id))),
                       in_batch => name, in_file => (
                         SELECT file_id FROM versions_in_force v WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency)
                          ORDER BY line_base DESC LIMIT 1))
      FROM batches b WHERE needs_review AND is_unbalanced(b, p_run.as_of)));
  UPDATE batches b SET needs_review = false WHERE needs_review AND (name IS NULL OR remainder_of(b) = 0);
$$;
