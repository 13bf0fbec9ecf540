-- Money of ours that no line shows.

-- The account's setting, or longer if its last automatic payout took longer: a report of payouts lists a charge only then.
CREATE FUNCTION lag_of(a psp_accounts) RETURNS int LANGUAGE sql STABLE AS $$
  SELECT greatest(a.lag_business_days, (
    SELECT (SELECT count(*)::int FROM generate_series(0, least(payout_date - charged_on, 42)) AS day
             WHERE extract(isodow FROM charged_on + day) < 6)
      FROM versions_in_force, LATERAL (SELECT (last_charge_at AT TIME ZONE a.time_zone)::date AS charged_on) charge
     WHERE psp_account = a.name AND payout_date IS NOT NULL AND last_charge_at IS NOT NULL
     ORDER BY payout_date DESC, last_charge_at LIMIT 1))
$$;

-- Money that moved before this time has had its business days to settle. A weekend counts as Monday 00:00.
CREATE FUNCTION settlement_cutoff(p_as_of timestamptz, p_account psp_accounts)
RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
DECLARE
  wall_clock timestamp := p_as_of AT TIME ZONE p_account.time_zone;
BEGIN
  IF extract(isodow FROM wall_clock) > 5 THEN
    wall_clock := date_trunc('week', wall_clock) + interval '7 days';
  END IF;
  FOR step IN 1..lag_of(p_account) LOOP
    wall_clock := wall_clock - CASE WHEN extract(isodow FROM wall_clock) = 1 THEN 3 ELSE 1 END * interval '1 day';
  END LOOP;
  RETURN least(wall_clock AT TIME ZONE p_account.time_zone, p_as_of);
END $$;

-- A file covers the days of its charges and refunds, but no time after its arrival. The earliest twentieth do not
-- count: a few stragglers do not mean that their own day's file has come. Nor do other rows, unless there are no such.
-- A payout takes refunds at once and charges days later, so of its lines only the charges count.
CREATE FUNCTION coverage_of(f settlement_files) RETURNS tstzrange LANGUAGE plpgsql AS $$
DECLARE
  zone     text := (SELECT time_zone FROM psp_accounts WHERE name = f.psp_account);
  first_at timestamptz;
  last_at  timestamptz;
BEGIN
  SELECT coalesce(percentile_disc(0.05) WITHIN GROUP (ORDER BY occurred_at) FILTER (WHERE kind = 'CHARGE'),
                  min(occurred_at)),
         coalesce(max(occurred_at) FILTER (WHERE kind IN ('CHARGE', 'REFUND')), max(occurred_at))
    INTO first_at, last_at FROM lines_of(f) WHERE NOT is_paid_out OR (kind = 'CHARGE' AND NOT is_reversal);
  IF first_at IS NULL THEN
    RETURN 'empty';
  END IF;

  RETURN tstzrange(NULL, f.received_at, '(]') * tstzrange(
    date_trunc('day', first_at, zone), (date_trunc('day', last_at AT TIME ZONE zone) + interval '1 day') AT TIME ZONE zone);
END $$;

CREATE FUNCTION coverage_in_force(p_account text) RETURNS tstzmultirange LANGUAGE sql STABLE AS $$
  SELECT coalesce(range_agg(covers), '{}') FROM settlement_files WHERE psp_account = p_account AND status = 'LOADED'
$$;

CREATE FUNCTION matched_coverage(p_account text) RETURNS tstzmultirange LANGUAGE sql STABLE AS $$
  SELECT coalesce(range_agg(covers), '{}') FROM settlement_files
   WHERE psp_account = p_account AND status = 'LOADED' AND stage IS NULL
$$;

