-- The books follow the files in force. Loading, replacing and withdrawing all change that set. Steps then bring the
-- lines into line with it and add up the difference, and the last step posts that at once.

CREATE FUNCTION begin_entering(f settlement_files) RETURNS void LANGUAGE sql AS $$
  UPDATE settlement_files SET stage = 'ENTERING', covers = coverage_of(f), keeps_repeats = true, is_dated = true WHERE id = f.id;
  SELECT tallies_to_pending_sums(f);
  SELECT note_undecided_rows(f);
$$;

CREATE FUNCTION begin_leaving(f settlement_files) RETURNS void LANGUAGE sql AS $$
  UPDATE settlement_files SET stage = 'LEAVING', last_line_id = 0 WHERE id = f.id;
  SELECT note_undecided_rows(f);
$$;

-- The entering file's refunds and chargebacks of the payments on which lines have booked one of these records. A corrected
-- row is no copy of the wrong one, but must take its place in the same step, or the booking would be undone until the next run.
CREATE FUNCTION lines_that_may_keep(f settlement_files, p_record_ids uuid[]) RETURNS bigint[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT id FROM lines_of(f) WHERE f.stage = 'ENTERING' AND names IS NOT NULL AND kind IN ('REFUND', 'CHARGEBACK')
                  AND ARRAY[psp_reference, charge_reference, our_id::text] && names)
    FROM (SELECT array_agg(name) AS names FROM payments p, unnest(ARRAY[psp_reference, charge_reference, id::text]) AS name
           WHERE id = ANY (ARRAY(SELECT payment_id FROM refunds WHERE id = ANY (p_record_ids) AND booked_by_line IS NOT NULL
                                 UNION SELECT payment_id FROM disputes WHERE id = ANY (p_record_ids) AND booked_by_line IS NOT NULL))) booked
$$;

