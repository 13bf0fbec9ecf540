-- Which rows count, as a function of the files in force. Reports overlap, so a row can have a copy in several.

-- The last whole version of a batch to arrive stands for all of it.
CREATE VIEW restated_versions AS
  SELECT file_id, psp_account, batch, currency, restated_by FROM (
    SELECT *, first_value(file_id) OVER latest AS restated_by,
           first_value(is_whole) OVER latest AND first_value(fingerprint) OVER latest <> fingerprint AS is_restated
      FROM versions_in_force
    WINDOW latest AS (PARTITION BY psp_account, batch, currency ORDER BY is_whole DESC, received_at DESC, line_base DESC)
  ) versions WHERE is_restated;

GRANT SELECT ON versions_in_force, restated_versions TO cuadre_app;

-- All of a file's rows, whether or not they count.
CREATE FUNCTION rows_of(f settlement_files) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  SELECT * FROM spare_rows WHERE id > f.line_base AND id <= f.line_base + f.last_row
  UNION ALL
  SELECT * FROM lines_of(f) l WHERE (SELECT id FROM spare_rows WHERE id = l.id) IS NULL
$$;

-- The likeness of a row with no id begins with its minute. These are the ranges in which the file has such rows.
CREATE FUNCTION minutes_of(f settlement_files) RETURNS TABLE (first uuid, last uuid) LANGUAGE sql STABLE AS $$
  SELECT rpad(encode(minute, 'hex'), 32, '0')::uuid, rpad(encode(minute, 'hex'), 32, 'f')::uuid
    FROM (SELECT DISTINCT substr(uuid_send(likeness), 1, 4) AS minute FROM lines_of(f) WHERE NOT has_psp_id) own
$$;

-- The rows that the file's coming or going can affect: those with a copy, and those of a batch with several versions.
CREATE FUNCTION note_undecided_rows(f settlement_files) RETURNS void LANGUAGE sql AS $$
  WITH restated AS MATERIALIZED (
    SELECT DISTINCT other.file_id, batch, currency FROM batch_versions own JOIN versions_in_force other USING (psp_account, batch, currency)
     WHERE own.file_id = f.id AND other.file_id <> f.id AND other.fingerprint <> own.fingerprint AND (is_whole(own) OR other.is_whole)
  )
  INSERT INTO undecided_rows
  SELECT f.psp_account, likeness FROM lines_of(f) l
   WHERE has_psp_id AND ((SELECT true FROM settlement_lines WHERE likeness = l.likeness OFFSET 1 LIMIT 1)
                         OR (SELECT true FROM spare_rows WHERE likeness = l.likeness LIMIT 1))
  UNION
  SELECT f.psp_account, likeness FROM minutes_of(f), LATERAL (
    SELECT likeness FROM (SELECT likeness, file_id FROM settlement_lines UNION ALL SELECT likeness, file_id FROM spare_rows) copies
     WHERE likeness BETWEEN first AND last GROUP BY likeness HAVING count(*) > 1 AND bool_or(file_id = f.id)) twice
  UNION
  SELECT f.psp_account, likeness FROM spare_rows WHERE id > f.line_base AND id <= f.line_base + f.last_row
  UNION
  SELECT f.psp_account, likeness FROM settlement_files other, rows_of(other)
   WHERE other.id IN (SELECT file_id FROM restated UNION SELECT f.id FROM restated) AND (batch, net_currency) IN (SELECT batch, currency FROM restated)
  ON CONFLICT DO NOTHING
$$;

CREATE FUNCTION copies_in_force(p_account text, p_likenesses uuid[]) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  SELECT (l).* FROM (
    SELECT ROW(s.*)::settlement_lines AS l FROM spare_rows s WHERE likeness = ANY (p_likenesses)
    UNION ALL
    SELECT as_read(l) FROM settlement_lines l
     WHERE likeness = ANY (p_likenesses) AND (SELECT id FROM spare_rows WHERE id = l.id) IS NULL
    OFFSET 0
  ) copies
   WHERE (l).file_id = ANY (ARRAY(SELECT id FROM settlement_files f WHERE psp_account = p_account AND is_in_force(f)))
     AND ((l).file_id, coalesce((l).batch, ''), (l).net_currency) NOT IN (
       SELECT file_id, batch, currency FROM restated_versions WHERE psp_account = p_account)
