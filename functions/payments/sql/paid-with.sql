-- How a payment was paid. The PSP tells that in parts and in any order, so what is known stays. p_paid_with is a PaidWith of
-- functions/psp/port.ts.

-- Changes the row only in memory, so that an ordinary payment is still written once.
CREATE FUNCTION described(p payments, p_paid_with jsonb) RETURNS payments LANGUAGE plpgsql AS $$
BEGIN
  IF p.is_erased THEN
    RETURN p;
  END IF;
  p.method_brand := coalesce(p.method_brand, p_paid_with->>'brand');
  p.method_last4 := coalesce(p.method_last4, p_paid_with->>'last4');
  p.method_expiry := coalesce(p.method_expiry, (p_paid_with->>'expYear')::int * 100 + (p_paid_with->>'expMonth')::int);
  p.card_signals := jsonb_populate_record(p.card_signals, p_paid_with->'signals');
  IF p.saves_for IS NULL THEN
    RETURN p;
  END IF;

  p_paid_with := p_paid_with - 'signals';
  IF p.method_id IS NULL AND p_paid_with ? 'token' THEN
    p.method_id := save_paid_method(p, p_paid_with || jsonb_strip_nulls(card_of(p)));
  ELSE
    UPDATE payment_methods m SET token = best_token(m, p_paid_with), paid_with = (p_paid_with - 'token') || paid_with
     WHERE id = p.method_id AND status IN ('ACTIVE', 'PROCESSING');
  END IF;
  RETURN p;
END $$;

CREATE FUNCTION card_of(p payments) RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT jsonb_build_object('brand', p.method_brand, 'last4', p.method_last4, 'expMonth', p.method_expiry % 100, 'expYear', p.method_expiry / 100)
$$;

-- For what comes with no change of status. A method that is saved after the payment's outcome was told has an event of its own.
CREATE FUNCTION describe_payment(p_id uuid, p_paid_with jsonb) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  known payments := lock_payment(p_id);
  p     payments := described(known, p_paid_with);
BEGIN
  IF p.is_screened AND p.status = 'CAPTURED' AND p_paid_with ? 'signals' THEN
    PERFORM screen_card(p);
  END IF;
  IF (p.method_id, card_of(p), p.card_signals) IS NOT DISTINCT FROM (known.method_id, card_of(known), known.card_signals) THEN
    RETURN 'already_recorded';
  END IF;
  PERFORM move_payment(p, CASE WHEN p.method_id IS DISTINCT FROM known.method_id AND p.status IN ('AUTHORIZED', 'CAPTURED')
                               THEN 'PaymentMethodSaved'::event_type END);
  RETURN 'described';
END $$;
