CREATE FUNCTION start_of(a psp_accounts) RETURNS timestamptz LANGUAGE sql STABLE AS $$
  SELECT coalesce(a.starts_on::timestamp AT TIME ZONE a.time_zone, '-infinity')
$$;

-- After a rollback, format 1 may have moved the merchant to an account that is not first in its list.
CREATE FUNCTION accounts_of(p_first text, p_accounts jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE p_first WHEN coalesce(p_accounts#>>'{0,name}', p_accounts->>0) THEN p_accounts ELSE jsonb_build_array(p_first) END
$$;
