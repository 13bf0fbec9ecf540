-- A dispute is a fact. It is always booked: above the charge, after a full refund, or in another currency.

CREATE FUNCTION is_inquiry(p_status dispute_status) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_status IN ('INQUIRY', 'CLOSED')
$$;

-- The later state wins; within a second, the one further along. But an inquiry never outranks a chargeback, whatever its date.
CREATE FUNCTION outranks(told disputes, known disputes) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN known.status IS NULL THEN true
              WHEN is_inquiry(known.status) <> is_inquiry(told.status) THEN is_inquiry(known.status)
              ELSE (told.as_of, told.status) > (known.as_of, known.status) END
$$;

-- A status shows neither a win that was overturned, nor a part that came back.
CREATE FUNCTION moves_hidden(known disputes, told disputes) RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN withheld_by(told) = 0 THEN 0 WHEN known.status = 'WON' THEN 2 ELSE (withheld_by(told) < withheld_by(known))::int END
$$;

-- The next run matches its lines anew, and drops this if nothing is awaited.
CREATE FUNCTION await_reported_moves(d disputes) RETURNS void LANGUAGE sql AS $$
  INSERT INTO awaited_records (record_id, psp_account, since, is_change)
  SELECT d.id, psp_account, CASE WHEN reported_moves(d) > 0 THEN now() ELSE 'epoch' END, reported_moves(d) > 1
    FROM payments WHERE id = d.payment_id
  ON CONFLICT (record_id) DO UPDATE SET since = excluded.since, is_change = excluded.is_change
$$;

-- Takes back what lines have said of it. One that only they knew of is closed, and then forgotten.
CREATE FUNCTION restore_dispute(d disputes) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  reported disputes := as_reported(d);
BEGIN
  PERFORM move_dispute(d, jsonb_populate_record(reported, jsonb_build_object(
    'status', coalesce(reported.status, 'CLOSED'), 'as_of', coalesce(reported.as_of, d.as_of))));
  DELETE FROM disputes WHERE id = d.id AND reported.status IS NULL;
  PERFORM await_reported_moves(d);
  RETURN 'booking_undone';
END $$;

-- The deadline may come with an event that is outranked, such as the notice of a chargeback. Within a second, an answer is the later.
CREATE FUNCTION with_response(d disputes, earlier disputes, p_state jsonb) RETURNS disputes LANGUAGE plpgsql STABLE AS $$
DECLARE
  told_at   timestamptz := p_state->>'asOf';
  deadline  timestamptz := p_state->>'respondBy';
  answered  boolean     := p_state->'isAnswered';
  is_latest boolean     := answered IS NOT NULL AND ((told_at, answered) >= (earlier.response_as_of, earlier.is_answered)) IS NOT FALSE;
BEGIN
  d.respond_by := CASE WHEN is_latest THEN coalesce(deadline, earlier.respond_by) ELSE coalesce(earlier.respond_by, deadline) END;
  d.is_answered := CASE WHEN is_latest THEN answered ELSE earlier.is_answered END;
  d.response_as_of := CASE WHEN is_latest THEN told_at ELSE earlier.response_as_of END;
  d.explanation := coalesce(earlier.explanation, p_state->>'explanation');
  d.psp_url := coalesce(earlier.psp_url, p_state->>'url');
  RETURN d;
END $$;

CREATE VIEW disputes_due_soon AS
  SELECT id FROM disputes d WHERE awaits_response(d) AND respond_by BETWEEN now() AND now() + interval '3 days';

GRANT SELECT ON disputes_due_soon TO cuadre_app;

