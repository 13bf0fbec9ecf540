-- A file that contradicts one in force is refused, since Cuadre would have to guess which is right, or count money twice.

CREATE FUNCTION refuse_contradiction(p_line_id bigint, p_other_file_id uuid, p_what text) RETURNS void LANGUAGE sql AS $$
  SELECT refuse(format('Row %s contradicts %s, which is in force: %s. If that file is the wrong one, %s %s',
           (SELECT file_row FROM settlement_lines WHERE id = p_line_id), object_key, p_what,
           CASE WHEN EXISTS (SELECT FROM settlement_files WHERE psp_account = other.psp_account AND stage = 'LEAVING')
                THEN 'withdraw it first: cuadre withdraw' ELSE 'replace it: cuadre upload FILE --replaces' END, id))
    FROM settlement_files other WHERE id = p_other_file_id
$$;

-- Once a batch has come whole, only another whole version can restate it, and none can add a transaction to it.
CREATE FUNCTION refuse_if_batch_is_closed(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH closed AS MATERIALIZED (
    SELECT batch, currency, is_whole(v) AS restates, whole.file_id
      FROM batch_versions v, LATERAL (
        SELECT file_id, fingerprint FROM versions_in_force old
         WHERE (old.psp_account, old.batch, old.currency) = (v.psp_account, v.batch, v.currency)
           AND old.is_whole AND old.file_id <> f.id
         ORDER BY received_at DESC, line_base DESC LIMIT 1) whole
     WHERE v.file_id = f.id AND v.fingerprint <> whole.fingerprint
  ), compared AS (
    SELECT l, c.file_id AS closed_by, source.id = f.id AS is_new,
           CASE WHEN NOT restates THEN (l).likeness::text
                ELSE ((l).kind, (l).is_reversal, (l).psp_reference, (l).own_reference)::text END AS identity
      FROM settlement_files source, rows_of(source) l JOIN closed c ON (c.batch, c.currency) = ((l).batch, (l).net_currency)
     WHERE source.id IN (SELECT f.id FROM closed UNION SELECT old.file_id FROM closed JOIN versions_in_force old USING (batch, currency)
                          WHERE old.psp_account = f.psp_account)
       AND (source.id = f.id OR ((l).file_id, c.batch, c.currency) NOT IN (SELECT file_id, batch, currency FROM restated_versions
                                                                             WHERE restated_by <> f.id))
  )
  SELECT refuse_contradiction(line_id, closed_by, format('it has the whole of batch %s, without such a row', batch)) FROM (
    SELECT (l).batch, closed_by, max((l).id) FILTER (WHERE is_new) AS line_id FROM compared
     GROUP BY (l).batch, (l).net_currency, closed_by, identity
    HAVING count(*) FILTER (WHERE is_new) > count(*) FILTER (WHERE NOT is_new) ORDER BY 3 LIMIT 1) added
$$;

-- A payout that no row states is the sum of its lines, so an invented line would raise it and leave no remainder. A report
-- that Cuadre fetched has all of a payout's lines. Any other may be cut by time, and has all between its first and its last.
CREATE FUNCTION refuse_if_payout_has_other_lines(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH rivals AS MATERIALIZED (
    SELECT unnest(ARRAY[own.file_id, old.file_id]) AS file_id, batch, currency
      FROM batch_versions own JOIN versions_in_force old USING (psp_account, batch, currency)
     WHERE own.file_id = f.id AND own.is_paid_out AND old.is_paid_out AND own.fingerprint <> old.fingerprint
  ), lines AS MATERIALIZED (
    SELECT l.* FROM settlement_files other, rows_of(other) l
     WHERE other.id IN (SELECT file_id FROM rivals) AND (keeps_repeats OR new_rows = row_count)
       AND is_paid_out AND (batch, net_currency) IN (SELECT batch, currency FROM rivals)
  ), spans AS MATERIALIZED (
    SELECT file_id, batch, net_currency, min(id) AS first_id, min(occurred_at + slack_ms * interval '1 ms') AS first_at,
           max(occurred_at) AS last_at, (SELECT was_fetched(other) FROM settlement_files other WHERE id = file_id) AS is_whole
      FROM lines GROUP BY 1, 2, 3
  )
  SELECT CASE WHEN f.id = span.file_id
              THEN refuse_contradiction(first_id, l.file_id, format('its payout %s has a line, in row %s, that this file lacks (export a payout whole, or cut only by time)', batch, file_row))
              ELSE refuse_contradiction(l.id, span.file_id, format('it has the payout %s without such a line (export a payout whole, or cut only by time)', batch)) END
    FROM (SELECT *, array_agg(file_id) OVER (PARTITION BY batch, likeness) AS holders FROM lines) l JOIN spans span USING (batch, net_currency)
   WHERE f.id IN (l.file_id, span.file_id) AND span.file_id <> ALL (holders)
     AND (is_whole OR (occurred_at > first_at AND occurred_at + slack_ms * interval '1 ms' < last_at))
   LIMIT 1
$$;

-- A longer export brings charges or refunds, which are held against our records. Nothing could check other added lines.
CREATE FUNCTION refuse_if_copy_adds_to_payout(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT refuse_contradiction(CASE WHEN is_own THEN line_id ELSE f.line_base + f.last_row END, other.id, format(
           'the two are the same, but for a fee or adjustment that only %s adds to the payout %s', CASE WHEN is_own THEN 'this one' ELSE 'that one' END, batch))
    FROM settlement_files other, LATERAL (
      SELECT min(line_id) AS line_id, min(batch) AS batch, bool_and(is_own) AS is_own FROM (
        SELECT min(id) AS line_id, min(batch) AS batch, min(kind) AS kind, bool_or(file_id = f.id) AS is_own
          FROM (SELECT * FROM rows_of(f) UNION ALL SELECT * FROM rows_of(other)) l WHERE kind <> 'PAYOUT'
         GROUP BY likeness HAVING count(DISTINCT file_id) = 1) unshared
      HAVING count(DISTINCT is_own) = 1 AND NOT bool_or(kind IN ('CHARGE', 'REFUND', 'CHARGEBACK'))) added
   WHERE (other.keeps_repeats OR other.new_rows = other.row_count) AND other.id IN (
     SELECT old.file_id FROM batch_versions own JOIN versions_in_force old USING (psp_account, batch, currency)
      WHERE own.file_id = f.id AND own.is_paid_out AND old.is_paid_out AND own.fingerprint <> old.fingerprint)
   LIMIT 1
$$;

-- Hashes of what each row is, and of each time with its amounts. A correction seldom changes both, so a corrected copy has
-- many of the same lowest hashes. Files that an older release loaded get theirs a few at a time.
CREATE FUNCTION sample_rows(f settlement_files) RETURNS void LANGUAGE sql AS $$
  UPDATE settlement_files other SET row_sample = ARRAY(
           SELECT DISTINCT * FROM (
             SELECT hashtextextended(concat(kind, is_reversal, psp_reference), CASE kind WHEN 'CHARGE' THEN 0 ELSE amount END) FROM lines_of(other)
             UNION ALL
             SELECT timestamp_hash_extended(occurred_at AT TIME ZONE 'UTC', sum(amount)::bigint) FROM lines_of(other) GROUP BY occurred_at
              ORDER BY 1 LIMIT 64) lowest)
   WHERE f.format = 'plain' AND id IN (
     SELECT id FROM settlement_files plain WHERE (psp_account, format) = (f.psp_account, f.format) AND row_sample IS NULL AND is_in_force(plain)
      ORDER BY id <> f.id, received_at DESC LIMIT 5)
$$;

-- The rows with no id that the file's own are compared with, and those too: all that lie in a minute which it shares with
-- another file, and the whole of the related files, which have a row or a quarter of their sample in common with it.
CREATE FUNCTION rows_around(f settlement_files) RETURNS TABLE (l settlement_lines, is_related boolean) LANGUAGE sql STABLE AS $$
  WITH related AS MATERIALIZED (
    SELECT DISTINCT unnest(file_ids) AS file_id FROM undecided_rows u, LATERAL (
      SELECT array_agg(DISTINCT file_id) AS file_ids FROM settlement_lines WHERE likeness = u.likeness AND NOT has_psp_id) copies
     WHERE u.psp_account = f.psp_account AND f.id = ANY (file_ids) AND cardinality(file_ids) > 1
    UNION
    SELECT unnest(ARRAY[own.id, other.id]) FROM settlement_files own JOIN settlement_files other USING (psp_account)
     WHERE own.id = f.id AND other.id <> f.id AND own.row_sample && other.row_sample AND is_in_force(other)
       AND cardinality(ARRAY(SELECT unnest(own.row_sample) INTERSECT SELECT unnest(other.row_sample)))
             > greatest(1, cardinality(own.row_sample) / 4, cardinality(other.row_sample) / 4)
  )
  SELECT l, false FROM minutes_of(f), LATERAL (
    SELECT FROM settlement_lines WHERE likeness BETWEEN first AND last AND psp_account = f.psp_account AND file_id <> f.id LIMIT 1
  ) shared, LATERAL (
    SELECT l FROM settlement_lines l WHERE likeness BETWEEN first AND last AND psp_account = f.psp_account AND NOT has_psp_id OFFSET 0
  ) nearby WHERE (l).file_id NOT IN (SELECT file_id FROM related)
  UNION ALL
  SELECT l, true FROM related JOIN settlement_files other ON other.id = file_id,
         LATERAL (SELECT l FROM lines_of(other) l WHERE NOT has_psp_id OFFSET 0) whole
$$;

-- A row with no id is known only by its fields, so a corrected one would count on top of the wrong one. Two rows that
-- only one file each has are taken for one if their references and their time agree. Between related files, a charge's
-- reference is enough, with its amount if the PSP can capture in parts. So are the time and the amount, but not in a PSP's
-- report, where many rows share them. A refund or a fee can recur, so its reference and amount count only where it lies within
-- the other file's time.
CREATE FUNCTION refuse_if_row_was_corrected(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH unshared AS (
    SELECT l, is_related, (l).occurred_at BETWEEN greatest(own_first, others_first) AND least(own_last, others_last) AS is_amid FROM (
      SELECT *, count(*) FILTER (WHERE (l).file_id = f.id) OVER alike IN (0, count(*) OVER alike) AS is_one_sided,
             min((l).occurred_at) FILTER (WHERE (l).file_id = f.id) OVER () AS own_first, max((l).occurred_at) FILTER (WHERE (l).file_id = f.id) OVER () AS own_last,
             min((l).occurred_at) FILTER (WHERE (l).file_id <> f.id) OVER () AS others_first, max((l).occurred_at) FILTER (WHERE (l).file_id <> f.id) OVER () AS others_last
        FROM rows_around(f) WINDOW alike AS (PARTITION BY (l).likeness)
    ) around
     WHERE is_one_sided AND (l).replaced_by IS NULL AND (l).file_id IN (SELECT id FROM settlement_files other WHERE is_in_force(other))
       -- A PSP's own report can restate a whole batch. A file that a person has written cannot.
       AND (f.format = 'plain' OR ((l).file_id, coalesce((l).batch, ''), (l).net_currency) NOT IN (
         SELECT file_id, batch, currency FROM restated_versions WHERE psp_account = f.psp_account))
  )
  SELECT refuse_contradiction(line_id, other_id, format('its row %s is the same transaction, with another %s', other_row, field)) FROM (
    SELECT field, min((l).id) FILTER (WHERE (l).file_id = f.id) AS line_id,
           (array_agg((l).file_id ORDER BY (l).id) FILTER (WHERE (l).file_id <> f.id))[1] AS other_id,
           (array_agg((l).file_row ORDER BY (l).id) FILTER (WHERE (l).file_id <> f.id))[1] AS other_row
      FROM unshared, LATERAL (VALUES
        ('amount, fee or currency', true, ((l).psp_reference, (l).own_reference, (l).occurred_at, CASE WHEN (l).psp_reference IS NULL THEN (l).currency END)::text),
        ('time', is_related AND (l).kind = 'CHARGE', ((l).psp_reference, CASE WHEN f.format <> 'plain' THEN ((l).amount, (l).currency) END)::text),
        ('time of day or date', is_related AND f.format = 'plain' AND (l).kind <> 'CHARGE', ((l).psp_reference, (l).own_reference, (l).amount, (l).currency)::text),
        ('type', is_related AND f.format = 'plain' AND (l).slack_ms = 0, ((l).psp_reference, (l).occurred_at, (l).amount)::text),
        ('reference', is_related AND f.format = 'plain' AND (l).slack_ms = 0, ((l).occurred_at, (l).amount, (l).currency)::text)
      ) sameness (field, applies, rest)
     WHERE applies GROUP BY field, rest, CASE WHEN field <> 'type' THEN lower((l).psp_type) END, (l).batch
    HAVING bool_or((l).file_id = f.id) AND bool_or((l).file_id <> f.id) AND (field <> 'time of day or date' OR bool_or(is_amid)) ORDER BY 2 LIMIT 1) corrected
$$;

-- A payout's reference names one payout, whatever else of its row was corrected or lost in a spreadsheet.
CREATE FUNCTION refuse_if_payout_is_known(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH paid AS MATERIALIZED (
    SELECT DISTINCT ON (file_id, likeness, batch, occurred_at) * FROM settlement_lines l
     WHERE kind = 'PAYOUT' AND psp_account = f.psp_account AND NOT is_reversal AND replaced_by IS NULL
       AND (SELECT is_in_force(other) FROM settlement_files other WHERE id = l.file_id)
  )
  SELECT refuse_contradiction(own.id, old.file_id, format('its row %s has the same payout, with another date, batch or amount', old.file_row))
    FROM paid own JOIN paid old USING (payout_reference, net_currency)
   WHERE own.file_id = f.id AND old.file_id <> f.id AND NOT (own.has_psp_id AND old.has_psp_id)
     AND (own.likeness <> old.likeness OR own.batch <> old.batch OR (own.occurred_at <> old.occurred_at AND own.slack_ms + old.slack_ms = 0))
     AND (old.file_id, coalesce(old.batch, ''), net_currency) NOT IN (SELECT file_id, batch, currency FROM restated_versions)
     AND (f.id, coalesce(own.batch, ''), net_currency) NOT IN (SELECT file_id, batch, currency FROM restated_versions) LIMIT 1
$$;

-- The same bytes give other rows after a change of the account's time zone or layout, and may after an upgrade.
CREATE FUNCTION refuse_if_read_differently(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT refuse_contradiction(f.line_base + f.last_row, twin.id, 'it is the same file, but was read differently') FROM settlement_files twin
   WHERE (sha256, psp_account) = (f.sha256, f.psp_account) AND id <> f.id AND is_in_force(twin) AND keeps_repeats
     AND (('custom' IN (format, f.format) AND layout - 'name' - 'payer' IS DISTINCT FROM f.layout - 'name' - 'payer')
          OR EXISTS (SELECT likeness FROM lines_of(f) EXCEPT SELECT likeness FROM rows_of(twin)))
$$;
