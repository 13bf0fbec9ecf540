-- What is old, and is needed by no guarantee, leaves the database. Each function deletes some rows, and returns them to be
-- written to the bucket before that commits.

CREATE TYPE archived_row AS (at timestamptz, content jsonb);

-- A merchant's feed leaves in order, so that one position tells a reader what it has missed. An event stays while an
-- endpoint, the charts or a run has yet to see it. A null merchant is for the rest of the outbox.
CREATE FUNCTION archive_events_of(p_merchant_id text, p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE plpgsql AS $$
DECLARE
  read_by_all bigint := least((SELECT feed_position FROM activity_cursor),
                              (SELECT min(read_up_to) FROM webhook_endpoints WHERE merchant_id = p_merchant_id AND status <> 'REMOVED'));
  checked_id  bigint := (SELECT coalesce(max(last_event_id), 0) FROM reconciliation_runs);
  event       outbox;
  last        outbox;
  ids         bigint[] := '{}';
BEGIN
  FOR event IN (SELECT * FROM outbox WHERE merchant_id = p_merchant_id AND feed_position <= read_by_all ORDER BY feed_position LIMIT p_most)
               UNION ALL
               (SELECT * FROM outbox WHERE merchant_id IS NULL AND p_merchant_id IS NULL AND feed_position <= read_by_all
                 ORDER BY merchant_id, feed_position LIMIT p_most) LOOP
    EXIT WHEN event.created_at >= p_before OR event.id > checked_id OR EXISTS (SELECT FROM deliveries WHERE outbox_id = event.id);
    event.created_at := greatest(event.created_at, last.created_at);
    last := event;
    ids := ids || event.id;
  END LOOP;
  IF ids = '{}' THEN
    RETURN;
  END IF;

  INSERT INTO archived_feeds AS known SELECT p_merchant_id, last.feed_position, last.created_at WHERE p_merchant_id IS NOT NULL
  ON CONFLICT (merchant_id) DO UPDATE SET feed_position = excluded.feed_position, occurred_at = greatest(known.occurred_at, excluded.occurred_at);
  -- Of addresses and devices. An erasure finds a customer's payments by the others.
  PERFORM forget_tries(ARRAY(SELECT unnest((SELECT risk_keys[3:4] FROM payments WHERE id = stream_id)) FROM outbox WHERE id = ANY (ids)), last.created_at);
  RETURN QUERY
  DELETE FROM outbox WHERE id = ANY (ids)
  RETURNING created_at, jsonb_build_object('created_at', iso_time(created_at), 'stream_id', stream_id, 'merchant_id', merchant_id, 'type', type,
                                           'feed_position', feed_position, 'is_replay', is_replay, 'body', impersonal_event(body::jsonb)::text);
END $$;

CREATE FUNCTION archive_events(p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE plpgsql AS $$
DECLARE
  merchant text;
  taken    int;
BEGIN
  FOR merchant IN SELECT id FROM merchants UNION ALL SELECT NULL LOOP
    RETURN QUERY SELECT * FROM archive_events_of(merchant, p_before, p_most);
    GET DIAGNOSTICS taken = ROW_COUNT;
    p_most := p_most - taken;
    EXIT WHEN p_most = 0;
  END LOOP;
END $$;

CREATE FUNCTION archive_webhooks(p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE sql AS $$
  DELETE FROM webhook_inbox w WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM webhook_inbox WHERE due_at IS NULL AND received_at < p_before ORDER BY received_at LIMIT p_most))
  RETURNING received_at, to_jsonb(w) - 'due_at' || jsonb_build_object('received_at', iso_time(received_at), 'notice', impersonal_notice(notice)::text)
$$;

-- One row for each delivery that has ended, with its attempts. Outbox ids follow time, so the oldest come first.
CREATE FUNCTION archive_deliveries(p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE sql AS $$
  WITH oldest AS MATERIALIZED (
    SELECT outbox_id, endpoint_id FROM deliveries
     WHERE due_at IS NULL OR (SELECT status FROM webhook_endpoints WHERE id = endpoint_id) = 'REMOVED' ORDER BY outbox_id, endpoint_id LIMIT p_most
  ), ended AS (
    DELETE FROM deliveries d USING oldest
     WHERE (d.outbox_id, d.endpoint_id) = (oldest.outbox_id, oldest.endpoint_id) AND d.begun_at < p_before
    RETURNING d.*
  ), attempts AS (
    DELETE FROM delivery_attempts a USING ended WHERE (a.outbox_id, a.endpoint_id) = (ended.outbox_id, ended.endpoint_id) RETURNING a.*
  )
  SELECT created_at, jsonb_build_object('created_at', iso_time(created_at), 'event_id', event_id, 'endpoint_id', endpoint_id, 'attempts', made)
    FROM ended LEFT JOIN (
      SELECT outbox_id, endpoint_id, jsonb_agg(jsonb_build_object('attempted_at', iso_time(attempted_at), 'duration_ms', duration_ms,
                                                                  'http_status', http_status, 'failure', failure) ORDER BY number) AS made
        FROM attempts GROUP BY outbox_id, endpoint_id) grouped USING (outbox_id, endpoint_id)
$$;

CREATE FUNCTION archive_screenings(p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE sql AS $$
  WITH old AS MATERIALIZED (
    SELECT id, risk_keys, created_at FROM payment_methods WHERE cardinality(risk_keys) > 2 AND created_at < p_before ORDER BY created_at LIMIT p_most
  ), cleared AS (
    UPDATE payment_methods SET risk_keys = risk_keys[1:2] WHERE id = ANY (ARRAY(SELECT id FROM old))
  )
  SELECT forget_tries(risk_keys[3:4], created_at) FROM old;

  WITH ended AS (
    DELETE FROM screenings WHERE record_id = ANY (ARRAY(
      SELECT record_id FROM screenings s WHERE created_at < p_before AND (SELECT is_undecided(p) FROM payments p WHERE id = s.record_id) IS NOT TRUE
       ORDER BY created_at LIMIT p_most)) RETURNING *
  ), hits AS (
    DELETE FROM rule_hits WHERE record_id = ANY (ARRAY(SELECT record_id FROM ended)) RETURNING *
  ), unmarked AS (
    UPDATE payments SET is_screened = false WHERE id = ANY (ARRAY(SELECT record_id FROM ended))
  )
  SELECT created_at, jsonb_build_object('created_at', iso_time(created_at), 'record_id', record_id, 'version', version, 'review', review,
                                        'signals', impersonal_signals(coalesce(later_signals, signals))::text, 'hits', fired)
    FROM ended LEFT JOIN (
      SELECT record_id, jsonb_agg(jsonb_build_object('rule', rule, 'action', action, 'is_shadow', is_shadow)) AS fired FROM hits GROUP BY record_id
    ) grouped USING (record_id)
$$;

-- Only a line that its record can stand in for, as archived_line() has it: the record's one line, which agrees with it, and has no
-- copy in another file. The file's months must be closed, and it must have no break left.
CREATE FUNCTION archive_lines(p_before timestamptz, p_most int) RETURNS SETOF archived_row LANGUAGE plpgsql AS $$
DECLARE
  closed_until timestamptz := start_of_day(month_after((last_close()).month));
  file         settlement_files;
  ids          bigint[];
BEGIN
  -- Neither a run nor a load takes a step meanwhile.
  IF closed_until IS NULL OR NOT pg_try_advisory_xact_lock(hashtext('cuadre.reconcile')) THEN
    RETURN;
  END IF;
  SELECT * INTO file FROM settlement_files f
   WHERE status = 'LOADED' AND stage IS NULL AND bank_account IS NULL AND coalesce(archived_up_to_row, 0) < last_row AND received_at < p_before
     AND upper(covers) <= closed_until AND (keeps_repeats OR new_rows = row_count) AND NOT is_changing(psp_account)
     AND NOT EXISTS (SELECT FROM breaks WHERE in_file = f.id AND status <> 'RESOLVED') AND NOT is_being_withdrawn(f)
   ORDER BY received_at LIMIT 1 FOR UPDATE;
  -- A withdrawal may have committed while we waited for the row.
  IF NOT FOUND OR is_being_withdrawn(file) THEN
    RETURN;
  END IF;

  ids := ARRAY(
    SELECT l.id FROM lines_of(file, file.line_base + coalesce(file.archived_up_to_row, 0)) l,
           LATERAL (SELECT * FROM line_matches WHERE line_id = l.id LIMIT 1) m, LATERAL (SELECT * FROM our_records WHERE id = m.subject_id LIMIT 1) r
     WHERE l.id <= file.line_base + coalesce(file.archived_up_to_row, 0) + p_most AND l.kind IN ('CHARGE', 'REFUND') AND NOT l.is_reversal
       AND l.replaced_by IS NULL AND l.occurred_at < closed_until AND m.matched_by <> 'amount' AND NOT m.is_foreign
       AND (l.amount, l.currency) = (r.amount, r.currency) AND r.succeeded AND NOT (SELECT is_external FROM payments WHERE id = r.payment_id)
       AND (SELECT line_id FROM line_matches WHERE subject_id = r.id AND line_id <> l.id LIMIT 1) IS NULL
       AND (SELECT id FROM breaks WHERE subject_id = r.id AND line_id IS NOT NULL LIMIT 1) IS NULL
       AND (SELECT id FROM spare_rows WHERE likeness = l.likeness LIMIT 1) IS NULL);
  UPDATE settlement_files SET archived_up_to_row = coalesce(archived_up_to_row, 0) + p_most WHERE id = file.id;
  RETURN QUERY SELECT NULL::timestamptz, NULL::jsonb WHERE ids = '{}';  -- Nothing to write, and yet a step.

  INSERT INTO archived_sums
  SELECT file.id, tstzrange(min(occurred_at), max(occurred_at + slack_ms * interval '1 ms'), '[]'),
         (psp_account, batch, kind, currency, net_currency, count(*), sum(signed_amount(l)), sum(gross), sum(fee))::line_sum
    FROM settlement_lines l WHERE id = ANY (ids) GROUP BY psp_account, batch, kind, currency, net_currency;
  RETURN QUERY
  DELETE FROM settlement_lines l WHERE id = ANY (ids)
  RETURNING occurred_at, jsonb_build_object(
    'occurred_at', iso_time(occurred_at), 'file_id', file_id, 'file_row', file_row, 'psp_account', psp_account, 'batch', batch, 'kind', kind,
    'record_id', (SELECT subject_id FROM line_matches WHERE line_id = l.id), 'psp_reference', psp_reference, 'own_reference', own_reference,
    'amount', amount, 'currency', currency, 'fee', fee, 'net', net, 'net_currency', net_currency);
END $$;

CREATE TYPE archive_object AS (name text, lines text);

-- One step. An object is named by its kind's count of steps, so a step that dies after writing is written over by its repeat.
-- It has its owner's rights, since no role may delete an event.
CREATE FUNCTION take_for_archive(p_most int) RETURNS SETOF archive_object LANGUAGE plpgsql SECURITY DEFINER
SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET jit = off SET work_mem = '64MB' SET search_path FROM CURRENT AS $$
DECLARE
  kind record;
BEGIN
  FOR kind IN SELECT name, days, coalesce((steps->name)::bigint, 0) + 1 AS step
                FROM (SELECT steps FROM archive WHERE starts_at <= now() FOR UPDATE SKIP LOCKED) begun,
                     (VALUES (1, 'deliveries', 30), (2, 'events', 90), (3, 'webhooks', 90), (4, 'screenings', 90), (5, 'lines', 90)) kinds (turn, name, days)
               ORDER BY turn LOOP
    -- By the hour, so that objects are not tiny.
    RETURN QUERY EXECUTE format(
      $q$SELECT $3 || '/month=' || to_char(at AT TIME ZONE 'UTC', 'YYYY-MM') || '/' || $4, string_agg(content || E'\n', '' ORDER BY at)
           FROM (SELECT at, content::text FROM %I($1, $2)) taken GROUP BY 1$q$, 'archive_' || kind.name)
      USING date_trunc('hour', now()) - kind.days * interval '24 hours', p_most, kind.name, lpad(kind.step::text, 10, '0');
    IF FOUND THEN
      UPDATE archive SET steps = steps || jsonb_build_object(kind.name, kind.step);
      RETURN;
    END IF;
  END LOOP;
END $$;

REVOKE EXECUTE ON FUNCTION take_for_archive FROM PUBLIC;
GRANT EXECUTE ON FUNCTION take_for_archive TO cuadre_app;
