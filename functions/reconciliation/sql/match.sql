-- Which record of ours each settlement line speaks of.

-- Stands in for a record's id where we have none. Lines with the same references share it.
CREATE FUNCTION unmatched_id(
  p_account text, p_kind text, p_psp_reference text, p_own_reference text, p_line_id bigint DEFAULT NULL
) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT md5((p_account, p_kind, p_psp_reference, p_own_reference,
              CASE WHEN p_psp_reference IS NULL THEN p_line_id END)::text)::uuid
$$;

-- References with different prefixes can be two names of one payment. With the same prefix, or none, they cannot.
CREATE FUNCTION are_other_payments(p_left text, p_right text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT coalesce(p_left <> p_right, false)
     AND substring(p_left FROM '^[a-z]+_') IS NOT DISTINCT FROM substring(p_right FROM '^[a-z]+_')
$$;

-- In a report whose lines have no ids, a chargeback's reference is only a hint: it may be the capture's.
CREATE FUNCTION sure_reference(l settlement_lines) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN l.kind <> 'CHARGEBACK' OR l.has_psp_id THEN l.own_reference END
$$;

-- The records that a line names, by the strongest rule that finds any.
CREATE FUNCTION records_named_by(l settlement_lines)
RETURNS TABLE (record_id uuid, rule match_rule, misfit int, predates_us boolean) LANGUAGE sql STABLE AS $$
  SELECT id, rule, 2 * (NOT succeeded)::int + ((amount, currency) <> (l.amount, l.currency))::int, predates_us
    FROM (
      SELECT r.*, 'our_id'::match_rule AS rule FROM our_records r WHERE r.id = l.our_id
      UNION ALL
      SELECT r.*, 'own_reference' FROM our_records r
       WHERE l.kind <> 'CHARGE' AND r.own_reference = coalesce(l.own_reference, l.psp_reference)
         AND NOT are_other_payments(r.psp_reference, nullif(l.psp_reference, r.own_reference))
      UNION ALL
      SELECT r.*, 'psp_reference' FROM our_records r
       WHERE l.kind = 'CHARGE' AND r.kind = 'CHARGE' AND (r.psp_reference = ANY (ARRAY[l.psp_reference, l.charge_reference])
                                                          OR r.charge_reference = coalesce(l.charge_reference, l.psp_reference))
    ) found
   WHERE kind = l.kind AND psp_account = l.psp_account
   ORDER BY rule FETCH FIRST 1 ROW WITH TIES
$$;

-- The subjects of the lines that came before these payments did.
CREATE FUNCTION unmatched_about(p_payment_ids uuid[]) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(
    SELECT subject_id FROM payments p, LATERAL (
      SELECT subject_id FROM line_matches
       WHERE awaits IS NOT NULL AND awaits && ARRAY[p.psp_reference, p.charge_reference] OFFSET 0) unmatched
     WHERE p.id = ANY (p_payment_ids))
$$;

-- For a line that matches nothing. One that bears our id, or speaks of a payment of ours, should have matched.
-- No import brings disputes, so an imported payment's chargeback is ours whenever it came.
CREATE FUNCTION is_older_systems(l settlement_lines) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT l.our_id IS NULL AND moves_principal(l.kind) AND CASE
           WHEN payment_named(name, l.psp_reference, l.charge_reference) IS NULL THEN is_shared OR l.occurred_at < start_of(a)
           ELSE l.occurred_at < start_of(a) AND l.kind <> 'CHARGEBACK' END
    FROM psp_accounts a WHERE name = l.psp_account
$$;

CREATE FUNCTION waiting_lines(p_line_ids bigint[]) RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  SELECT * FROM settlement_lines l
   WHERE id = ANY (p_line_ids) AND (SELECT line_id FROM line_matches WHERE line_id = l.id) IS NULL
$$;

-- One to one first. Where several lines want the same record, the losers choose again.
CREATE FUNCTION match_by_name(p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  LOOP
    INSERT INTO line_matches (line_id, subject_id, matched_by, is_foreign)
    SELECT DISTINCT ON (line_id) line_id, record_id, rule, predates_us FROM (
      SELECT DISTINCT ON (record_id) l.id AS line_id, c.* FROM waiting_lines(p_line_ids) l, records_named_by(l) c
       WHERE moves_principal(l.kind) AND NOT l.is_reversal ORDER BY record_id, rule, misfit, l.id
    ) wanted WHERE (SELECT line_id FROM line_matches WHERE subject_id = record_id LIMIT 1) IS NULL
     ORDER BY line_id, misfit, record_id;
    EXIT WHEN NOT FOUND;
  END LOOP;

  -- What is left repeats or reverses a line.
  INSERT INTO line_matches (line_id, subject_id, matched_by, is_foreign)
  SELECT l.id, record_id, rule, predates_us
    FROM waiting_lines(p_line_ids) l, LATERAL (SELECT * FROM records_named_by(l) ORDER BY misfit, record_id LIMIT 1) c
   WHERE moves_principal(l.kind);
END $$;

-- The waiting refund and chargeback lines, and the records of their payments, each with the lot of those that have the
-- same payment, kind and amount. A payment's records are read once, however many lines it has.
CREATE FUNCTION amount_lots(p_line_ids bigint[]) RETURNS TABLE (
  lot text, line settlement_lines, record_id uuid, is_named boolean, succeeded boolean, is_matched boolean, predates_us boolean
) LANGUAGE sql STABLE AS $$
  WITH lines AS MATERIALIZED (
    SELECT l, coalesce(payment_named(psp_account, psp_reference, charge_reference)::text, psp_reference) AS payment
      FROM waiting_lines(p_line_ids) l WHERE kind IN ('REFUND', 'CHARGEBACK') AND psp_reference IS NOT NULL
  )
  SELECT (payment, (l).psp_account, (l).kind, (l).amount)::text, l, NULL, sure_reference(l) IS NOT NULL, NULL, NULL, NULL FROM lines
  UNION ALL
  -- A refund that we asked for is only waiting for its name.
  SELECT (payment, psp_account, kind, amount)::text, NULL, id, own_reference IS NOT NULL OR (refund_id IS NOT NULL AND NOT succeeded),
         succeeded, (SELECT line_id FROM line_matches WHERE subject_id = id LIMIT 1) IS NOT NULL, predates_us
    FROM (SELECT DISTINCT ON (payment, (l).psp_account, (l).kind) * FROM lines) asked, LATERAL (
      SELECT * FROM our_records r
       WHERE (r.psp_reference = ANY (ARRAY[(l).psp_reference, (l).charge_reference])
              OR r.charge_reference = coalesce((l).charge_reference, (l).psp_reference))
         AND r.kind = (l).kind AND r.psp_account = (l).psp_account OFFSET 0) r
$$;

-- The amount must do where one side has no name for a refund or a chargeback. In each lot the n-th line gets the n-th
-- free record: first the lines that have a name, from the records that have none.
CREATE FUNCTION match_by_amount(p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  lines_are_named boolean;
BEGIN
  FOREACH lines_are_named IN ARRAY ARRAY[true, false] LOOP
    INSERT INTO line_matches (line_id, subject_id, matched_by, is_foreign)
    SELECT max(line_id), max(record_id::text)::uuid, 'amount', bool_or(predates_us) FROM (
      SELECT lot, (line).id AS line_id, record_id, predates_us,
             row_number() OVER (PARTITION BY lot, record_id IS NULL ORDER BY succeeded DESC, record_id, (line).id) AS place
        FROM amount_lots(p_line_ids)
       WHERE CASE WHEN record_id IS NULL THEN is_named = lines_are_named AND NOT (line).is_reversal
                  ELSE NOT is_matched AND NOT (is_named AND lines_are_named) END
    ) ranked GROUP BY lot, place HAVING count(*) = 2;
  END LOOP;

  -- A further line goes to the record that has a line of its name. Without one, a reversal goes to a record that has
  -- failed, if there is one. An equal amount alone does not make a refund a repeat.
  INSERT INTO line_matches (line_id, subject_id, matched_by, is_foreign)
  WITH lots AS MATERIALIZED (SELECT * FROM amount_lots(p_line_ids)), sides AS (
    SELECT lot, line, (line).own_reference AS name, record_id, is_named, succeeded, predates_us FROM lots
    UNION ALL
    SELECT lot, NULL, name, record_id, is_named, succeeded, predates_us FROM lots, LATERAL (
      SELECT DISTINCT (SELECT own_reference FROM settlement_lines WHERE id = line_id) AS name
        FROM line_matches WHERE subject_id = record_id) names WHERE is_matched AND name IS NOT NULL
  ), chosen AS (
    SELECT line, is_named,
           first_value(record_id) OVER (PARTITION BY lot, name ORDER BY record_id) AS twins,
           first_value(record_id) OVER (PARTITION BY lot ORDER BY succeeded, record_id) AS failed,
           first_value(record_id) OVER (PARTITION BY lot ORDER BY succeeded DESC NULLS LAST, record_id) AS standing,
           first_value(CASE WHEN NOT is_named THEN record_id END)
             OVER (PARTITION BY lot ORDER BY record_id IS NULL, is_named, succeeded, record_id) AS nameless
      FROM sides
  )
  SELECT line_id, record_id, 'amount', (SELECT predates_us FROM our_records WHERE id = record_id LIMIT 1) FROM (
    SELECT (line).id AS line_id,
           coalesce(CASE WHEN (line).own_reference IS NOT NULL THEN twins END,
                    CASE WHEN (line).is_reversal THEN CASE WHEN is_named THEN nameless ELSE failed END
                         WHEN (line).kind = 'CHARGEBACK' AND NOT is_named THEN standing END) AS record_id
      FROM chosen WHERE (line).id IS NOT NULL
  ) matched WHERE record_id IS NOT NULL;
END $$;

CREATE FUNCTION match_waiting_lines(p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM match_by_name(p_line_ids);
  PERFORM match_by_amount(p_line_ids);
  INSERT INTO line_matches (line_id, subject_id, is_foreign, awaits)
  SELECT id, unmatched_id(psp_account, kind, psp_reference, own_reference, id), is_older_systems(l),
         array_remove(ARRAY[psp_reference, charge_reference], NULL)
    FROM waiting_lines(p_line_ids) l WHERE moves_principal(kind) OR kind = 'UNRECOGNISED';
END $$;

-- Nearly every line is the only one of an awaited charge or refund, and agrees with it. This comes to the same end for
-- those as matching and comparing them would, in a fraction of the time. Returns the other lines' ids.
CREATE FUNCTION match_plain_lines(p_first_id bigint, p_last_id bigint) RETURNS bigint[] LANGUAGE sql AS $$
  WITH pairs AS MATERIALIZED (
    SELECT l.id AS line_id,
           CASE WHEN kind = 'REFUND' THEN 'own_reference' WHEN our_id IS NULL THEN 'psp_reference'
                ELSE 'our_id'::match_rule END AS rule,
           CASE WHEN is_reversal THEN NULL WHEN kind = 'CHARGE' THEN (
             SELECT p.id FROM payments p
              WHERE p.id = coalesce(l.our_id, (SELECT id FROM payments WHERE psp_reference = l.psp_reference LIMIT 1))
                AND p.status = 'CAPTURED' AND NOT p.predates_us
                AND (p.psp_account, coalesce(amount_to_capture, p.amount), p.currency) = (l.psp_account, l.amount, l.currency)
           ) WHEN kind = 'REFUND' THEN (
             SELECT r.id FROM refunds r JOIN payments p ON p.id = r.payment_id
              WHERE r.psp_reference = l.own_reference AND r.status = 'SUCCEEDED' AND NOT r.predates_us
                AND (p.psp_account, p.psp_reference, r.amount, p.currency) = (l.psp_account, l.psp_reference, l.amount, l.currency)
              LIMIT 1
           ) END AS our_record
      FROM settlement_lines l WHERE id BETWEEN p_first_id AND p_last_id
  ), settled AS (
    -- Of two lines of one record, this returns only one.
    DELETE FROM awaited_records USING pairs
     WHERE record_id = our_record AND NOT is_change
       AND line_id NOT IN (SELECT line_id FROM line_matches WHERE line_id BETWEEN p_first_id AND p_last_id)
       AND (SELECT line_id FROM line_matches WHERE subject_id = our_record LIMIT 1) IS NULL
       AND (SELECT id FROM breaks WHERE subject_id = our_record LIMIT 1) IS NULL
    RETURNING pairs.*
  ), matched AS (
    INSERT INTO line_matches (line_id, subject_id, matched_by, is_foreign) SELECT line_id, our_record, rule, false FROM settled
  )
  SELECT ARRAY(SELECT line_id FROM pairs EXCEPT SELECT line_id FROM settled)
$$;

-- Forgets the matches of the first lines, and matches the second. An older system's money moves as they change hands.
CREATE FUNCTION rematch_lines(p_forgotten_ids bigint[], p_line_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  were_foreign bigint[];
  are_foreign  bigint[];
BEGIN
  WITH forgotten AS (DELETE FROM line_matches WHERE line_id = ANY (p_forgotten_ids) RETURNING *)
  SELECT array_agg(line_id) INTO were_foreign FROM forgotten WHERE is_foreign;
  PERFORM match_waiting_lines(p_line_ids) WHERE p_line_ids <> '{}';
  SELECT array_agg(line_id) INTO are_foreign FROM line_matches WHERE line_id = ANY (p_line_ids) AND is_foreign;

  PERFORM book_sums(cause_of(cause, gen_random_uuid()::text),
                    sums_of(line_ids), 'foreign', sign)
     FROM (VALUES ('not_ours', 1, ARRAY(SELECT unnest(are_foreign) EXCEPT SELECT unnest(were_foreign))),
                  ('not_ours_reversed', -1, ARRAY(SELECT unnest(were_foreign) EXCEPT SELECT unnest(are_foreign)))
          ) changes (cause, sign, line_ids)
    WHERE line_ids <> '{}';
END $$;
