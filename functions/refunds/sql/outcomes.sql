-- What can happen to a refund. Its payment is locked first, always.

CREATE TYPE refund_outcome_kind AS ENUM (
  'succeeded', 'failed', 'set_back', 'declined', 'rejected', 'not_received', 'pending', 'unknown', 'not_found');

-- A RefundOutcome of functions/psp/port.ts.
CREATE TYPE refund_outcome AS (
  kind refund_outcome_kind, "pspReference" text, amount bigint, currency text, "pspCode" text, "asOf" timestamptz, cause text,
  "mayLackOurId" boolean
);

CREATE FUNCTION lock_refund(p_id uuid) RETURNS refunds LANGUAGE sql AS $$
  SELECT lock_payment(payment_id) FROM refunds WHERE id = p_id;
  SELECT * FROM refunds WHERE id = p_id;
$$;

-- Counts the attempt before it is made, so that a worker which dies leaves its outcome unknown. Null if nothing is to be done.
CREATE FUNCTION begin_refund_attempt(p_id uuid, p_time_left_ms int) RETURNS json LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  payment payments := lock_payment((SELECT payment_id FROM refunds WHERE id = p_id));
  refund  refunds;
BEGIN
  UPDATE refunds
     SET attempts = attempts + 1, command_id = NULL, first_attempt_at = coalesce(first_attempt_at, now()),
         due_at = now() + p_time_left_ms * interval '1 ms'
   WHERE id = p_id AND status = 'PENDING'
  RETURNING * INTO refund;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  RETURN json_build_object(
    'refundId', refund.id, 'amount', refund.amount, 'currency', payment.currency, 'pspAccount', payment.psp_account,
    'paymentReference', payment.psp_reference, 'pspReference', refund.psp_reference, 'paymentId', payment.id,
    'isFirstAttempt', refund.attempts = 1, 'msSinceFirstAttempt', age_ms(refund.first_attempt_at));
END $$;

CREATE FUNCTION complete_refund(earlier refunds, p_reference text) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  refund refunds := earlier;
BEGIN
  IF earlier.status <> 'PENDING' THEN
    RETURN CASE earlier.status WHEN 'SUCCEEDED' THEN 'already_recorded' ELSE 'ignored' END;
  END IF;

  refund.status := 'SUCCEEDED';
  refund.succeeded_at := now();
  refund.psp_reference := p_reference;
  refund.psp_failure_code := NULL;
  refund.due_at := NULL;
  PERFORM fail_if_wrong_sum_is_returned(move_refund(earlier, refund));
  PERFORM review_unwanted_charge(refund.payment_id), resolve_break(refund.id::text, 'UNRESOLVED_OUTCOME');
  RETURN 'refunded';
END $$;

-- Also for a refund that had succeeded, and that the bank sent back.
CREATE FUNCTION fail_refund(earlier refunds, p_reference text, p_psp_code text) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  refund  refunds := earlier;
  payment payments;
BEGIN
  IF earlier.status = 'FAILED' THEN
    RETURN 'already_recorded';
  END IF;

  refund.status := 'FAILED';
  refund.psp_reference := p_reference;
  refund.psp_failure_code := p_psp_code;
  refund.due_at := NULL;
  payment := move_refund(earlier, refund);
  PERFORM review_unwanted_charge(payment.id), review_refund_cover(payment), reopen_if_order_is_cancelled(payment);
  PERFORM resolve_break(refund.id::text, 'UNRESOLVED_OUTCOME');
  RETURN 'failed';
END $$;

-- The refund that ended a cancelled order's break has failed.
CREATE FUNCTION reopen_if_order_is_cancelled(p payments) RETURNS void LANGUAGE sql AS $$
  WITH cancelled AS (
    UPDATE orders SET needs_review = true WHERE merchant_id = p.merchant_id AND order_id = p.order_id AND status = 'cancelled'
    RETURNING id
  )
  UPDATE breaks SET status = 'OPEN', resolution = NULL, resolved_at = NULL, psp_amount = refundable_amount(p)
   WHERE payment_id = p.id AND reason = 'CANCELLED_ORDER_CHARGED' AND resolution = 'EVIDENCE' AND refundable_amount(p) > 0
     AND EXISTS (SELECT FROM cancelled)
$$;

-- It failed, but the PSP may pay it yet. So its amount stays reserved, until the PSP or a person says how it ended.
CREATE FUNCTION set_refund_back(earlier refunds, p_reference text, p_psp_code text) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  refund refunds := earlier;
BEGIN
  IF earlier.status = 'FAILED' THEN
    RETURN 'ignored';
  END IF;

  refund.status := 'PENDING';
  refund.succeeded_at := NULL;
  refund.setbacks := earlier.setbacks + 1;
  refund.psp_reference := p_reference;
  refund.psp_failure_code := coalesce(p_psp_code, 'failed');
  refund.due_at := NULL;
  PERFORM move_refund(earlier, refund);
  PERFORM open_break(refund.id, 'UNRESOLVED_OUTCOME', p_detail => 'The refund failed, but the PSP may try it again.');
  UPDATE breaks SET psp_has_it = false WHERE subject = refund.id::text AND reason = 'UNRESOLVED_OUTCOME';
  RETURN 'set_back';
