-- What a pack says of its month, besides the journal. Each table's columns are in functions/closing/tables.ts.

CREATE FUNCTION written_off_in_transit(p_subject uuid, p_currency text) RETURNS numeric LANGUAGE sql STABLE AS $$
  SELECT coalesce(sum((written_off->p_currency)::bigint), 0) FROM breaks WHERE subject = p_subject::text AND resolution = 'WRITTEN_OFF'
$$;

-- The payouts that left or arrived in the month, were on their way at its end, or changed since the last close.
-- `in_transit` is what the bank lacked then.
CREATE FUNCTION payout_rows(p_first date, p_next date, p_last_closed_at timestamptz) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
           'psp_account', p.psp_account, 'reference', reference, 'date', moved_on, 'batch', p.batch, 'currency', p.currency,
           'charges', charges, 'refunds', -refunds, 'chargebacks', -chargebacks, 'fees', -fees,
           'other', p.amount - charges - refunds - chargebacks - fees, 'payout', p.amount, 'returned_to_psp', p.amount - sent,
           'bank_account', banks, 'bank_dates', days, 'received', CASE WHEN followed.id IS NOT NULL THEN arrived END,
           'written_off', CASE WHEN followed.id IS NOT NULL THEN -written END,
           'in_transit', CASE WHEN followed.id IS NOT NULL THEN sent - arrived + written END, 'matched_by', ways)
    FROM payouts p LEFT JOIN followed_payouts followed USING (id)
    JOIN (SELECT payout_id AS id, coalesce(sum(amount) FILTER (WHERE moved_on < p_next), 0) AS sent FROM payout_movements GROUP BY 1) moved USING (id),
    LATERAL (
      SELECT coalesce(sum(amount) FILTER (WHERE part = 'CHARGE'), 0) AS charges, coalesce(sum(amount) FILTER (WHERE part = 'REFUND'), 0) AS refunds,
             coalesce(sum(amount) FILTER (WHERE part = 'CHARGEBACK'), 0) AS chargebacks, coalesce(sum(amount) FILTER (WHERE part = 'FEE'), 0) AS fees
        FROM batches b JOIN batch_parts ON batch_id = b.id WHERE p.is_own AND (b.psp_account, name, b.currency) = (p.psp_account, p.batch, p.currency)) bridge,
    LATERAL (
      SELECT string_agg(DISTINCT bank_account, ' ') AS banks, string_agg(booked_on::text, ' ' ORDER BY booked_on) AS days, max(booked_on) AS last_day,
             string_agg(DISTINCT matched_by, ' ') AS ways, coalesce(sum(amount) FILTER (WHERE booked_on < p_next), 0) AS arrived
        FROM bank_matches WHERE payout_id = p.id) bank,
    written_off_in_transit(p.id, p.currency) AS written
   WHERE moved_on < p_next AND (greatest(moved_on, came_back_on, last_day) >= p_first OR (followed.id IS NOT NULL AND sent - arrived + written <> 0)
                                OR p.id IN (SELECT id FROM announced_payouts WHERE changed_at > p_last_closed_at))
   ORDER BY moved_on, p.psp_account, reference, p.currency
$$;

-- A PSP's deposits that no payout explains. They are booked against what is in transit.
CREATE FUNCTION deposit_rows(p_first date, p_next date) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_object('psp_account', psp_account, 'currency', currency, 'bank_account', bank_account, 'bank_dates', booked_on,
                           'received', amount, 'written_off', -written, 'in_transit', written - amount)
    FROM bank_matches, written_off_in_transit(entry_id, currency) AS written
   WHERE payout_id IS NULL AND booked_on < p_next AND (booked_on >= p_first OR written <> amount) ORDER BY booked_on, entry_id
$$;

-- What the PSPs owed at the month's end: records with no line yet, those whose line came later, and batches that were paid out later.
CREATE FUNCTION unsettled_rows(p_next date) RETURNS SETOF json LANGUAGE plpgsql STABLE SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  ends timestamptz := start_of_day(p_next);
BEGIN
  RETURN QUERY
  SELECT json_build_object('psp_account', psp_account, 'state', state, 'kind', kind, 'date', day, 'order_id', order_id, 'reference', reference,
                           'amount', amount, 'currency', currency) FROM (
    SELECT w.psp_account, 'no line yet' AS state, kind, day_of(since) AS day, order_id, psp_reference AS reference,
           CASE WHEN (kind = 'CHARGE') = is_booked THEN amount ELSE -amount END AS amount, currency
      FROM awaited_records w, LATERAL (SELECT * FROM our_records WHERE id = record_id LIMIT 1) r WHERE since < ends
    UNION ALL
    SELECT l.psp_account, 'settled later', l.kind, day_of(moved_at), order_id, r.psp_reference, signed_amount(l), l.currency
      FROM settlement_files f, lines_of(f) l, LATERAL (
        SELECT r.* FROM line_matches m, LATERAL (SELECT * FROM our_records WHERE id = m.subject_id LIMIT 1) r WHERE line_id = l.id AND NOT is_foreign LIMIT 1) r
     WHERE f.status = 'LOADED' AND f.covers && tstzrange(ends, ends + interval '45 days') AND l.occurred_at >= ends AND NOT is_reversal
       AND moved_at < ends AND is_booked
    UNION ALL
    SELECT psp_account, 'not paid out', 'BATCH', last_day, NULL, name, settled - coalesce(paid, 0), currency FROM (
      SELECT b.psp_account, coalesce(name, '') AS name, currency, max(moved_on) AS last_day, sum(net) AS settled
        FROM batch_days JOIN batches b ON b.id = batch_id WHERE moved_on < p_next GROUP BY b.id
    ) days LEFT JOIN (
      SELECT psp_account, coalesce(batch, '') AS name, currency, sum(amount) AS paid FROM payout_movements WHERE moved_on < p_next GROUP BY 1, 2, 3
    ) sent USING (psp_account, name, currency) WHERE settled <> coalesce(paid, 0)
  ) owed ORDER BY psp_account, day, state, reference, kind, amount;