-- Where no file covers a record's time, that is one break for the day.
CREATE FUNCTION examine_overdue(p_run_id uuid, p_account psp_accounts, p_record_ids uuid[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  covered    tstzmultirange := matched_coverage(p_account.name);
  due_ids    uuid[] := ARRAY(SELECT record_id FROM awaited_records
                              WHERE record_id = ANY (p_record_ids) AND covered @> since);
  undone_ids uuid[];
BEGIN
  PERFORM reexamine_subjects(p_run_id, p_record_ids || unmatched_about(ARRAY(
    SELECT (SELECT payment_id FROM our_records WHERE id = due_id) FROM unnest(due_ids) due_id)));

  -- Money that came and went again with no line leaves no difference.
  WITH undone AS (
    DELETE FROM awaited_records a
     WHERE record_id = ANY (p_record_ids) AND (SELECT is_booked FROM our_records WHERE id = a.record_id) IS NOT TRUE
       AND NOT EXISTS (SELECT FROM line_matches WHERE subject_id = a.record_id)
    RETURNING record_id
  )
  SELECT array_agg(record_id) INTO undone_ids FROM undone;
  PERFORM resolve_break(id::text, 'MISSING_AT_PSP') FROM unnest(undone_ids) id;

  PERFORM record_findings(p_run_id, ARRAY(
    SELECT new_finding(r.psp_account, id::text, 'MISSING_AT_PSP', kind, merchant_id, payment_id, refund_id, id,
                       order_id => order_id, psp_reference => psp_reference, own_reference => own_reference,
                       internal_amount => amount, currency => currency, dates_from => since)
      FROM awaited_records a, LATERAL (SELECT * FROM our_records WHERE id = a.record_id LIMIT 1) r
     WHERE record_id = ANY (p_record_ids) AND covered @> since
       AND (SELECT line_id FROM line_matches WHERE subject_id = a.record_id LIMIT 1) IS NULL
    UNION ALL
    SELECT new_finding(p_account.name, day, 'FILE_MISSING', detail => format('No file covers the payments of %s.', day), dates_from => min(since))
      FROM awaited_records, to_char(since AT TIME ZONE p_account.time_zone, 'YYYY-MM-DD') AS day
     WHERE record_id = ANY (p_record_ids) AND NOT covered @> since
     GROUP BY day));
END $$;

-- Whether a break that only time brings about holds, given that money from before p_cutoff should have its line.
CREATE FUNCTION is_due(b breaks, p_cutoff timestamptz, p_zone text, p_covered tstzmultirange) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT CASE
    WHEN b.reason = 'FILE_MISSING' THEN EXISTS (
      SELECT FROM awaited_records
       WHERE psp_account = b.psp_account AND NOT p_covered @> since AND since >= b.subject::timestamp AT TIME ZONE p_zone
         AND since < least(p_cutoff, (b.subject::date + 1)::timestamp AT TIME ZONE p_zone) OFFSET 0)
    WHEN b.reason = 'MISSING_AT_PSP' THEN EXISTS (
      SELECT FROM awaited_records WHERE record_id = b.subject_id AND since < p_cutoff AND p_covered @> since)
    ELSE NOT EXISTS (SELECT FROM awaited_records
                      WHERE record_id = b.subject_id AND b.subject = b.subject_id::text AND is_change AND since >= p_cutoff)
  END
$$;

-- What a file has since covered, and what only a run with a clock far ahead found overdue. A run with an earlier clock
-- ends nothing that is due by now.
CREATE FUNCTION end_breaks_not_due(p_run reconciliation_runs, p_account psp_accounts) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  covered tstzmultirange := matched_coverage(p_account.name);
  cutoff  timestamptz    := settlement_cutoff(greatest(p_run.as_of, now()), p_account);
BEGIN
  PERFORM resolve_by_evidence(ARRAY(
    SELECT id FROM breaks b
     WHERE status <> 'RESOLVED' AND reason IN ('FILE_MISSING', 'MISSING_AT_PSP') AND psp_account = p_account.name
       AND last_seen_by <> p_run.id AND NOT is_due(b, cutoff, p_account.time_zone, covered)));
END $$;
