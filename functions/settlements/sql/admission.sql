-- Whether a file that has been read may come into force. Each check raises an error with the cause and the way out.

-- The plain layout names no PSP, so it loads into any account.
CREATE FUNCTION refuse_if_another_accounts(f settlement_files, p_identities jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_format text := p_identities->f.psp_account->>'format';
  owners     text[];
  twin       settlement_files;
BEGIN
  IF f.format = 'plain' THEN
    RETURN;
  END IF;

  -- The accounts whose payments a sample of its lines names, and those whose name at the PSP it states.
  owners := ARRAY(
    SELECT p.psp_account FROM unnest(ARRAY(SELECT generate_series(1, f.last_row, f.last_row / 1000 + 1))) AS file_row,
           LATERAL (SELECT * FROM settlement_lines WHERE id = f.line_base + file_row.file_row LIMIT 1) l,
           LATERAL (SELECT psp_account FROM payments WHERE id = l.our_id OR psp_reference = l.psp_reference LIMIT 1) p
    UNION
    SELECT key FROM jsonb_each(p_identities), batch_versions, format(' (%s)', value->>'merchantAccount') AS suffix
     WHERE file_id = f.id AND right(batch, length(suffix)) = suffix);

  IF f.format NOT IN (own_format, 'custom') THEN  -- A custom one is read by the layout of this very account.
    RAISE 'It is a report of %, but the account % is at %. %', initcap(f.format), f.psp_account, initcap(own_format),
      coalesce('It seems to belong to the account ' || (
        SELECT string_agg(key, ' or ' ORDER BY key) FROM jsonb_each(p_identities)
         WHERE value->>'format' = f.format AND (key = ANY (owners) OR owners = '{}')) || '; upload it there.',
        'Upload it to an account of that PSP, or to one with no credentials.');
  ELSIF f.psp_account <> ALL (owners) AND owners <> '{}' THEN
    RAISE 'It seems to belong to the account %, and names nothing of the account %. Upload it there.',
      array_to_string(owners, ' or '), f.psp_account;
  END IF;

  SELECT * INTO twin FROM settlement_files other
   WHERE psp_account <> f.psp_account AND row_count > 0 AND is_in_force(other) AND (sha256 = f.sha256 OR id IN (
     SELECT theirs.file_id FROM batch_versions own JOIN batch_versions theirs USING (batch, currency, row_count, last_charge_at)
      WHERE own.file_id = f.id));
  IF FOUND THEN
    RAISE 'The same file is in force in the account %. If it does not belong there, withdraw the file % first.',
      twin.psp_account, twin.id;
  END IF;
END $$;

CREATE FUNCTION refuse_if_batch_is_ambiguous(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT refuse(format('Batch %s is on record as %s, and may be another. Give every report the Merchant Account column, or none.',
                       v.batch, old.batch))
    FROM batch_versions v JOIN versions_in_force old
      ON old.psp_account = v.psp_account AND split_part(old.batch, ' (', 1) = split_part(v.batch, ' (', 1)
   WHERE v.file_id = f.id AND old.file_id <> f.id AND (old.batch LIKE '% (%') <> (v.batch LIKE '% (%')
$$;

CREATE FUNCTION refuse_if_id_has_two_amounts(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT refuse(format('Row %s: its transaction id stands above too, with another type or amount.', min(differing.file_row)))
    FROM undecided_rows u, LATERAL (
      SELECT max(file_row) AS file_row FROM settlement_lines WHERE likeness = u.likeness AND file_id = f.id AND has_psp_id
      HAVING min(net) <> max(net) OR min(amount) <> max(amount) OR min(kind || currency) <> max(kind || currency)) differing
   WHERE u.psp_account = f.psp_account HAVING count(*) > 0
$$;

-- A row that may be a copy of an archived line cannot be held against it, and its fee could count twice. One of another batch is
-- no copy, and becomes a break.
CREATE FUNCTION refuse_if_lines_are_archived(f settlement_files) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  spans tstzmultirange := (SELECT range_agg(tstzrange(lower(span) - interval '1 day', upper(span) + interval '1 day'))
                             FROM archived_sums WHERE (total).psp_account = f.psp_account);
BEGIN
  IF spans IS NULL THEN
    RETURN;
  END IF;
  PERFORM refuse(format('It has a batch of %s, whose lines are in the books already, and have been archived.', object_key))
     FROM archived_file_behind(f) WHERE id IS NOT NULL;
  PERFORM refuse(format('Row %s repeats a line of %s, whose lines have been archived. If this is not a copy of that report, the PSP may have settled it twice: ask there.',
                        (l).file_row, older.object_key))
     FROM (SELECT l FROM lines_of(f) l WHERE spans @> occurred_at AND NOT is_reversal OFFSET 0) old,
          records_named_by(l), LATERAL (SELECT m FROM line_matches m WHERE subject_id = record_id OFFSET 0) known,
          LATERAL (SELECT * FROM settlement_files WHERE id = (archived_line(m)).file_id) older
    WHERE NOT EXISTS (SELECT FROM settlement_lines WHERE id = (m).line_id)
      AND ((l).batch IS NULL OR EXISTS (SELECT FROM archived_sums WHERE file_id = older.id AND (total).batch IS NULL));
END $$;

-- The file is held against the others as if it were in force, and the one that it replaces were not. A refusal undoes
-- all of that, so the replaced file stays.
CREATE FUNCTION admit_or_reject(f settlement_files, p_rules jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM tally_rows(f.id);
  PERFORM refuse_if_sums_are_too_large(f, (p_rules->>'largestSum')::bigint);
  PERFORM describe_batches(f, (p_rules->>'mostBatches')::int);
  PERFORM refuse_if_lines_are_archived(f);
  PERFORM withdraw_replaced_file(f);
  PERFORM refuse_if_another_accounts(f, p_rules->'identities');
  PERFORM refuse_if_batch_is_ambiguous(f);
  PERFORM begin_entering(f);
  PERFORM refuse_if_id_has_two_amounts(f);
  PERFORM refuse_if_batch_is_closed(f);
  PERFORM refuse_if_payout_has_other_lines(f);
  PERFORM refuse_if_copy_adds_to_payout(f);
  PERFORM sample_rows(f);
  PERFORM refuse_if_row_was_corrected(f);
  PERFORM refuse_if_payout_is_known(f);
  PERFORM refuse_if_read_differently(f);
EXCEPTION
  WHEN raise_exception THEN PERFORM reject_file(f.id, SQLERRM);
END $$;