END $$;

-- The breaks of the month, those that are carried over, and those of earlier months that were decided since the last close.
CREATE FUNCTION break_rows(p_first date, p_next date, p_last_closed_at timestamptz) RETURNS SETOF json LANGUAGE sql STABLE AS $$
  SELECT json_build_object(
           'id', b.id, 'date', day_of(dated), 'psp_account', psp_account, 'reason', reason, 'kind', kind, 'order_id', order_id,
           'reference', coalesce(psp_reference, in_batch), 'at_stake', CASE WHEN code IS NOT NULL THEN stake_of(b) END,
           'written_off', CASE resolution WHEN 'WRITTEN_OFF' THEN (written_off->code)::bigint END, 'currency', code,
           'outcome', coalesce(resolution, 'CARRIED_OVER'), 'decided_by', actor, 'approved_by', evidence->>'approvedBy',
           'decided_at', iso_time(resolved_at), 'explanation', evidence->>'reason')
    FROM breaks b CROSS JOIN LATERAL (SELECT coalesce(dates_from, created_at) AS dated, coalesce(psp_currency, currency) AS code) own
    LEFT JOIN LATERAL (
      SELECT actor, evidence FROM audit_log WHERE break_id = b.id AND action IN ('resolved', 'written_off') AND b.resolution <> 'EVIDENCE'
       ORDER BY id DESC LIMIT 1) decided ON true
   WHERE dated < (SELECT start_of_day(p_next))
     AND (dated >= (SELECT start_of_day(p_first)) OR status <> 'RESOLVED' OR resolved_at > p_last_closed_at)
   ORDER BY dated, b.id
$$;

CREATE FUNCTION note_pack_rows(c closes, p_last_closed_at timestamptz) RETURNS void LANGUAGE sql AS $$
  INSERT INTO close_rows (close_id, file, cells)
  SELECT c.id, 'payouts.csv', payout_rows(c.month, month_after(c.month), p_last_closed_at)
  UNION ALL
  SELECT c.id, 'payouts.csv', deposit_rows(c.month, month_after(c.month))
  UNION ALL
  SELECT c.id, 'unsettled.csv', unsettled_rows(month_after(c.month))
  UNION ALL
  SELECT c.id, 'breaks.csv', break_rows(c.month, month_after(c.month), p_last_closed_at)
$$;

-- The files in force that have a line, a payout or a statement of the month, or of an earlier one that the last pack lacked.
CREATE FUNCTION source_files(p_first date, p_next date, p_last_closed_at timestamptz) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT coalesce(jsonb_agg(jsonb_build_object('key', object_key, 'sha256', sha256, 'rows', row_count) ORDER BY object_key, line_base), '[]')
    FROM settlement_files f, LATERAL (SELECT CASE WHEN received_at > p_last_closed_at THEN '-infinity' ELSE p_first END AS first_day) since
   WHERE status = 'LOADED' AND (
     covers && tstzrange(start_of_day(first_day), start_of_day(p_next))
     OR (NOT is_dated AND bank_account IS NULL AND day_of(received_at) >= p_first AND day_of(received_at) < p_next)
     OR EXISTS (SELECT FROM statements s WHERE file_id = f.id AND s.first_day < p_next AND last_day >= since.first_day)
     OR EXISTS (SELECT FROM batch_versions v JOIN batches b ON (b.psp_account, b.name, b.currency) = (v.psp_account, v.batch, v.currency)
                 WHERE file_id = f.id AND (
                   (payout_date >= first_day AND payout_date < p_next)
                   OR EXISTS (SELECT FROM batch_days WHERE batch_id = b.id AND moved_on >= first_day AND moved_on < p_next))))
$$;

-- The PackFacts of functions/closing/manifest.ts.
CREATE FUNCTION pack_facts(c closes, previous closes, p_carried_over bigint) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object(
    'month', to_char(c.month, 'YYYY-MM'), 'timeZone', time_zone, 'closedBy', c.operator, 'closedAt', iso_time(now()),
    'carriedOver', CASE WHEN p_carried_over > 0 THEN jsonb_build_object('breaks', p_carried_over, 'reason', c.carry_over) END,
    'previousPack', CASE WHEN previous.id IS NOT NULL THEN jsonb_build_object('month', to_char(previous.month, 'YYYY-MM'), 'hash', previous.pack_hash) END,
    'replacedPacks', ARRAY(SELECT reopening || jsonb_build_object('hash', pack_hash) FROM closes
                            WHERE month = c.month AND status = 'REOPENED' ORDER BY created_at),
    'accountCodes', account_codes, 'sourceFiles', source_files(c.month, month_after(c.month), (previous.facts->>'closedAt')::timestamptz),
    'openingTransferId', coalesce(previous.last_transfer_id, c.last_transfer_id),
    'opening', coalesce(previous.facts->'closing', balances_on(c.month, c.last_transfer_id)),
    'closing', balances_on(month_after(c.month), c.last_transfer_id))
    FROM books
$$;
