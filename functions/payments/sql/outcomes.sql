-- What a PSP can say of a charge, in an answer, a lookup or a webhook: a ChargeOutcome of functions/psp/port.ts.
-- Each kind has one function, with all of its guards.

CREATE TYPE charge_outcome_kind AS ENUM (
  'succeeded', 'reversed', 'authorized', 'action_required', 'declined', 'rejected', 'not_received', 'capture_refused',
  'cancelled', 'nothing_to_cancel', 'released', 'pending', 'accepted', 'cancel_refused', 'unknown', 'not_found');

CREATE TYPE charge_outcome AS (
  kind charge_outcome_kind, "pspReference" text, "chargeReference" text, amount bigint, currency text, "asOf" timestamptz,
  "declineCode" text, "pspCode" text, "nextAction" json, "lifetimeMs" bigint, since timestamptz, cause text,
  "isCapturedUnlessHeld" boolean, "beatsAutomaticCapture" boolean, "canBeTriedAgain" boolean, "paidWith" jsonb, "pendingMs" bigint,
  "expiresAt" timestamptz, "isUndescribed" boolean
);

-- p_status_when_asked is the payment's status when recovery asked the PSP.
CREATE FUNCTION record_charge_outcome(p_id uuid, p_outcome jsonb, p_status_when_asked text DEFAULT NULL)
RETURNS effect LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  p      payments       := lock_payment(p_id);
  o      charge_outcome := jsonb_populate_record(NULL::charge_outcome, p_outcome);
  result effect;
BEGIN
  IF p_outcome ? 'calls' THEN
    PERFORM note_psp_calls(p_id, NULL, p_outcome->'calls');
  END IF;

  -- A PSP that dates its events may retry a capture under the same reference. So it is named by the reversals before it.
  IF o.kind IN ('succeeded', 'reversed') AND o."asOf" IS NOT NULL AND coalesce(p.psp_reference = o."pspReference", true) THEN
    IF NOT note_if_latest(p, o) THEN
      RETURN 'ignored';
    END IF;
    o."chargeReference" := concat_ws('#', o."pspReference", cardinality(p.reversed_charges));
  END IF;

  -- What the PSP says of another payment under this id describes nothing. The first outcome's event has how it was paid.
  IF p.psp_reference <> o."pspReference" THEN
    o."paidWith" := NULL;
  ELSIF o."paidWith" IS NOT NULL AND p.status <> 'CAPTURED' AND NOT is_held(p) THEN
    p := described(p, o."paidWith");
  END IF;

  CASE o.kind
    WHEN 'succeeded'         THEN result := capture_payment(p, o."pspReference", o."chargeReference", o.amount, o.currency);
    WHEN 'reversed'          THEN result := reverse_charge(p, o);
    WHEN 'authorized'        THEN result := record_authorization(p, o);
    WHEN 'action_required'   THEN result := record_required_action(p, o);
    WHEN 'declined'          THEN result := record_decline(p, o, p_status_when_asked);
    WHEN 'rejected'          THEN result := record_rejection(p, o);
    WHEN 'not_received'      THEN result := record_not_received(p);
    WHEN 'capture_refused'   THEN result := record_refused_capture(p, o."pspReference", o."pspCode");
    WHEN 'cancelled'         THEN result := record_cancellation(p, o."pspReference");
    WHEN 'nothing_to_cancel' THEN result := record_nothing_to_cancel(p, o);
    WHEN 'released'          THEN result := record_release(p, o);
    WHEN 'pending', 'accepted', 'cancel_refused', 'unknown', 'not_found' THEN result := 'ignored';
  END CASE;

  IF o."paidWith" IS NOT NULL AND (result <> 'captured' OR is_held(p) OR p.is_screened) THEN
    PERFORM describe_payment(p_id, o."paidWith");
  END IF;
  IF result IN ('already_recorded', 'ignored') AND look_again_later(p_id, o) THEN
    RETURN 'undecided';
  END IF;
  RETURN result;
END $$;

