-- Finding and counting breaks.

-- f is a BreakFilter of functions/contract/operator-api/breaks.ts. Its callers plan each call anew, which drops the filters
-- that are not given.
CREATE FUNCTION breaks_matching(f jsonb) RETURNS SETOF breaks LANGUAGE sql STABLE AS $$
  SELECT * FROM breaks
   WHERE (NOT f ? 'status' OR CASE f->>'status' WHEN 'UNRESOLVED' THEN status <> 'RESOLVED' ELSE status = f->>'status' END)
     AND (NOT f ? 'resolution' OR resolution = f->>'resolution')
     AND (NOT f ? 'reason' OR reason = f->>'reason')
     AND (NOT f ? 'kind' OR kind = f->>'kind')
     AND (NOT f ? 'pspAccount' OR psp_account = f->>'pspAccount')
     AND (NOT f ? 'merchantId' OR merchant_id = f->>'merchantId')
     AND (NOT f ? 'orderId' OR order_id = f->>'orderId')
     AND (NOT f ? 'paymentId' OR payment_id = (f->>'paymentId')::uuid)
     AND (NOT f ? 'assignee' OR assignee = f->>'assignee')
     AND (NOT f ? 'currency' OR coalesce(psp_currency, currency) = f->>'currency')
     AND (NOT f ? 'fileId' OR in_file = (f->>'fileId')::uuid)
     AND (NOT f ? 'batch' OR (split_part(in_batch, ' (', 1) = split_part(f->>'batch', ' (', 1) AND f->>'batch' IN (in_batch, split_part(in_batch, ' (', 1))))
     AND (NOT f ? 'minAgeDays' OR created_at <= coalesce(resolved_at, now()) - (f->>'minAgeDays')::int * interval '24 hours')
     AND (NOT f ? 'q' OR f->>'q' IN (psp_reference, own_reference, order_id) OR as_uuid(f->>'q') IN (id, payment_id))
     AND (NOT f ? 'ids' OR id = ANY (translate(f->>'ids', '[]', '{}')::uuid[]))
     AND (NOT f ? 'actionId' OR id = ANY (ARRAY(SELECT break_id FROM chosen_breaks WHERE action_id = (f->>'actionId')::uuid
                                                    AND coalesce(answer = 'done', true))))
$$;

-- How much money is in question, without a sign, in the PSP's currency if the break has one.
CREATE FUNCTION stake_of(b breaks) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT abs(CASE WHEN b.reason IN ('AMOUNT_MISMATCH', 'LEDGER_MISMATCH', 'FEE_MISMATCH', 'UNEXPECTED_DEPOSIT')
                       AND b.currency = coalesce(b.psp_currency, b.currency)
                  THEN coalesce(b.psp_amount, 0) - coalesce(b.internal_amount, 0) ELSE coalesce(nullif(b.psp_amount, 0), b.internal_amount, 0) END)
$$;

-- Amounts in two currencies cannot be compared, so the largest come first within each.
CREATE FUNCTION list_breaks(p_filter jsonb, p_sort text, p_limit int, p_cursor uuid DEFAULT NULL) RETURNS SETOF json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan SET enable_seqscan = on SET search_path FROM CURRENT AS $$
DECLARE
  last breaks := (SELECT b FROM breaks b WHERE id = p_cursor);
BEGIN
  RETURN QUERY SELECT break_json(b) FROM unnest(CASE p_sort
    WHEN 'oldest' THEN ARRAY(SELECT b FROM breaks_matching(p_filter) b WHERE p_cursor IS NULL OR (created_at, id) > (last.created_at, last.id)
                              ORDER BY created_at, id LIMIT p_limit)
    WHEN 'newest' THEN ARRAY(SELECT b FROM breaks_matching(p_filter) b WHERE p_cursor IS NULL OR (created_at, id) < (last.created_at, last.id)
                              ORDER BY created_at DESC, id DESC LIMIT p_limit)
    ELSE ARRAY(SELECT b FROM breaks_matching(p_filter) b, LATERAL (SELECT coalesce(psp_currency, currency, 'none') AS code) money
                WHERE p_cursor IS NULL OR (code, -stake_of(b), id) > (coalesce(last.psp_currency, last.currency, 'none'), -stake_of(last), last.id)
                ORDER BY code, -stake_of(b), id LIMIT p_limit) END) b;
END $$;

-- A BreakGroups of functions/contract/breaks.ts, with the p_limit largest groups of each kind.
CREATE FUNCTION break_groups(p_filter jsonb, p_limit int) RETURNS json LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan SET enable_seqscan = on SET search_path FROM CURRENT AS $$
BEGIN
  RETURN (
    WITH cells AS MATERIALIZED (
      SELECT reason, psp_account, in_file, in_batch, coalesce(psp_currency, currency) AS code, count(*) AS breaks, sum(stake_of(b)) AS stake,
             count(*) FILTER (WHERE reason = 'MISSING_INTERNAL' AND payment_id IS NULL AND line_id IS NOT NULL AND status <> 'RESOLVED') AS unmatched
        FROM breaks_matching(p_filter) b GROUP BY 1, 2, 3, 4, 5
    ), sums AS (
      SELECT grouped_by, key, account, code, sum(breaks) AS breaks, sum(stake) AS stake, sum(unmatched) AS unmatched FROM cells, LATERAL (VALUES
        ('all', '', NULL), ('reasons', reason, NULL), ('files', in_file::text, psp_account), ('batches', in_batch, psp_account)) keys (grouped_by, key, account)
       WHERE key IS NOT NULL GROUP BY 1, 2, 3, 4
    ), groups AS (
      SELECT grouped_by, row_number() OVER (PARTITION BY grouped_by ORDER BY sum(breaks) DESC, key) AS place, json_build_object(
               'key', key, 'name', coalesce((SELECT object_key FROM settlement_files WHERE id = CASE grouped_by WHEN 'files' THEN key::uuid END), key),
               'pspAccount', account, 'count', sum(breaks), 'unmatchedLines', sum(unmatched),
               'totals', coalesce(json_object_agg(code, stake ORDER BY code) FILTER (WHERE code IS NOT NULL), '{}')) AS shown
        FROM sums GROUP BY grouped_by, key, account
    )
    SELECT json_build_object(
             'count', coalesce((array_agg(shown->'count') FILTER (WHERE grouped_by = 'all'))[1], '0'),
             'totals', coalesce((array_agg(shown->'totals') FILTER (WHERE grouped_by = 'all'))[1], '{}'),
             'reasons', coalesce(json_agg(shown ORDER BY place) FILTER (WHERE grouped_by = 'reasons'), '[]'),
             'files', coalesce(json_agg(shown ORDER BY place) FILTER (WHERE grouped_by = 'files'), '[]'),
             'batches', coalesce(json_agg(shown ORDER BY place) FILTER (WHERE grouped_by = 'batches'), '[]'))
      FROM groups WHERE place <= p_limit);
END $$;
