-- What stands in for the lines that have left for the archive.

CREATE FUNCTION archived_rows_of(f settlement_files) RETURNS bigint LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum((total).lines), 0)::bigint FROM archived_sums WHERE file_id = f.id
$$;

-- A line is archived only if it agrees with its record, so a later line is still held against it.
CREATE FUNCTION archived_line(m line_matches) RETURNS settlement_lines LANGUAGE sql STABLE AS $$
  SELECT jsonb_populate_record(NULL::settlement_lines, to_jsonb(r) || jsonb_build_object(
           'id', m.line_id, 'file_id', f.id, 'file_row', m.line_id - line_base, 'psp_type', 'archived', 'is_reversal', false,
           'is_amount_inferred', false, 'occurred_at', least(moved_at, received_at), 'slack_ms', 0))
    FROM our_records r, settlement_files f
   WHERE r.id = m.subject_id AND archived_up_to_row IS NOT NULL AND m.line_id > line_base AND m.line_id <= line_base + last_row
$$;

-- The file that has archived lines, if that is this one, or one with which it shares a batch.
CREATE FUNCTION archived_file_behind(f settlement_files) RETURNS settlement_files LANGUAGE sql STABLE AS $$
  SELECT * FROM settlement_files WHERE id = (
    SELECT file_id FROM archived_sums WHERE file_id = f.id
    UNION ALL
    SELECT a.file_id FROM batch_versions own JOIN batch_versions old USING (psp_account, batch, currency) JOIN archived_sums a ON a.file_id = old.file_id
     WHERE own.file_id = f.id AND ((total).batch, (total).net_currency) = (own.batch, own.currency) LIMIT 1)
$$;