-- It is undecided, and p_reference is not that of some other payment which the PSP made under its id.
CREATE FUNCTION awaits_outcome(p payments, p_reference text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT is_undecided(p) AND coalesce(p.psp_reference = p_reference, true)
$$;

-- For an outcome that decides nothing: sets when recovery looks next. False if the payment needs no further look.
-- Once the PSP has named the payment, it is only ever looked up, so its token is dropped.
CREATE FUNCTION look_again_later(p_id uuid, o charge_outcome) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  p payments := lock_payment(p_id);
BEGIN
  IF NOT is_undecided(p) OR (p.status = 'CREATED' AND o."pspReference" IS NULL) THEN
    RETURN false;
  END IF;

  IF o.kind IN ('authorized', 'pending') THEN
    p.action_expires_at := NULL;  -- The customer has finished, so there is something to cancel now.
  END IF;
  p.psp_reference := coalesce(p.psp_reference, o."pspReference");
  p.psp_request := CASE WHEN o."pspReference" IS NULL THEN p.psp_request END;
  p.pending_until := coalesce(p.pending_until, now() + o."pendingMs" * interval '1 ms');
  p.due_at := CASE WHEN is_idle_hold(p) THEN next_look_at_hold(p.first_attempt_at)
                   WHEN awaits_review(p) THEN review_ends_at(p)
                   WHEN is_taking_its_time(p) THEN greatest(next_try_at(now()), now() + (now() - p.created_at) / 10)
                   ELSE greatest(next_try_at(p.first_attempt_at), order_held_until(p)) END;
  p.status := CASE WHEN p.status = 'REVERSED' OR is_held(p) THEN p.status
                   WHEN p.status = 'REQUIRES_ACTION' AND o.kind <> 'pending' THEN p.status
                   WHEN p.psp_reference IS NULL THEN 'UNKNOWN' ELSE 'PROCESSING' END;
  p := move_payment(p);

  IF is_abandoned(p) THEN
    PERFORM begin_operation(p_id, 'CANCEL');
  ELSIF is_taking_its_time(p) THEN
    PERFORM resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  -- No hold lasts much longer than a month, so the webhook about its end was lost.
  ELSIF NOT (is_idle_hold(p) OR awaits_review(p)) OR p.first_attempt_at < now() - interval '35 days' THEN
    PERFORM flag_if_long_undecided(p_id, p.first_attempt_at, o.kind::text, o.cause);
  END IF;
  RETURN true;
END $$;

-- p_status is FAILED or CANCELLED. Either frees the order.
CREATE FUNCTION end_payment(p payments, p_status text, p_decline_code text, p_psp_code text DEFAULT NULL, p_reference text DEFAULT NULL)
RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT is_undecided(p) OR (p.psp_reference IS NOT NULL AND p.psp_reference IS DISTINCT FROM p_reference) THEN
    RETURN CASE WHEN p.status IN ('FAILED', 'CANCELLED') THEN 'already_recorded' ELSE 'ignored' END;
  END IF;

  p.status := p_status;
  p.decline_code := p_decline_code;
  p.psp_decline_code := p_psp_code;
  p.psp_reference := p_reference;
  PERFORM move_payment(p, ('Payment' || initcap(p_status))::event_type), resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  RETURN lower(p_status);
END $$;

-- A decline can be older than a reversal, so it ends a REVERSED payment only if the PSP was asked while the payment was so.
-- The same goes for a hold whose capture was reversed before we heard of it. No other hold can be declined.
CREATE FUNCTION record_decline(p payments, o charge_outcome, p_status_when_asked text) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF p.decline_code = 'blocked' OR (is_held(p) AND p.reversed_charges IS NULL)
     OR ((is_held(p) OR p.status = 'REVERSED') AND p_status_when_asked IS DISTINCT FROM p.status) THEN
    RETURN 'ignored';
  ELSIF o."canBeTriedAgain" AND p.next_action IS NOT NULL AND awaits_outcome(p, o."pspReference") THEN
    RETURN cancel_at_psp(p, o."pspReference", o."declineCode", o."pspCode");
  END IF;
  RETURN end_payment(p, 'FAILED', o."declineCode", o."pspCode", o."pspReference");
END $$;

-- A decline is about the charge. A rejection is about one call, and proves nothing of an earlier one.
CREATE FUNCTION record_rejection(p payments, o charge_outcome) RETURNS effect LANGUAGE sql AS $$
  SELECT record_hits(p, (with_block(NULL, 'cuadre.cannotHold')).hits, false) WHERE is_undecided(p) AND o."declineCode" = 'blocked';
  -- One that is blocked is never sent, whoever tries.
  SELECT CASE WHEN is_on_only_attempt(p) OR o."declineCode" = 'blocked' THEN end_payment(p, 'FAILED', o."declineCode", o."pspCode") ELSE 'ignored' END
$$;

CREATE FUNCTION record_not_received(p payments) RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT is_on_only_attempt(p) THEN
    RETURN 'ignored';
  END IF;

  p.status := 'CREATED';
  p.due_at := now() + key_retention();
  p := move_payment(p);
  RETURN CASE WHEN p.is_unwanted THEN cancel_payment(p, NULL) ELSE 'not_received' END;
END $$;

-- p_calls are NotedCalls of functions/psp/port.ts.
CREATE FUNCTION note_psp_calls(p_payment_id uuid, p_refund_id uuid, p_calls jsonb) RETURNS void LANGUAGE sql AS $$
  INSERT INTO psp_calls AS known (payment_id, refund_id, call, is_retry, result, http_status, code, request_id)
  SELECT p_payment_id, p_refund_id, call, "isRetry", result, "httpStatus", code, "requestId"
    FROM jsonb_to_recordset(p_calls) AS noted (call text, "isRetry" boolean, result text, "httpStatus" int, code text, "requestId" text)
  ON CONFLICT ON CONSTRAINT call_is_noted_once DO UPDATE SET last_at = now(), times = known.times + 1
$$;
