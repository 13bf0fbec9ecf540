-- Refunds never exceed the capture: the amount is reserved under the payment's lock, with a CHECK behind that.

CREATE TYPE refund_answer AS ENUM (
  'accepted', 'replayed', 'in_progress', 'key_reused', 'no_credentials', 'disputed', 'not_captured', 'exceeds_remaining');

CREATE FUNCTION queue_refund(r refunds) RETURNS void LANGUAGE sql AS $$
  WITH command AS (
    INSERT INTO outbox (stream_id, destination, type, body)
    VALUES (r.payment_id, 'refunds', 'SendRefund', json_build_object('refundId', r.id)) RETURNING id
  )
  UPDATE refunds SET command_id = (SELECT id FROM command) WHERE id = r.id
$$;

-- A dispute is open, or the PSP has withheld money that is not booked yet: its webhook waits until we know for which
-- dispute, or its lines are a break.
CREATE FUNCTION is_under_dispute(p payments) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT p.is_disputed
      OR EXISTS (SELECT FROM webhook_inbox WHERE payment_id = p.id AND due_at IS NOT NULL AND notice#>>'{outcome,status}' IN ('OPEN', 'LOST'))
      OR EXISTS (SELECT FROM breaks WHERE payment_id = p.id AND kind = 'CHARGEBACK' AND reason = 'MISSING_INTERNAL' AND status <> 'RESOLVED')
$$;

-- p_amount is null for all that is left. `body` is the refund or, after a refusal, the payment that explains it.
CREATE FUNCTION reserve_refund(
  p payments, p_id uuid, p_amount bigint, p_key text, p_request_hash bytea, p_reason text, OUT outcome refund_answer, OUT body text
) LANGUAGE plpgsql AS $$
DECLARE
  wanted bigint := coalesce(p_amount, refundable_amount(p));
  refund refunds;
BEGIN
  outcome := CASE WHEN p.is_external THEN 'no_credentials'
                  WHEN is_under_dispute(p) THEN 'disputed'
                  WHEN wanted BETWEEN 1 AND refundable_amount(p) THEN 'accepted'
                  WHEN p.captured_amount = 0 THEN 'not_captured' ELSE 'exceeds_remaining' END;
  IF outcome <> 'accepted' THEN
    body := payment_json(p);
    RETURN;
  END IF;

  INSERT INTO refunds (id, payment_id, merchant_id, origin, idempotency_key, request_hash, amount, reason, status, due_at)
  VALUES (p_id, p.id, p.merchant_id, 'API', p_key, p_request_hash, wanted, p_reason, 'PENDING', next_try_at(now()))
  RETURNING * INTO refund;
  PERFORM move_refund(NULL, refund), queue_refund(refund);
  body := refund_json(refund);
END $$;

-- For a refund that no request asked for. It can be made only once, since nothing is left after it.
CREATE FUNCTION refund_the_rest(p payments, p_reason text, OUT outcome refund_answer, OUT body text) LANGUAGE sql AS $$
  SELECT reserved.* FROM gen_random_uuid() AS id, reserve_refund(p, id, NULL, 'cuadre:' || id, '', p_reason) reserved
$$;
