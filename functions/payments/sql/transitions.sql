-- The only functions that change a status. The caller locks the payment, checks its guard, changes the row in memory
-- and passes it here. The move, its event and its transfer then commit together, so a race has one winner.

CREATE TYPE event_type AS ENUM (
  'PaymentRequiresAction', 'PaymentInReview', 'PaymentAuthorized', 'PaymentCaptured', 'PaymentFailed', 'PaymentCancelled', 'PaymentReversed',
  'PaymentMethodSaved', 'UnexpectedCharge', 'RefundRequested', 'RefundSucceeded', 'RefundFailed', 'DisputeOpened', 'DisputeClosed');

-- What came of a PSP's answer, a webhook or a settlement line. 'already_recorded' is for a repeat, 'ignored' for what is
-- outdated or about something else, and 'unmatched' for what must wait and be tried again.
CREATE TYPE effect AS ENUM (
  'captured', 'authorized', 'action_required', 'failed', 'cancelled', 'reversed', 'unexpected_charge', 'capture_refused',
  'not_received', 'undecided', 'refunded', 'set_back', 'disputed', 'dispute_named', 'booking_undone', 'queued',
  'described', 'flagged', 'not_ours', 'not_ours_so_far', 'unmatched', 'already_recorded', 'ignored');

-- Its refunds and disputes are changed under this lock too.
CREATE FUNCTION lock_payment(p_id uuid) RETURNS payments LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  SELECT * INTO STRICT payment FROM payments WHERE id = p_id FOR NO KEY UPDATE;
  RETURN payment;
END $$;

-- The caller has just raised last_sequence, and so holds the payment's row: outbox ids follow the sequence.
CREATE FUNCTION emit_event(p_type event_type, p payments, p_member text DEFAULT NULL, p_value json DEFAULT NULL)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  body json;
BEGIN
  p.next_action := NULL;  -- It can hold a secret of the customer's, and every subscriber would see it.
  body := to_json((gen_random_uuid(), p_type, 1, p.last_sequence, iso_time(now()), p.merchant_id, show_payment(p))::shown_event);
  IF p_member IS NOT NULL THEN  -- Added to the text, since jsonb would reorder what is there.
    body := format('%s,%s:%s}', left(body::text, -1), to_json(p_member), p_value);
  END IF;
  INSERT INTO outbox (stream_id, sequence, merchant_id, destination, type, body)
  VALUES (p.id, p.last_sequence, p.merchant_id, 'events', p_type, body);
END $$;

-- Writes only the columns that it lists. A row that was read before another event is refused, since it would undo that event's change.
CREATE FUNCTION move_payment(p payments, p_event event_type DEFAULT NULL) RETURNS payments LANGUAGE plpgsql AS $$
BEGIN
  IF NOT is_undecided(p) THEN  -- Nothing is left to send or to look up.
    p.psp_request := NULL;
    p.next_action := NULL;
    p.operation := NULL;
    p.due_at := NULL;
  END IF;

  UPDATE payments
     SET status = p.status, amount_to_capture = p.amount_to_capture, captured_amount = p.captured_amount,
         captured_at = p.captured_at, reversed_amount = p.reversed_amount, reversed_charges = p.reversed_charges,
         psp_reference = p.psp_reference, charge_reference = p.charge_reference, psp_request = p.psp_request,
         next_action = p.next_action, action_expires_at = p.action_expires_at, operation = p.operation,
         decline_code = p.decline_code, psp_decline_code = p.psp_decline_code, first_attempt_at = p.first_attempt_at,
         method_id = p.method_id, method_brand = p.method_brand, method_last4 = p.method_last4, method_expiry = p.method_expiry,
         hold_expires_at = p.hold_expires_at, pending_until = p.pending_until, card_signals = p.card_signals, due_at = p.due_at,
         last_sequence = last_sequence + (p_event IS NOT NULL)::int
   WHERE id = p.id AND last_sequence = p.last_sequence
  RETURNING * INTO STRICT p;
  IF p.is_screened THEN
    PERFORM let_saved_method_follow(p) WHERE p.saves_for IS NOT NULL;
  END IF;
  IF p_event IS NOT NULL THEN
    PERFORM emit_event(p_event, p);
  END IF;
  RETURN p;
