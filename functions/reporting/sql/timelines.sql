-- All that is known of a payment; see functions/contract/console.ts.

-- What one transaction wrote has one time, so `place` puts a cause before its effects. Of a webhook only named fields
-- are shown, since it can hold a next action.
CREATE FUNCTION timeline_of(p payments) RETURNS TABLE (at timestamptz, place int, id bigint, entry jsonb)
LANGUAGE sql STABLE AS $$
  SELECT p.created_at, 0, 0, jsonb_build_object('kind', 'created', 'isImported', p.is_imported)
  UNION ALL
  SELECT first_at, 1, c.id, jsonb_build_object(
           'kind', 'pspCall', 'call', call, 'isRetry', is_retry, 'result', result, 'refundId', refund_id, 'httpStatus', http_status,
           'code', code, 'requestId', request_id, 'times', times, 'lastAt', iso_time(last_at))
    FROM psp_calls c WHERE payment_id = p.id
  UNION ALL
  SELECT received_at, 1, 0, jsonb_build_object(
           'kind', 'webhook', 'eventId', event_id, 'topic', notice->>'kind', 'result', result,
           'says', coalesce(notice#>>'{outcome,kind}', notice#>>'{outcome,status}'))
    FROM webhook_inbox WHERE payment_id = p.id
  UNION ALL
  SELECT at, 2, 0, entry FROM screening_entries(p.id)
  UNION ALL
  SELECT occurred_at, 2, a.id, jsonb_build_object('kind', 'action', 'action', audit_json(a))
    FROM audit_log a WHERE payment_id = p.id
  UNION ALL
  SELECT created_at, 3, o.id, jsonb_build_object(
           'kind', 'event', 'eventId', body->>'eventId', 'type', type, 'sequence', sequence, 'isReplay', is_replay,
           'isSent', feed_position IS NOT NULL, 'status', body#>>'{payment,status}',
           'capturedAmount', body#>'{payment,capturedAmount}', 'declineCode', body#>'{payment,declineCode}',
           'refund', body->'refund', 'dispute', body->'dispute')
    FROM outbox o WHERE stream_id = p.id AND destination = 'events'
  UNION ALL
  SELECT posted_at, 4, t.id, jsonb_build_object('kind', 'transfer', 'transfer', transfer_json(t))
    FROM ledger_transfers t WHERE payment_id = p.id
  UNION ALL
  SELECT p.created_at, 6, 0, jsonb_build_object('kind', 'archived', 'events', events) FROM archived_events_of(p) AS events WHERE events > 0
  UNION ALL
  SELECT received_at, 5, l.id, jsonb_build_object('kind', 'line', 'line', line_json(l))
    FROM settlement_lines l JOIN settlement_files f ON f.id = l.file_id
   WHERE l.id = ANY (ARRAY(SELECT line_id FROM line_matches WHERE subject_id = ANY (p.id || ARRAY(
           SELECT r.id FROM refunds r WHERE payment_id = p.id UNION ALL SELECT d.id FROM disputes d WHERE payment_id = p.id))))
$$;

CREATE FUNCTION payment_story(p payments, p_limit int) RETURNS json LANGUAGE sql STABLE SET enable_seqscan = off
SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'payment', found_payment_json(p),
    'refundableAmount', CASE WHEN is_under_dispute(p) THEN 0 ELSE greatest(refundable_amount(p), 0) END,
    'isUnderDispute', is_under_dispute(p),
    'review', review_json(p),
    'refunds', ARRAY(SELECT refund_json(r)::jsonb || jsonb_build_object(
                       'isSetBack', status = 'PENDING' AND setbacks > 0, 'isImported', is_imported,
                       'operator', (SELECT actor FROM audit_log WHERE payment_id = p.id AND action = 'refunded' AND actor <> 'reconciliation'
                                       AND occurred_at = r.created_at AND evidence->>'refundId' = r.id::text LIMIT 1))
                       FROM refunds r WHERE payment_id = p.id ORDER BY created_at DESC, id DESC LIMIT 100),
    'disputes', ARRAY(SELECT dispute_json(d) FROM disputes d WHERE payment_id = p.id ORDER BY created_at DESC LIMIT 100),
    'order', (SELECT order_json(o) FROM orders o WHERE merchant_id = p.merchant_id AND order_id = p.order_id),
    'breaks', ARRAY(SELECT break_json(b) FROM breaks b WHERE payment_id = p.id ORDER BY created_at LIMIT p_limit),
    'timeline', ARRAY(SELECT entry || jsonb_build_object('at', iso_time(at))
                        FROM (SELECT * FROM timeline_of(p) ORDER BY at DESC, place DESC, id DESC LIMIT p_limit) latest
                       ORDER BY at, place, id))
$$;