END $$;

-- A refund that the PSP made without our asking is a fact. It is booked outside the guard, even above the capture.
CREATE FUNCTION record_psp_refund(p_payment_id uuid, p_outcome jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  payment payments       := lock_payment(p_payment_id);
  o       refund_outcome := jsonb_populate_record(NULL::refund_outcome, p_outcome);
  refund  refunds;
BEGIN
  SELECT * INTO refund FROM refunds WHERE payment_id = p_payment_id AND psp_reference = o."pspReference";
  IF payment.currency <> o.currency THEN
    RETURN 'unmatched';
  ELSIF refund.id IS NULL AND o."mayLackOurId" AND EXISTS (
    SELECT FROM refunds WHERE payment_id = p_payment_id AND status = 'PENDING' AND psp_reference IS NULL AND attempts > 0
  ) THEN
    RETURN 'unmatched';  -- It may be ours, whose reference we have yet to learn.
  ELSIF refund.id IS NULL THEN
    INSERT INTO refunds (id, payment_id, merchant_id, origin, amount, status, psp_reference, due_at)
    VALUES (gen_random_uuid(), payment.id, payment.merchant_id, 'PSP', o.amount, 'PENDING', o."pspReference", now())
    RETURNING * INTO refund;
    PERFORM review_refund_cover(move_refund(NULL, refund));
  END IF;

  UPDATE refunds SET booked_by_line = NULL WHERE id = refund.id AND booked_by_line IS NOT NULL;  -- The PSP confirms it.
  RETURN record_refund_outcome(refund.id, p_outcome);
END $$;

-- The reason for a break, if the outcome bears our refund's id and yet is about another refund.
CREATE FUNCTION mismatch_of(r refunds, o refund_outcome) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN o."pspReference" IS NULL OR o."pspReference" = r.psp_reference THEN NULL
              WHEN r.psp_reference IS NOT NULL THEN 'DUPLICATE_AT_PSP'
              WHEN r.status = 'FAILED'         THEN 'STATUS_MISMATCH'
              WHEN currency <> o.currency      THEN 'CURRENCY_MISMATCH'
              WHEN r.amount <> o.amount        THEN 'AMOUNT_MISMATCH' END
    FROM payments WHERE id = r.payment_id
$$;

CREATE FUNCTION record_refund_outcome(p_id uuid, p_outcome jsonb) RETURNS effect LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  r               refunds        := lock_refund(p_id);
  o               refund_outcome := jsonb_populate_record(NULL::refund_outcome, p_outcome);
  mismatch        text           := mismatch_of(r, o);
  is_only_attempt boolean        := r.attempts = 1 AND r.psp_reference IS NULL;
BEGIN
  IF p_outcome ? 'calls' THEN
    PERFORM note_psp_calls(r.payment_id, p_id, p_outcome->'calls');
  END IF;

  IF mismatch IS NOT NULL THEN  -- Ours stays as it is, for a person to judge.
    PERFORM record_psp_refund(r.payment_id, p_outcome - 'calls');
    PERFORM open_break(p_id, mismatch, p_subject => concat_ws(':', p_id, o."pspReference"), p_psp_amount => o.amount,
                       p_psp_currency => o.currency, p_detail => format('The PSP made refund %s under this one''s id.', o."pspReference"))
      WHERE o.kind <> 'failed';
    o."pspReference" := NULL;
  ELSIF o.kind IN ('succeeded', 'set_back') THEN
    -- Of two events at one time, the setback is the later.
    IF (o."asOf", o.kind = 'set_back') <= (r.news_at, r.status = 'PENDING') THEN
      RETURN CASE WHEN (o.kind = 'set_back') = (r.status = 'PENDING') THEN 'already_recorded' ELSE 'ignored' END;
    END IF;
    UPDATE refunds SET news_at = o."asOf" WHERE id = p_id AND o."asOf" IS NOT NULL;
    RETURN CASE o.kind WHEN 'succeeded' THEN complete_refund(r, o."pspReference") ELSE set_refund_back(r, o."pspReference", o."pspCode") END;
  ELSIF o.kind = 'failed' OR (o.kind = 'declined' AND r.psp_reference IS NULL) OR (o.kind = 'rejected' AND is_only_attempt) THEN
    RETURN fail_refund(r, o."pspReference", o."pspCode");
  ELSIF o.kind = 'not_received' AND is_only_attempt THEN
    UPDATE refunds SET attempts = 0, first_attempt_at = NULL WHERE id = p_id;
  END IF;

  UPDATE refunds SET psp_reference = coalesce(psp_reference, o."pspReference"), due_at = next_try_at(created_at)
   WHERE id = p_id AND status = 'PENDING';
  IF NOT FOUND THEN
    RETURN 'ignored';
  END IF;
  PERFORM flag_if_long_undecided(p_id, r.created_at, o.kind::text, o.cause);
  RETURN 'undecided';
END $$;
