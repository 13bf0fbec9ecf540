-- A person takes a file back. The loader carries that out, in steps.

CREATE TYPE withdrawal_answer AS ENUM ('requested', 'not_found', 'rejected', 'archived');

CREATE FUNCTION request_withdrawal(p_file_id uuid, p_operator text, p_reason text)
RETURNS withdrawal_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  file settlement_files;
BEGIN
  SELECT * INTO file FROM settlement_files WHERE id = p_file_id FOR KEY SHARE;
  IF NOT FOUND THEN
    RETURN 'not_found';
  ELSIF file.status = 'REJECTED' THEN
    RETURN 'rejected';
  ELSIF file.status = 'LOADED' AND (archived_file_behind(file)).id IS NOT NULL THEN
    RETURN 'archived';
  END IF;

  INSERT INTO withdrawals (file_id, operator, reason) VALUES (p_file_id, p_operator, p_reason) ON CONFLICT DO NOTHING;
  PERFORM audit_withdrawal(file) WHERE FOUND;
  RETURN 'requested';
END $$;

CREATE FUNCTION audit_withdrawal(f settlement_files) RETURNS void LANGUAGE sql AS $$
  SELECT audit(operator, 'file_withdrawn', json_strip_nulls(json_build_object(
           'fileId', f.id, 'key', f.object_key, 'reason', reason, 'replacedBy', successor_id)))
    FROM withdrawals WHERE file_id = f.id
$$;

CREATE FUNCTION withdraw_replaced_file(f settlement_files) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  upload   uploads := (SELECT u FROM uploads u WHERE id = f.upload_id);
  replaced settlement_files;
BEGIN
  SELECT * INTO replaced FROM settlement_files
   WHERE id = upload.replaces AND psp_account = f.psp_account AND bank_account IS NOT DISTINCT FROM f.bank_account
     AND status IN ('LOADING', 'LOADED');
  IF FOUND AND f.row_count = 0 THEN
    RAISE 'It has no rows, so it replaces nothing. To take % out of the books, withdraw it.', replaced.object_key;
  ELSIF FOUND AND (archived_file_behind(replaced)).id IS NOT NULL THEN
    RAISE '% cannot be replaced, since its lines have been archived.', replaced.object_key;
  ELSIF FOUND THEN
    INSERT INTO withdrawals (file_id, successor_id, operator, reason)
    VALUES (replaced.id, f.id, upload.operator, format('Replaced by %s.', f.object_key)) ON CONFLICT DO NOTHING;
    PERFORM audit_withdrawal(replaced) WHERE FOUND;
    PERFORM begin_withdrawal(replaced);
  END IF;
END $$;

-- A file that never came into force has only its rows to discard.
CREATE FUNCTION begin_withdrawal(f settlement_files) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF f.status = 'LOADED' AND f.bank_account IS NOT NULL THEN
    PERFORM withdraw_statements(f);
  ELSIF f.status = 'LOADED' THEN
    PERFORM begin_leaving(f);
  ELSE
    UPDATE settlement_files SET status = 'WITHDRAWN', rejection = NULL, stage = 'DISCARDING' WHERE id = f.id;
  END IF;
END $$;

-- What was missing only from the days that it covered is not known to be missing any more.
CREATE FUNCTION end_leaving(f settlement_files) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM batch_versions WHERE file_id = f.id;
  UPDATE settlement_files SET status = CASE status WHEN 'REJECTED' THEN status ELSE 'WITHDRAWN' END, stage = NULL, due_at = NULL
   WHERE id = f.id;
  PERFORM end_balanced_batches_breaks(f.psp_account);
  PERFORM resolve_by_evidence(ARRAY(
    SELECT b.id FROM breaks b, LATERAL (SELECT moved_at FROM our_records WHERE id = b.subject_id LIMIT 1) r
     WHERE b.psp_account = f.psp_account AND reason = 'MISSING_AT_PSP' AND resolution IS DISTINCT FROM 'EVIDENCE'
       AND f.covers @> moved_at AND NOT (SELECT coverage_in_force(f.psp_account)) @> moved_at));
END $$;
