CREATE FUNCTION may_be_foreign(p_account text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM psp_accounts a WHERE name = p_account AND (is_shared OR now() < start_of(a)))
$$;

-- An event that cannot be booked goes to a person at once, unless it names a payment of the older system's.
CREATE FUNCTION flag_unapplied(p_account text, p_event jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  reference text := p_event->>'paymentReference';
  payment   payments;
BEGIN
  SELECT * INTO payment FROM payments WHERE id = payment_of_webhook(p_account, p_event);
  IF NOT FOUND AND p_event->>'ourId' IS NULL AND reference IS NOT NULL AND may_be_foreign(p_account) THEN
    RETURN 'not_ours';
  END IF;

  PERFORM record_findings(NULL, ARRAY[new_finding(
            p_account, 'webhook:' || (p_event->>'eventId'), 'MISSING_INTERNAL', merchant_id => payment.merchant_id,
            payment_id => payment.id, order_id => payment.order_id, psp_reference => reference, psp_amount => said.amount,
            currency => said.currency, psp_currency => said.currency,
            detail => format('The %s %s. Look it up at the PSP.', concat_ws(' ', 'event', said.name), said.problem))])
     FROM jsonb_to_record(p_event->'outcome') AS said (name text, problem text, amount bigint, currency text);
  RETURN 'flagged';
END $$;

-- A token can come before the outcome that names its payment, and then waits if its customer is ours.
CREATE FUNCTION apply_method_event(p_account text, p_event jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  outcome jsonb := p_event->'outcome';
  method  uuid  := coalesce(
    (SELECT id FROM payment_methods WHERE id = (p_event->>'ourId')::uuid AND psp_account = p_account),
    (SELECT id FROM payment_methods WHERE (psp_account, psp_reference) = (p_account, outcome->>'pspReference')));
  payment uuid  := payment_of_webhook(p_account, p_event);
BEGIN
  IF outcome->>'kind' = 'forgotten' THEN
    PERFORM forget_token(p_account, outcome->>'token');
  ELSIF method IS NOT NULL THEN
    PERFORM record_method_outcome(method, outcome);
  ELSIF payment IS NOT NULL AND outcome ? 'paidWith' THEN
    RETURN describe_payment(payment, outcome->'paidWith');
  ELSE
    RETURN CASE WHEN EXISTS (SELECT FROM psp_customers WHERE (psp_account, reference) = (p_account, outcome->>'customer'))
                THEN 'unmatched' ELSE 'ignored' END;
  END IF;
  RETURN 'described';
END $$;

-- p_event is a WebhookEvent of functions/psp/port.ts. It can reach only the records of the account that signed it.
CREATE FUNCTION apply_webhook(p_account text, p_event jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  topic     text   := p_event->>'kind';
  outcome   jsonb  := p_event->'outcome';
  record_id uuid;
BEGIN
  IF topic = 'REPORT' THEN
    PERFORM queue_report(p_account, outcome->>'locator', outcome->>'fileName');
    RETURN 'queued';
  ELSIF topic = 'METHOD' THEN
    RETURN apply_method_event(p_account, p_event);
  ELSIF topic = 'OTHER' THEN
    RETURN flag_unapplied(p_account, p_event);
  END IF;

  SELECT id INTO record_id FROM our_records
   WHERE id = (p_event->>'ourId')::uuid AND kind = topic AND psp_account = p_account;
  IF FOUND THEN
    RETURN CASE topic WHEN 'CHARGE' THEN record_charge_outcome(record_id, outcome)
                      ELSE record_refund_outcome(record_id, outcome) END;
  END IF;

  -- What began at the PSP bears no id of ours, or only its payment's.
  record_id := coalesce(
    payment_named(p_account, p_event->>'paymentReference', p_event->>'chargeReference'),
    (SELECT id FROM payments
      WHERE id = (p_event->>'ourId')::uuid AND psp_account = p_account AND p_event->>'paymentReference' IS NULL));
  IF record_id IS NULL AND p_event->>'ourId' IS NULL AND may_be_foreign(p_account) THEN
    -- A refund or a dispute may yet prove to be of a payment that is still to be recovered or imported.
    RETURN CASE topic WHEN 'CHARGE' THEN 'not_ours' ELSE 'not_ours_so_far' END;
  END IF;

  RETURN CASE WHEN record_id IS NULL THEN 'unmatched'
              WHEN topic = 'CHARGE'  THEN record_charge_outcome(record_id, outcome)
              WHEN topic = 'REFUND'  THEN record_psp_refund(record_id, outcome)
              ELSE record_dispute_event(record_id, outcome) END;
END $$;

CREATE FUNCTION payment_of_webhook(p_account text, p_event jsonb) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((SELECT payment_id FROM our_records WHERE id = (p_event->>'ourId')::uuid AND psp_account = p_account),
                  payment_named(p_account, p_event->>'paymentReference', p_event->>'chargeReference'));
END $$;

-- Applying it would change nothing: the payment is captured just so, and nothing new is told of its card.
CREATE FUNCTION only_confirms(p payments, o charge_outcome) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  told payments;
BEGIN
  IF ((o.kind = 'succeeded' OR (o."isCapturedUnlessHeld" AND NOT p.is_hold)) AND o."asOf" IS NULL AND p.status = 'CAPTURED'
      AND p.psp_reference = o."pspReference" AND p.captured_amount = o.amount AND p.currency = o.currency AND p.reversed_charges IS NULL
      AND (o."chargeReference" IS NULL OR o."chargeReference" = p.charge_reference) AND p.saves_for IS NULL AND p.is_screened IS NOT TRUE) IS NOT TRUE THEN
    RETURN false;
  END IF;
  told := described(p, o."paidWith");
  RETURN (told.method_brand, told.method_last4, told.method_expiry, told.card_signals::text)
         IS NOT DISTINCT FROM (p.method_brand, p.method_last4, p.method_expiry, p.card_signals::text);
END $$;

-- True if it is yet to be applied. Of one that only confirms a capture, little is kept. One that only describes a payment
-- which is described already is not worth a row.
CREATE FUNCTION store_webhook(p_account text, p_event_id text, p_event jsonb) RETURNS boolean LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  p payments;
BEGIN
  SELECT * INTO p FROM payments WHERE id = (p_event->>'ourId')::uuid AND psp_account = p_account;
  IF p_event->>'kind' = 'METHOD' AND p.method_brand IS NOT NULL AND p.saves_for IS NULL THEN
    RETURN false;
  ELSIF p_event->>'kind' = 'CHARGE' THEN
    IF only_confirms(p, jsonb_populate_record(NULL::charge_outcome, p_event->'outcome')) THEN
      INSERT INTO webhook_inbox (psp_account, event_id, notice, result, payment_id)
      VALUES (p_account, p_event_id, bare_notice(p_event), 'already_recorded', p.id) ON CONFLICT DO NOTHING;
      RETURN false;
    END IF;
  END IF;
  INSERT INTO webhook_inbox (psp_account, event_id, notice, due_at) VALUES (p_account, p_event_id, p_event, next_try_at(now())) ON CONFLICT DO NOTHING;
  RETURN true;
END $$;

CREATE FUNCTION bare_notice(p_event jsonb) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('kind', 'CHARGE', 'outcome', jsonb_build_object('kind', p_event#>'{outcome,kind}'))
$$;

-- The break that a webhook becomes if it never matches; none if it says that no money moved.
CREATE FUNCTION finding_for(w webhook_inbox) RETURNS SETOF finding LANGUAGE sql STABLE AS $$
  SELECT new_finding(
           w.psp_account,
           unmatched_subject(unmatched_id(w.psp_account, line_kind, payment_reference, own_reference),
                         payment_reference, own_reference),
           'MISSING_INTERNAL', line_kind, psp_reference => payment_reference, own_reference => own_reference,
           psp_amount => amount, currency => currency, psp_currency => currency,
           detail => format('Webhook %s about %s matches no single record of ours.', w.event_id, "pspReference"))
    FROM jsonb_to_record(w.notice) AS notice (kind text, "paymentReference" text, "chargeReference" text, outcome jsonb),
         coalesce("paymentReference", "chargeReference") AS payment_reference,
         jsonb_to_record(outcome) AS moved ("pspReference" text, amount bigint, currency text),
         nullif("pspReference", payment_reference) AS own_reference, replace(kind, 'DISPUTE', 'CHARGEBACK') AS line_kind
   WHERE kind = 'DISPUTE' OR outcome->>'kind' IN ('succeeded', 'reversed') OR outcome ? 'isCapturedUnlessHeld'
$$;

CREATE FUNCTION repeats_capture(p_event jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN p_event->>'kind' = 'CHARGE' AND p_event#>>'{outcome,kind}' IN ('succeeded', 'authorized') AND EXISTS (
    SELECT FROM payments, jsonb_to_record(p_event->'outcome') AS said ("pspReference" text, amount bigint)
     WHERE id = (p_event->>'ourId')::uuid AND (psp_reference, captured_amount) = ("pspReference", said.amount));
END $$;

-- A webhook that matches nothing may be waiting for its payment to be recovered. It becomes a break after an hour,
-- and is tried ever more rarely for 30 days.
CREATE FUNCTION apply_webhook_if_waiting(p_account text, p_event_id text) RETURNS void LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  webhook    webhook_inbox;
  waited     interval;
  applied_as effect;
BEGIN
  SELECT * INTO webhook FROM webhook_inbox
   WHERE psp_account = p_account AND event_id = p_event_id AND due_at IS NOT NULL FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  applied_as := apply_webhook(p_account, webhook.notice);
  waited := now() - webhook.received_at;
  UPDATE webhook_inbox
     SET result = applied_as, payment_id = payment_of_webhook(p_account, notice),
         -- If it only confirms a capture that is already recorded, its kind is kept and its details are dropped.
         notice = CASE WHEN applied_as = 'already_recorded' AND repeats_capture(notice) THEN bare_notice(notice)
                       WHEN applied_as <> 'unmatched' THEN notice #- '{outcome,paidWith}' #- '{outcome,customer}' ELSE notice END,
         due_at = CASE WHEN applied_as IN ('unmatched', 'not_ours_so_far') AND waited < interval '30 days'
                       THEN greatest(next_try_at(received_at), now() + waited / 10) END
   WHERE psp_account = p_account AND event_id = p_event_id;

  IF waited < interval '1 hour' THEN
    RETURN;
  ELSIF applied_as = 'unmatched' THEN
    PERFORM record_findings(NULL, ARRAY[f]) FROM finding_for(webhook) f;
  ELSE
    PERFORM resolve_break(subject, reason) FROM finding_for(webhook);
  END IF;
END $$;
