-- A file is read, admitted or rejected, and perhaps withdrawn, in steps that each commit. So any invocation can carry on
-- from the last. What it means for the books is in files-in-force.sql.

CREATE FUNCTION load_lease_end() RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT now() + interval '1 minute'
$$;

CREATE FUNCTION is_being_withdrawn(f settlement_files) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT f.status <> 'WITHDRAWN' AND EXISTS (SELECT FROM withdrawals WHERE file_id = f.id)
$$;

-- p_file_id is null for whichever file has waited longest. One that lacks only its hash comes last.
CREATE FUNCTION lease_due_file(p_file_id uuid, p_most_tries int)
RETURNS SETOF settlement_files LANGUAGE sql SET search_path FROM CURRENT AS $$
  UPDATE settlement_files SET due_at = load_lease_end(), tries = tries + 1
   WHERE id = (
     SELECT id FROM settlement_files f, LATERAL (SELECT stage < 'UNMATCHING' OR is_being_withdrawn(f) AS is_urgent) work
      WHERE id = coalesce(p_file_id, id)
        AND (is_urgent OR (status = 'LOADED' AND sha256 IS NULL AND tries < p_most_tries))
        -- A withdrawal does not wait for the end of a lease that was taken before it.
        AND (due_at IS NULL OR due_at <= now()
             OR due_at - (load_lease_end() - now()) <= (SELECT requested_at FROM withdrawals WHERE file_id = f.id))
      ORDER BY is_urgent IS NOT TRUE, due_at LIMIT 1 FOR NO KEY UPDATE OF f SKIP LOCKED)
  RETURNING *
$$;

-- p_upload_id is what the object says of itself, so it counts only once, and only if we gave it out.
CREATE FUNCTION note_content(p_file_id uuid, p_sha256 text, p_upload_id text DEFAULT NULL)
RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  WITH noted AS (
    UPDATE settlement_files
       SET sha256 = p_sha256, tries = 0, upload_id = (
             SELECT id FROM uploads u WHERE id::text = p_upload_id AND NOT EXISTS (SELECT FROM settlement_files WHERE upload_id = u.id))
     WHERE id = p_file_id AND sha256 IS NULL
    RETURNING *
  )
  SELECT audit(coalesce(operator, 'bucket'), 'file_uploaded', json_strip_nulls(json_build_object(
           'fileId', noted.id, 'key', object_key, 'sha256', sha256, 'replaces', replaces)))
    FROM noted LEFT JOIN uploads ON uploads.id = upload_id WHERE status = 'LOADING' OR operator IS NOT NULL
$$;

-- The lease only spares work. This guard is what keeps two readers from storing the same rows.
CREATE FUNCTION note_rows_if_next(
  p_file_id uuid, p_after_row int, p_last_row int, p_count int, p_format text, p_is_end boolean
) RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
  UPDATE settlement_files
     SET last_row = p_last_row, row_count = row_count + p_count, format = p_format, tries = 0,
         due_at = load_lease_end(), stage = CASE WHEN p_is_end THEN 'SUMMING' ELSE stage END
   WHERE id = p_file_id AND stage = 'READING' AND last_row = p_after_row
     AND NOT EXISTS (SELECT FROM withdrawals WHERE file_id = p_file_id);
  RETURN FOUND;
END $$;

CREATE FUNCTION reject_file(p_file_id uuid, p_reason text) RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  UPDATE settlement_files SET status = 'REJECTED', rejection = p_reason, row_count = 0, stage = 'DISCARDING'
   WHERE id = p_file_id AND stage <= 'SUMMING'
$$;

-- Format 1 was in the middle of it. Nothing has been posted, so it is simply read again.
CREATE FUNCTION start_again(f settlement_files) RETURNS void LANGUAGE sql AS $$
  UPDATE settlement_lines SET replaced_by = NULL WHERE replaced_by = f.id;
  DELETE FROM settlement_lines WHERE id > f.line_base AND id <= f.line_base + f.last_row;
  DELETE FROM row_tallies WHERE file_id = f.id;
  DELETE FROM pending_sums WHERE file_id = f.id;
  DELETE FROM batch_versions WHERE file_id = f.id;
  UPDATE settlement_files
     SET stage = 'READING', last_row = 0, last_line_id = 0, row_count = 0, new_rows = 0, replaced_rows = 0, due_at = now()
   WHERE id = f.id;
$$;