-- Takes lines out of the books and puts others in, with all that was matched, found and booked on their word.
CREATE FUNCTION exchange_lines(f settlement_files, p_old_ids bigint[], p_new settlement_lines[], p_heir_ids bigint[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  subject_ids uuid[] := subjects_of(p_old_ids);
  keeper_ids  bigint[];
BEGIN
  PERFORM rematch_lines(p_old_ids, '{}');
  INSERT INTO pending_sums
  SELECT f.id, true, total, moved_on FROM unnest(sums_of(ARRAY(SELECT id FROM settlement_lines WHERE id = ANY (p_old_ids) AND replaced_by IS NULL)));
  DELETE FROM settlement_lines WHERE id = ANY (p_old_ids);
  INSERT INTO settlement_lines SELECT * FROM unnest(p_new);
  INSERT INTO pending_sums SELECT f.id, false, total, moved_on FROM unnest(sums_of(ARRAY(SELECT id FROM unnest(p_new))));

  -- A copy takes its line's place in the same step, so a break, its write-off or a booking carries over.
  IF subject_ids <> '{}' OR p_new <> '{}' THEN
    keeper_ids := lines_that_may_keep(f, subject_ids);
    subject_ids := subject_ids || subjects_of(keeper_ids);
    PERFORM await_again(subject_ids), rematch_lines(keeper_ids, p_heir_ids || keeper_ids);
    PERFORM review_after_exchange(f.id, subject_ids || subjects_of(p_heir_ids || keeper_ids), p_old_ids);
  END IF;
END $$;

CREATE FUNCTION decide_rows(f settlement_files, p_likenesses uuid[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  copies   settlement_lines[] := ARRAY(SELECT l FROM copies_in_force(f.psp_account, p_likenesses) l);
  counting settlement_lines[] := ARRAY(SELECT l FROM counting_with_id(copies) l UNION ALL SELECT l FROM counting_without_id(copies) l);
  -- The rows of a file that waits for its turn are in the table too, and count for nothing yet.
  counted  settlement_lines[] := ARRAY(
    SELECT l FROM settlement_lines l WHERE likeness = ANY (p_likenesses) AND file_id = ANY (ARRAY(
      SELECT id FROM settlement_files WHERE psp_account = f.psp_account AND (status = 'LOADED' OR stage IN ('ENTERING', 'LEAVING')))));
  old      settlement_lines[] := ARRAY(SELECT l FROM unnest(counted) l EXCEPT SELECT l FROM unnest(counting) l);
BEGIN
  INSERT INTO spare_rows SELECT spare.* FROM unnest(old) l, as_read(l) spare ON CONFLICT DO NOTHING;
  UPDATE settlement_files SET replaced_rows = replaced_rows + (SELECT count(*) FROM unnest(old) WHERE file_id <> f.id)
   WHERE id = f.id AND stage = 'ENTERING';
  PERFORM exchange_lines(f, ARRAY(SELECT id FROM unnest(old)),
                         ARRAY(SELECT l FROM unnest(counting) l EXCEPT SELECT l FROM unnest(counted) l),
                         ARRAY(SELECT id FROM unnest(counting)));
END $$;

-- p_change is the file that is entering, if one is, and otherwise the one that is leaving.
CREATE FUNCTION remove_next_rows(p_change settlement_files, p_leaving settlement_files, p_chunk int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  row_ids  bigint[] := next_row_ids(p_leaving, p_chunk);
  line_ids bigint[] := ARRAY(SELECT id FROM settlement_lines WHERE id BETWEEN row_ids[1] AND row_ids[cardinality(row_ids)]);
BEGIN
  PERFORM exchange_lines(p_change, line_ids, '{}', '{}');
  DELETE FROM spare_rows WHERE id BETWEEN row_ids[1] AND row_ids[cardinality(row_ids)];
  UPDATE settlement_files SET replaced_rows = replaced_rows + cardinality(line_ids) WHERE id = p_change.id AND stage = 'ENTERING';
  UPDATE settlement_files SET last_line_id = row_ids[cardinality(row_ids)] WHERE id = p_leaving.id;
END $$;

CREATE FUNCTION post_change(f settlement_files) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  changed uuid[] := ARRAY(SELECT id FROM settlement_files WHERE psp_account = f.psp_account AND stage IN ('ENTERING', 'LEAVING'));
  cause   text   := cause_of(CASE f.stage WHEN 'ENTERING' THEN 'file' ELSE 'withdrawal' END, f.id::text);
BEGIN
  PERFORM book_sums(cause, ARRAY(
    SELECT (moved_on, (s.psp_account, batch, kind, currency, net_currency, sum(sign * lines), sum(sign * amount), sum(sign * gross),
                       sum(sign * fee)))::day_sum
      FROM pending_sums, LATERAL (SELECT (total).*, CASE WHEN is_replaced THEN -1 ELSE 1 END AS sign) s
     WHERE file_id = ANY (changed) GROUP BY moved_on, s.psp_account, batch, kind, currency, net_currency), 'settled', 1);
  DELETE FROM pending_sums WHERE file_id = ANY (changed);
  PERFORM adopt_undated_payouts(f.psp_account), refresh_payout_parts(f.psp_account);

  UPDATE settlement_files SET status = 'LOADED', stage = 'MATCHING', last_line_id = 0, due_at = NULL,
         load_order = nextval('file_load_order'), new_rows = (SELECT count(*) FROM lines_of(f))
   WHERE id = ANY (changed) AND stage = 'ENTERING';
  PERFORM audit('reconciliation', 'file_restated', json_build_object('fileId', id, 'key', object_key, 'lines', replaced_rows))
     FROM settlement_files WHERE id = f.id AND stage = 'MATCHING' AND replaced_rows > 0 AND changed = ARRAY[f.id];
  PERFORM end_leaving(left_file) FROM settlement_files left_file WHERE id = ANY (changed) AND stage = 'LEAVING';
  PERFORM refuse_inexact_sums(f.psp_account) WHERE f.stage = 'ENTERING';
  PERFORM follow_payouts(cause, ARRAY[f.psp_account]);
END $$;

CREATE FUNCTION continue_change(f settlement_files, p_chunk int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  likenesses uuid[];
  leaving    settlement_files;
BEGIN
  WITH taken AS (
    DELETE FROM undecided_rows WHERE psp_account = f.psp_account AND likeness = ANY (ARRAY(
      SELECT likeness FROM undecided_rows WHERE psp_account = f.psp_account ORDER BY likeness LIMIT p_chunk / 4 + 1))
    RETURNING likeness
  )
  SELECT array_agg(likeness) INTO likenesses FROM taken;
  SELECT * INTO leaving FROM settlement_files
   WHERE psp_account = f.psp_account AND stage = 'LEAVING' AND greatest(last_line_id, line_base) < line_base + last_row;

  IF likenesses IS NOT NULL THEN
    PERFORM decide_rows(f, likenesses);
  ELSIF leaving.id IS NOT NULL THEN
    PERFORM remove_next_rows(f, leaving, p_chunk);
  ELSE
    PERFORM post_change(f);
  END IF;
END $$;

-- For a file that cannot finish entering. The one that it replaces stays, unless its rows have begun to go.
CREATE FUNCTION turn_back(f settlement_files, p_reason text) RETURNS void LANGUAGE sql AS $$
  WITH kept AS (
    DELETE FROM withdrawals w USING settlement_files replaced
     WHERE successor_id = f.id AND replaced.id = w.file_id AND last_line_id = 0 RETURNING file_id
  )
  UPDATE settlement_files SET stage = 'MATCHING' WHERE id IN (SELECT file_id FROM kept) AND stage = 'LEAVING';
  UPDATE settlement_files SET status = 'REJECTED', rejection = p_reason, row_count = 0 WHERE id = f.id;
  SELECT begin_leaving(f);
$$;