END $$;

-- `earlier` is null for a refund that has just been inserted. Returns its payment.
CREATE FUNCTION move_refund(earlier refunds, refund refunds) RETURNS payments LANGUAGE plpgsql AS $$
DECLARE
  reserved bigint := refund.amount * ((refund.status <> 'FAILED')::int - coalesce(earlier.status <> 'FAILED', false)::int);
  payment  payments;
BEGIN
  UPDATE refunds
     SET status = refund.status, succeeded_at = refund.succeeded_at, psp_reference = refund.psp_reference,
         psp_failure_code = refund.psp_failure_code, setbacks = refund.setbacks, due_at = refund.due_at
   WHERE id = earlier.id;
  UPDATE payments
     SET refunded_amount = refunded_amount + CASE refund.origin WHEN 'API' THEN reserved ELSE 0 END,
         psp_refunded_amount = psp_refunded_amount + CASE refund.origin WHEN 'PSP' THEN reserved ELSE 0 END,
         last_sequence = last_sequence + 1
   WHERE id = refund.payment_id
  RETURNING * INTO payment;

  IF refund.status = 'SUCCEEDED' THEN
    PERFORM post_principal('refund', refund.id, refund.setbacks::text, payment, -refund.amount, payment.currency);
  ELSIF earlier.status = 'SUCCEEDED' THEN
    PERFORM post_principal('refund_returned', refund.id, earlier.setbacks::text, payment, refund.amount, payment.currency);
  END IF;
  PERFORM emit_event(CASE refund.status WHEN 'PENDING' THEN 'RefundRequested' WHEN 'SUCCEEDED' THEN 'RefundSucceeded'
                                        ELSE 'RefundFailed'::event_type END, payment, 'refund', refund_json(refund));
  RETURN payment;
END $$;

-- `earlier` is null for a new dispute.
CREATE FUNCTION move_dispute(earlier disputes, dispute disputes) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
  event   event_type;
BEGIN
  dispute.id := coalesce(dispute.id, gen_random_uuid());
  dispute.created_at := coalesce(earlier.created_at, now());
  INSERT INTO disputes SELECT dispute.* ON CONFLICT (id) DO UPDATE
     SET (status, amount, as_of, psp_reference, reason, booked_by_line, reported_status, reported_at, is_guess, past_moves,
          respond_by, is_answered, response_as_of, explanation, psp_url)
       = (excluded.status, excluded.amount, excluded.as_of, excluded.psp_reference, excluded.reason, excluded.booked_by_line,
          excluded.reported_status, excluded.reported_at, excluded.is_guess, excluded.past_moves, excluded.respond_by,
          excluded.is_answered, excluded.response_as_of, excluded.explanation, excluded.psp_url);
  IF (dispute.status, dispute.amount) = (earlier.status, earlier.amount) THEN
    RETURN 'already_recorded';
  END IF;

  -- One in another currency cannot be set against the capture, so it counts as all of it.
  UPDATE payments p SET (disputed_amount, is_disputed) = (
           SELECT sum(CASE WHEN d.currency = p.currency THEN withheld_by(d) ELSE sign(withheld_by(d))::int * p.amount END),
                  bool_or(d.status = 'OPEN')
             FROM disputes d WHERE d.payment_id = p.id)
   WHERE id = dispute.payment_id;

  -- A subscriber hears of the opening even if we first hear of the end.
  FOREACH event IN ARRAY CASE WHEN dispute.status IN ('INQUIRY', 'OPEN') THEN '{DisputeOpened}'
                              WHEN earlier.id IS NULL THEN '{DisputeOpened, DisputeClosed}' ELSE '{DisputeClosed}'::event_type[] END LOOP
    UPDATE payments SET last_sequence = last_sequence + 1 WHERE id = dispute.payment_id RETURNING * INTO payment;
    PERFORM emit_event(event, payment, 'dispute', dispute_json(dispute));
  END LOOP;

  PERFORM post_principal('dispute', dispute.id, payment.last_sequence::text, payment,
                         withheld_by(earlier) - withheld_by(dispute), dispute.currency);
  PERFORM review_unwanted_charge(dispute.payment_id);
  RETURN 'disputed';
END $$;
