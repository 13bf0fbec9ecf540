-- Which record of ours each settlement line speaks of, and whether the two agree.

-- occurred_at is when the money moved, and null while it has not.
CREATE OR REPLACE VIEW our_records AS
  SELECT id, 'CHARGE' AS kind, psp_account, id AS payment_id, NULL::uuid AS refund_id, order_id,
         psp_reference, charge_reference, NULL::text AS refund_reference, amount, currency, status,
         status <> 'FAILED' AND captured_at IS NOT NULL AS succeeded, captured_at AS occurred_at
    FROM payments
  UNION ALL
  SELECT r.id, 'REFUND', p.psp_account, p.id, r.id, p.order_id,
         p.psp_reference, p.charge_reference, r.psp_reference, r.amount, p.currency, r.status,
         r.status = 'SUCCEEDED', r.succeeded_at
    FROM refunds r JOIN payments p ON p.id = r.payment_id
  UNION ALL
  SELECT id, kind, psp_account, NULL, NULL, order_id,
         psp_reference, NULL, refund_reference, amount, currency, status,
         status IN ('CAPTURED', 'SUCCEEDED'), occurred_at
    FROM exported_records;

CREATE OR REPLACE VIEW unsettled_records AS
  SELECT * FROM our_records r WHERE succeeded AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = r.id);

GRANT SELECT ON our_records, unsettled_records TO cuadre_app;

-- Stands in for a record's id where we have none. Lines with the same references share it.
CREATE OR REPLACE FUNCTION stranger_id(
  p_account text, p_kind text, p_psp_reference text, p_refund_reference text, p_line_id bigint DEFAULT NULL
) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT md5((p_account, p_kind, p_psp_reference, p_refund_reference,
              CASE WHEN p_psp_reference IS NULL THEN p_line_id END)::text)::uuid
$$;