CREATE FUNCTION discard_rows(f settlement_files, p_chunk int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  row_ids bigint[] := next_row_ids(f, p_chunk);
BEGIN
  DELETE FROM settlement_lines WHERE id = ANY (row_ids);
  DELETE FROM row_tallies WHERE file_id = f.id;
  UPDATE settlement_files
     SET last_line_id = coalesce(row_ids[p_chunk], 0), stage = CASE WHEN cardinality(row_ids) = p_chunk THEN stage END
   WHERE id = f.id;
END $$;

-- If this file is about to take one out, these must first be read again: format 1 dropped their rows that had a copy,
-- and that copy may be leaving.
CREATE FUNCTION files_to_read_again(p_file_id uuid) RETURNS SETOF settlement_files LANGUAGE sql STABLE
SET search_path FROM CURRENT AS $$
  SELECT older.* FROM settlement_files f LEFT JOIN uploads u ON u.id = f.upload_id JOIN settlement_files older USING (psp_account)
   WHERE f.id = p_file_id
     AND CASE WHEN is_being_withdrawn(f) THEN f.status = 'LOADED' ELSE f.stage = 'SUMMING' AND replaces IS NOT NULL END
     AND older.status = 'LOADED' AND NOT older.keeps_repeats AND older.new_rows < older.row_count AND NOT is_being_withdrawn(older)
$$;

-- An account's books change for one file at a time, so a change that has begun comes first.
CREATE FUNCTION next_file_of(p_account text) RETURNS settlement_files LANGUAGE sql STABLE AS $$
  SELECT f FROM settlement_files f, LATERAL (
    SELECT CASE WHEN stage = 'ENTERING' THEN 1 WHEN stage BETWEEN 'SIFTING' AND 'REPLACING' THEN 2
                WHEN is_being_withdrawn(f) THEN 3 WHEN stage IN ('SUMMING', 'DISCARDING') THEN 4 END AS turn) work
   WHERE psp_account = p_account AND (turn < 3 OR (turn IS NOT NULL AND NOT EXISTS (SELECT FROM files_to_read_again(f.id))))
   ORDER BY turn, received_at, line_base LIMIT 1
$$;

-- One step for the account. False when none is left. p_rules has the limits and each account's identity at its PSP.
-- These tables grow by millions between two looks of the planner's statistics, so it is held to their indexes.
CREATE FUNCTION advance_load(p_account text, p_chunk int, p_rules jsonb) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB'
SET search_path FROM CURRENT AS $$
DECLARE
  file settlement_files;
BEGIN
  -- A step can change matches, so no run takes a step meanwhile.
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.load'), hashtext(p_account)),
          pg_advisory_xact_lock_shared(hashtext('cuadre.reconcile'));
  UPDATE settlement_files SET due_at = load_lease_end(), failed_steps = 0 WHERE id = (SELECT (next_file_of(p_account)).id)
  RETURNING * INTO file;

  CASE
    WHEN NOT FOUND                             THEN RETURN false;
    WHEN file.stage IN ('ENTERING', 'LEAVING') THEN PERFORM continue_change(file, p_chunk);
    WHEN file.stage IN ('SIFTING', 'REPLACING') THEN PERFORM start_again(file);
    WHEN is_being_withdrawn(file)              THEN PERFORM begin_withdrawal(file);
    WHEN file.stage = 'SUMMING'                THEN PERFORM admit_or_reject(file, p_rules);
    WHEN file.stage = 'DISCARDING'             THEN PERFORM discard_rows(file, p_chunk);
  END CASE;
  RETURN true;
END $$;

-- A file whose step keeps failing is rejected, so that the account's next file can load.
CREATE FUNCTION note_failed_step(p_account text, p_failure text, p_most_failures int)
RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  file   settlement_files;
  reason text := format('Loading it failed %s times in a row: %s', p_most_failures, p_failure);
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('cuadre.load'), hashtext(p_account));
  UPDATE settlement_files SET failed_steps = failed_steps + 1 WHERE id = (SELECT (next_file_of(p_account)).id)
  RETURNING * INTO file;
  IF file.failed_steps >= p_most_failures THEN
    PERFORM CASE file.stage WHEN 'ENTERING' THEN turn_back(file, reason) ELSE reject_file(file.id, reason) END;
  END IF;
END $$;

CREATE FUNCTION file_json(f settlement_files) RETURNS json LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN to_json(shown) FROM (
    SELECT f.id, f.psp_account AS "pspAccount", f.bank_account AS "bankAccount",
           f.object_key AS key, f.object_version AS version, f.status, f.format,
           f.row_count AS rows, CASE f.status WHEN 'LOADED' THEN f.new_rows END AS "newRows",
           CASE f.status WHEN 'LOADED' THEN f.replaced_rows END AS "replacedRows",
           f.rejection, iso_time(f.received_at) AS "receivedAt", f.bytes, f.sha256, u.operator AS "uploadedBy", u.replaces,
           ARRAY(SELECT DISTINCT batch FROM batch_versions own JOIN versions_in_force old USING (psp_account, batch, currency)
                  WHERE own.file_id = f.id AND f.new_rows > 0 AND own.is_paid_out AND old.is_paid_out AND old.line_base < f.line_base
                    AND own.fingerprint <> old.fingerprint ORDER BY batch LIMIT 100) AS "continuedPayouts",
           (SELECT json_build_object('by', operator, 'reason', reason, 'replacedBy', successor_id, 'requestedAt', iso_time(requested_at))
              FROM withdrawals WHERE file_id = f.id) AS withdrawal
      FROM (SELECT) one LEFT JOIN uploads u ON u.id = f.upload_id
  ) shown;
END $$;