$$;

-- How much of what matching and the bridge need it says.
CREATE FUNCTION detail_of(l settlement_lines) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT num_nonnulls(l.batch, l.our_id, l.own_reference, l.charge_reference, nullif(l.psp_reference, l.charge_reference),
                      l.payout_date, l.payout_reference, nullif(l.currency, l.net_currency), nullif(l.kind, 'UNRECOGNISED'),
                      nullif(l.slack_ms = 0, false))
$$;

-- A transaction with an id at the PSP counts once, with the money of its last copy. Each copy that agrees with that
-- adds the columns that it has.
CREATE FUNCTION counting_with_id(p_copies settlement_lines[]) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  WITH copies AS (
    SELECT l, last_value(l) OVER (PARTITION BY likeness ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS last
      FROM unnest(p_copies) l WHERE has_psp_id
  ), merged AS (
    SELECT DISTINCT ON ((l).likeness) l, jsonb_strip_nulls(jsonb_build_object(
             'our_id', max((l).our_id::text) OVER alike, 'own_reference', max((l).own_reference) OVER alike,
             'psp_reference', max(nullif((l).psp_reference, (l).charge_reference)) OVER alike,
             'charge_reference', max((l).charge_reference) OVER alike,
             'batch', max((l).batch) OVER alike, 'is_paid_out', bool_or((l).is_paid_out) OVER alike,
             'payout_date', max((l).payout_date) OVER alike, 'payout_reference', max((l).payout_reference) OVER alike,
             'amount', max((l).amount) FILTER (WHERE (l).currency <> (l).net_currency) OVER alike,
             'currency', max((l).currency) FILTER (WHERE (l).currency <> (l).net_currency) OVER alike)) AS columns
      FROM copies
     WHERE ((l).kind, (l).is_reversal, (l).fee, (l).net, (l).net_currency)
           = ((last).kind, (last).is_reversal, (last).fee, (last).net, (last).net_currency)
       AND (((l).amount, (l).currency) = ((last).amount, (last).currency)
            OR ((l).currency <> (last).currency AND (l).net_currency IN ((l).currency, (last).currency)))
    WINDOW alike AS (PARTITION BY (l).likeness)
     ORDER BY (l).likeness, detail_of(l) DESC, (l).id
  )
  SELECT line.* FROM merged, jsonb_populate_record(l, columns) line
$$;

-- Identical rows with no id count as often as one file has them. A rough row, which lacks the batch or the seconds as
-- after a spreadsheet has saved it, counts only beyond the exact ones that it could be.
CREATE FUNCTION counting_without_id(p_copies settlement_lines[]) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  WITH copies AS (
    SELECT l, batch IS NOT NULL AND slack_ms = 0 AS is_exact, (likeness, batch, occurred_at)::text AS exactly,
           (likeness, CASE WHEN bool_and(batch IS NOT NULL) OVER alike THEN batch END,
            CASE WHEN bool_and(slack_ms = 0) OVER alike THEN occurred_at END)::text AS roughly
      FROM unnest(p_copies) l WHERE NOT has_psp_id WINDOW alike AS (PARTITION BY likeness)
  ), numbered AS (
    SELECT l, is_exact, roughly, CASE WHEN is_exact THEN exactly ELSE roughly END AS identity,
           CASE WHEN is_exact THEN row_number() OVER (PARTITION BY (l).file_id, exactly ORDER BY (l).id)
                ELSE row_number() OVER (PARTITION BY (l).file_id, roughly ORDER BY is_exact DESC, (l).id) END AS occurrence
      FROM copies
  ), best AS (
    SELECT DISTINCT ON (is_exact, identity, occurrence) * FROM numbered
     ORDER BY is_exact, identity, occurrence, detail_of(l) DESC, (l).id
  )
  SELECT (l).* FROM (SELECT *, count(*) FILTER (WHERE is_exact) OVER (PARTITION BY roughly) AS exact_rows FROM best) counted
   WHERE is_exact OR occurrence > exact_rows
$$;