-- p_state is a DisputeState of functions/psp/port.ts.
CREATE FUNCTION record_dispute(p_payment_id uuid, p_state jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  told    disputes := jsonb_populate_record(NULL::disputes, p_state || jsonb_build_object(
    'payment_id', p_payment_id, 'psp_reference', p_state->'pspReference', 'as_of', p_state->'asOf', 'is_guess', false));
  earlier disputes;
  dispute disputes;
BEGIN
  PERFORM lock_payment(p_payment_id);

  -- One with no name is known by its amount, until a webhook names it. But an inquiry is the chargeback of a line only
  -- if that line names it.
  SELECT * INTO earlier FROM disputes
   WHERE payment_id = p_payment_id AND (psp_reference = told.psp_reference OR (
           psp_reference IS NULL AND (amount, currency) = (told.amount, told.currency) AND (
             NOT (is_guess AND is_inquiry(told.status))
             OR (SELECT own_reference FROM settlement_lines WHERE id = booked_by_line) = told.psp_reference)))
   ORDER BY psp_reference LIMIT 1;

  -- A line that named no dispute was more likely this one's than that of another, of which no webhook has told.
  IF NOT is_inquiry(told.status) AND coalesce(is_inquiry(earlier.status), true) THEN
    PERFORM restore_dispute(guess) FROM (
      SELECT guess FROM disputes guess WHERE payment_id = p_payment_id AND is_guess AND currency = told.currency
         AND (amount = told.amount OR reported_status IS NULL)
       ORDER BY amount <> told.amount, created_at LIMIT 1) weakest;
  END IF;

  IF outranks(told, earlier)
     AND (p_state ? 'opensOnce' AND earlier.psp_reference = told.psp_reference AND earlier.status IN ('WON', 'LOST')) IS NOT TRUE THEN
    dispute := told;
    dispute.past_moves := coalesce(earlier.past_moves, 0) + moves_hidden(as_reported(earlier), earlier) + moves_hidden(earlier, told);
  ELSIF earlier.booked_by_line IS NOT NULL AND outranks(told, as_reported(earlier)) THEN
    dispute := jsonb_populate_record(earlier, jsonb_build_object(
      'reported_status', told.status, 'reported_at', told.as_of, 'is_guess', earlier.is_guess AND is_inquiry(told.status),
      'amount', CASE WHEN is_inquiry(told.status) THEN earlier.amount ELSE told.amount END,
      'past_moves', coalesce(earlier.past_moves, 0) + moves_hidden(as_reported(earlier), told)));
  ELSE
    dispute := earlier;
    dispute.past_moves := greatest(earlier.past_moves, moves_hidden(told, as_reported(earlier)));
  END IF;
  dispute.id := coalesce(earlier.id, gen_random_uuid());
  dispute.psp_reference := told.psp_reference;
  dispute.reason := coalesce(earlier.reason, told.reason);
  dispute.currency := coalesce(earlier.currency, told.currency);

  -- Money that went and came back between two webhooks posts nothing, and yet has lines to come.
  PERFORM await_reported_moves(dispute) WHERE reported_moves(dispute) > greatest(reported_moves(earlier), 1);
  RETURN move_dispute(earlier, with_response(dispute, earlier, p_state));
END $$;

-- A webhook that bears the payment's reference in place of the dispute's is about the payment's one chargeback of that
-- amount. Until there is exactly one it waits, since a guess could move the wrong sum.
CREATE FUNCTION record_dispute_event(p_payment_id uuid, p_state jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  payment payments := lock_payment(p_payment_id);
  names   text[];
BEGIN
  IF payment.psp_reference <> p_state->>'pspReference' THEN
    RETURN record_dispute(p_payment_id, p_state);
  END IF;

  names := ARRAY(SELECT psp_reference FROM disputes
                  WHERE payment_id = p_payment_id AND NOT is_inquiry(status)
                    AND (amount, currency) = ((p_state->>'amount')::bigint, p_state->>'currency')
                  ORDER BY psp_reference IS NOT DISTINCT FROM payment.psp_reference FETCH FIRST 1 ROW WITH TIES);
  IF payment.psp_reference IS NULL OR cardinality(names) <> 1 THEN
    RETURN 'unmatched';
  END IF;

  -- Version 0.1.0 stored such a webhook as a dispute of its own.
  PERFORM move_dispute(d, jsonb_populate_record(d, '{"status": "CLOSED"}')) FROM disputes d
    WHERE payment_id = p_payment_id AND psp_reference = payment.psp_reference AND psp_reference <> names[1];
  RETURN record_dispute(p_payment_id, p_state || jsonb_build_object('pspReference', names[1]));
END $$;
