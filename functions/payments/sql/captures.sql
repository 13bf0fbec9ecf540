-- The PSP takes the money, or takes its capture back.

-- A capture's webhook can arrive after that of its reversal. So after any reversal, a capture must name its charge.
CREATE FUNCTION may_be_reversed(p payments, p_charge_reference text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p.reversed_charges IS NOT NULL AND coalesce(p_charge_reference = ANY (p.reversed_charges), true)
$$;

-- Notes a dated capture or reversal, unless a later one is recorded. Of two at one time, the reversal is the later.
CREATE FUNCTION note_if_latest(p payments, o charge_outcome) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  UPDATE payments SET news_at = o."asOf"
   WHERE id = p.id AND (news_at IS NULL OR (o."asOf", o.kind = 'reversed') > (news_at, captured_at IS NULL));
  RETURN FOUND;
END $$;

CREATE FUNCTION capture_payment(p payments, p_reference text, p_charge_reference text, p_amount bigint, p_currency text)
RETURNS effect LANGUAGE plpgsql AS $$
BEGIN
  IF NOT is_undecided(p) OR may_be_reversed(p, p_charge_reference) OR p.is_unwanted OR p.currency <> p_currency
     -- A hold may be captured in part at the PSP, unless we have asked for a sum.
     OR p_amount <> coalesce(p.amount_to_capture, (CASE WHEN p.is_hold THEN least(p_amount, p.amount) END), p.amount) THEN
    RETURN book_charge_if_unexpected(p, p_reference, p_charge_reference, p_amount, p_currency);
  END IF;

  p.status := 'CAPTURED';
  p.captured_amount := p_amount;
  p.captured_at := now();
  p.amount_to_capture := CASE WHEN p.is_hold THEN p_amount END;
  p.psp_reference := p_reference;
  p.charge_reference := p_charge_reference;
  p.decline_code := NULL;
  p.psp_decline_code := NULL;
  p := move_payment(p, 'PaymentCaptured');
  PERFORM post_principal('charge', p.id, cardinality(p.reversed_charges)::text, p, p_amount, p_currency);

  IF p.is_screened THEN
    PERFORM open_break(p.id, 'STATUS_MISMATCH', p_subject => 'unreviewed:' || p.id,
                       p_detail => 'It was captured at the PSP, though nobody had approved it. Refund it, or resolve this.') WHERE lacks_approval(p);
  END IF;

  -- A young payment that was never reversed can have neither break.
  IF p.reversed_charges IS NOT NULL OR p.created_at <= now() - unknown_outcome_limit() THEN
    PERFORM review_refund_cover(p), resolve_break(p.id::text, 'UNRESOLVED_OUTCOME');
  END IF;
  RETURN 'captured';
END $$;

-- The reversal of a charge that we never booked is only remembered.
CREATE FUNCTION reverse_charge(p payments, o charge_outcome) RETURNS effect LANGUAGE plpgsql AS $$
DECLARE
  -- After a partial capture, the PSP may name the amount of the whole hold.
  amount bigint := coalesce(nullif(p.captured_amount, 0), o.amount);
BEGIN
  IF o."chargeReference" = ANY (p.reversed_charges) THEN
    RETURN 'already_recorded';
  END IF;
  p.reversed_charges := p.reversed_charges || o."chargeReference";

  IF has_extra_charge(p.id, o."pspReference") THEN
    PERFORM move_payment(p), post_principal('extra_charge_reversed', p.id, o."chargeReference", p, -o.amount, o.currency);
    PERFORM resolve_break(unmatched_subject(p.id, o."pspReference", NULL), 'DUPLICATE_AT_PSP');
    RETURN 'reversed';
  ELSIF p.captured_at IS NULL OR coalesce(p.charge_reference, p.psp_reference) NOT IN (o."chargeReference", o."pspReference") THEN
    PERFORM review_refund_cover(move_payment(p));
    RETURN 'ignored';
  END IF;

  -- The PSP may try again, so the order stays taken and recovery follows the payment.
  p.status := CASE WHEN p.status IN ('FAILED', 'CANCELLED') THEN p.status ELSE 'REVERSED' END;
  p.first_attempt_at := now();
  p.due_at := next_try_at(now());
  p.reversed_amount := greatest(p.reversed_amount, p.captured_amount);
  p.captured_amount := 0;
  p.captured_at := NULL;
  p.psp_reference := o."pspReference";
  p := move_payment(p, 'PaymentReversed');
  PERFORM post_principal('charge_reversed', p.id, o."chargeReference", p, -amount, o.currency);

  -- If the charge was an unexpected one, its break ends with it.
  PERFORM resolve_break(p.id::text, reason) FROM unnest(ARRAY['STATUS_MISMATCH', 'CURRENCY_MISMATCH', 'AMOUNT_MISMATCH']) AS reason;
  PERFORM review_refund_cover(p), review_unwanted_charge(p.id);
  RETURN 'reversed';
END $$;

-- A capture that is taken back can leave refunds with nothing behind them. That is a break for as long as it lasts.
CREATE FUNCTION review_refund_cover(p payments) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF p.reversed_charges IS NULL THEN
    RETURN;
  ELSIF p.refunded_amount + p.psp_refunded_amount > p.captured_amount THEN
    PERFORM open_break(p.id, 'AMOUNT_MISMATCH', p_subject => 'reversed:' || p.id, p_psp_amount => p.captured_amount,
                       p_psp_currency => p.currency, p_detail => 'The capture was taken back, but it has refunds.');
  ELSE
    PERFORM resolve_break('reversed:' || p.id, 'AMOUNT_MISMATCH');
  END IF;
END $$;
