-- One that is announced again is fetched again: it may have been given up, or written anew.
CREATE FUNCTION queue_report(p_account text, p_locator text, p_file_name text) RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  INSERT INTO report_fetches (psp_account, locator, file_name) VALUES (p_account, p_locator, p_file_name)
  ON CONFLICT (psp_account, locator) DO UPDATE SET created_at = now(), due_at = now(), fetched_at = NULL
   WHERE report_fetches.due_at IS NULL
$$;

CREATE FUNCTION lease_due_report(p_lease_ms int)
RETURNS TABLE (id bigint, psp_account text, locator text, file_name text) LANGUAGE sql SET search_path FROM CURRENT AS $$
  UPDATE report_fetches SET due_at = now() + p_lease_ms * interval '1 ms'
   WHERE id = (SELECT id FROM report_fetches WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING id, psp_account, locator, file_name
$$;

-- p_failure is null if the report is in the bucket. One that cannot be had for a week is given up.
CREATE FUNCTION record_fetch(p_id bigint, p_failure text DEFAULT NULL)
RETURNS void LANGUAGE sql SET search_path FROM CURRENT AS $$
  UPDATE report_fetches
     SET failure = p_failure, fetched_at = CASE WHEN p_failure IS NULL THEN now() END,
         due_at = CASE WHEN p_failure IS NOT NULL AND created_at > now() - interval '7 days' THEN next_try_at(created_at) END
   WHERE id = p_id AND fetched_at IS NULL
$$;

CREATE FUNCTION was_fetched(f settlement_files) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT f.upload_id IS NULL AND EXISTS (SELECT FROM report_fetches WHERE psp_account = f.psp_account AND psp_account || '/' || file_name = f.object_key)
$$;