-- References with different prefixes can be two names of one payment. With the same prefix, or none, they cannot.
CREATE OR REPLACE FUNCTION are_other_payments(p_left text, p_right text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(p_left <> p_right, false)
     AND substring(p_left FROM '^[a-z]+_') IS NOT DISTINCT FROM substring(p_right FROM '^[a-z]+_')
$$;

-- The records that a line may mean, by the strongest rule that finds any.
CREATE OR REPLACE FUNCTION candidates_for(l settlement_lines)
RETURNS TABLE (record_id uuid, rule match_rule, misfit int) LANGUAGE sql STABLE AS $$
  SELECT id, rule, 2 * (NOT succeeded)::int + ((amount, currency) <> (l.amount, l.currency))::int
    FROM (
      SELECT r.*, 'our_id'::match_rule AS rule FROM our_records r WHERE r.id = l.our_id
      UNION ALL
      SELECT r.*, 'refund_reference' FROM our_records r
       WHERE l.kind = 'REFUND' AND r.refund_reference = coalesce(l.refund_reference, l.psp_reference)
         AND NOT are_other_payments(r.psp_reference, nullif(l.psp_reference, r.refund_reference))
      UNION ALL
      SELECT r.*, CASE WHEN l.kind = 'CHARGE' THEN 'psp_reference' ELSE 'amount' END::match_rule FROM our_records r
       WHERE (r.psp_reference = ANY (ARRAY[l.psp_reference, l.charge_reference])
              OR r.charge_reference = coalesce(l.charge_reference, l.psp_reference))
         -- The amount must do where the report, or the user's export, does not name the refund.
         AND (l.kind = 'CHARGE' OR (r.amount = l.amount
              AND (l.refund_reference IS NULL OR (r.refund_reference IS NULL AND r.payment_id IS NULL))))
    ) found
   WHERE kind = l.kind AND psp_account = l.psp_account
   ORDER BY rule FETCH FIRST 1 ROW WITH TIES
$$;

CREATE OR REPLACE FUNCTION waiting_lines(p_line_ids bigint[]) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  SELECT * FROM settlement_lines l
   WHERE id = ANY (p_line_ids) AND (SELECT line_id FROM line_matches WHERE line_id = l.id) IS NULL
$$;

CREATE OR REPLACE FUNCTION match_lines(p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM line_matches WHERE line_id = ANY (p_line_ids);

  -- One to one first. Where several lines want the same record, the losers choose again.
  LOOP
    INSERT INTO line_matches (line_id, subject_id, matched_by)
    SELECT DISTINCT ON (choice.record_id) l.id, choice.record_id, choice.rule
      FROM waiting_lines(p_line_ids) l, LATERAL (
        SELECT * FROM candidates_for(l) c
         WHERE (SELECT line_id FROM line_matches WHERE subject_id = c.record_id LIMIT 1) IS NULL
         ORDER BY misfit, record_id LIMIT 1
      ) choice
     WHERE l.kind IN ('CHARGE', 'REFUND') AND NOT l.is_reversal
     ORDER BY choice.record_id, choice.rule, choice.misfit, l.id;
    EXIT WHEN NOT FOUND;
  END LOOP;

  -- What is left reverses or repeats a line, or is not ours. An equal amount alone does not make a repeat.
  INSERT INTO line_matches (line_id, subject_id, matched_by)
  SELECT l.id,
         coalesce(choice.record_id, stranger_id(l.psp_account, l.kind, l.psp_reference, l.refund_reference, l.id)),
         choice.rule
    FROM waiting_lines(p_line_ids) l LEFT JOIN LATERAL (
      SELECT * FROM candidates_for(l) c, LATERAL (
        SELECT EXISTS (SELECT FROM line_matches m JOIN settlement_lines twin ON twin.id = m.line_id
                        WHERE m.subject_id = c.record_id AND twin.refund_reference = l.refund_reference) AS has_twin
      ) siblings
       WHERE c.rule <> 'amount' OR l.is_reversal OR has_twin
       ORDER BY has_twin DESC, misfit, record_id LIMIT 1
    ) choice ON true;
END $$;

-- A reversal and a line of the same amount cancel out. Of the lines that still stand, one is compared with the
-- record, and each further one is a difference of its own.
CREATE OR REPLACE FUNCTION judge_subjects(p_subject_ids uuid[]) RETURNS finding[] LANGUAGE sql STABLE AS $$
  WITH lines AS (
    SELECT l.*, m.subject_id, bool_or(l.is_reversal) OVER (PARTITION BY m.subject_id, l.charge_reference) AS is_undone
      FROM line_matches m, LATERAL (SELECT * FROM settlement_lines WHERE id = m.line_id LIMIT 1) l
     WHERE m.subject_id = ANY (p_subject_ids)
  ), netted AS (
    -- Files load in any order. A reversal cancels the charge that it names, or else the earliest.
    SELECT *, row_number() OVER (PARTITION BY subject_id, amount, currency, is_reversal
                                 ORDER BY is_undone DESC, occurred_at, id)
              > count(*) OVER (PARTITION BY subject_id, amount, currency)
              - count(*) OVER (PARTITION BY subject_id, amount, currency, is_reversal) AS stands
      FROM lines
  ), sides AS (
    SELECT l, r, l.stands AND NOT l.is_reversal AS moved,
           row_number() OVER (PARTITION BY l.subject_id ORDER BY l.stands DESC, l.is_reversal,
                              (l.amount, l.currency) <> (r.amount, r.currency),
                              l.psp_reference IS DISTINCT FROM r.psp_reference, l.id) AS place,
           stray_subject(l.subject_id, l.psp_reference, l.refund_reference,
             row_number() OVER (PARTITION BY l.subject_id, l.psp_reference, l.refund_reference ORDER BY l.id)) AS stray
      FROM netted l LEFT JOIN LATERAL (SELECT * FROM our_records WHERE id = l.subject_id LIMIT 1) r ON true
  ), verdicts AS (
    SELECT *, (r).id IS NOT NULL AND place = 1 AS is_pair, CASE
      WHEN (l).kind = 'UNRECOGNISED'    THEN 'UNRECOGNISED_LINE'
      WHEN (r).id IS NULL               THEN CASE WHEN (l).stands THEN 'MISSING_INTERNAL' END
      WHEN place > 1                    THEN CASE WHEN moved THEN 'DUPLICATE_AT_PSP'
                                                  WHEN (l).stands THEN 'AMOUNT_MISMATCH' END
      WHEN moved <> (r).succeeded       THEN 'STATUS_MISMATCH'
      WHEN NOT moved                    THEN NULL
      WHEN (l).currency <> (r).currency THEN 'CURRENCY_MISMATCH'
      WHEN (l).amount <> (r).amount     THEN 'AMOUNT_MISMATCH'
    END AS reason FROM sides
  )
  SELECT coalesce(array_agg((
           (l).psp_account, CASE WHEN is_pair THEN (r).id::text ELSE stray END, reason,
           nullif((l).kind, 'UNRECOGNISED'), (r).payment_id, (r).refund_id, (l).id, (r).order_id,
           coalesce(CASE WHEN is_pair THEN (r).psp_reference END, (l).psp_reference),
           coalesce((l).refund_reference, (r).refund_reference),
           (r).amount, (l).amount, coalesce((r).currency, (l).currency), (l).currency,
           format('Row %s of %s is "%s"%s.', (l).file_row,
                  (SELECT object_key FROM settlement_files WHERE id = (l).file_id), (l).psp_type,
                  CASE WHEN reason = 'STATUS_MISMATCH'
                       THEN concat(CASE WHEN NOT (l).stands THEN ', later reversed' END, '; ours is ', (r).status) END)
         )::finding), '{}')
    FROM verdicts WHERE reason IS NOT NULL
$$;
