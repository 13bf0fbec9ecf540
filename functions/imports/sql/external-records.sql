-- Payments and refunds that a merchant made without Cuadre, and reports with its own key. They are booked as imported
-- ones are, and their lines are awaited. Every lookup is held to the merchant's own payments.

-- A wallet's references may repeat another wallet's. A reference of a payment that Cuadre made is always that payment.
CREATE FUNCTION report_external_payment(m merchants, p_account text, p_record jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  r       imported_charge := jsonb_populate_record(NULL::imported_charge, p_record);
  payment payments;
BEGIN
  SELECT * INTO payment FROM (SELECT * FROM payments WHERE r."pspReference" IN (psp_reference, charge_reference) OFFSET 0) named
   WHERE merchant_id = m.id AND (psp_account = p_account OR NOT is_external);
  IF FOUND THEN
    RETURN json_build_object('id', payment.id, 'outcome', CASE
      WHEN (payment.psp_account, payment.order_id, payment.amount, payment.currency) = (p_account, r."orderId", r.amount, r.currency)
      THEN 'known' ELSE 'differs' END);
  END IF;

  payment := book_imported_charge(m.id, p_account, r, p_is_external => true);
  RETURN json_build_object('id', payment.id, 'outcome', CASE WHEN EXISTS (
    SELECT FROM payments p WHERE merchant_id = m.id AND order_id = r."orderId" AND id <> payment.id
       AND (status NOT IN ('FAILED', 'CANCELLED') OR keeps_money(p))
  ) THEN 'recorded_beside_another' ELSE 'recorded' END);
END $$;

CREATE FUNCTION report_external_refund(m merchants, p_account text, p_record jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  paid_by uuid := (
    SELECT id FROM (SELECT * FROM payments WHERE psp_reference = p_record->>'pspReference' OFFSET 0) named
     WHERE merchant_id = m.id AND psp_account = p_account AND is_external);
  outcome import_answer := import_refund(paid_by, p_record);
BEGIN
  RETURN json_build_object(
    'id', (SELECT id FROM refunds WHERE payment_id = paid_by AND psp_reference = p_record->>'refundReference'),
    'outcome', CASE outcome WHEN 'imported' THEN 'recorded' ELSE outcome::text END);
END $$;

-- A merchant's reports and withdrawals take turns, so two copies of one report cannot both find it new.
CREATE FUNCTION lock_external_records(p_merchant_id text) RETURNS void LANGUAGE sql AS $$
  SELECT pg_advisory_xact_lock(hashtext('cuadre.external'), hashtext(p_merchant_id))
$$;

-- An ExternalReceipts of functions/contract/resources.ts, or null if the merchant may not report to that account.
CREATE FUNCTION report_external_records(p_merchant_id text, p_account text, p_payments jsonb, p_refunds jsonb)
RETURNS json LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  merchant merchants;
  charged  json[];
  refunded json[];
BEGIN
  SELECT m.* INTO merchant FROM merchants m JOIN psp_accounts a ON a.reporting_merchant = m.id
   WHERE m.id = p_merchant_id AND a.name = p_account;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  PERFORM lock_external_records(p_merchant_id);
  charged := ARRAY(SELECT report_external_payment(merchant, p_account, r) FROM jsonb_array_elements(p_payments) r);
  refunded := ARRAY(SELECT report_external_refund(merchant, p_account, r) FROM jsonb_array_elements(p_refunds) r);
  PERFORM mark_orders_of(ARRAY(SELECT payment_id FROM our_records WHERE id = ANY (ARRAY(
    SELECT (receipt->>'id')::uuid FROM unnest(charged || refunded) receipt))));
  RETURN json_build_object('payments', charged, 'refunds', refunded);
END $$;

-- What lines have booked on it goes too. It gives up its reference, so the next run matches those lines anew, with a
-- corrected report if there is one. Its order is free again.
CREATE FUNCTION withdraw_external_payment(p_id uuid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  PERFORM fail_refund(r, NULL, 'withdrawn') FROM refunds r WHERE payment_id = p_id AND status <> 'FAILED';
  PERFORM restore_dispute(d) FROM disputes d WHERE payment_id = p_id;

  payment := lock_payment(p_id);
  payment.reversed_charges := ARRAY[payment.psp_reference];
  PERFORM post_principal('charge_reversed', p_id, 'withdrawn', payment, -payment.captured_amount, payment.currency, payment.captured_at);
  payment.status := 'REVERSED';
  payment.captured_amount := 0;
  payment.captured_at := NULL;
  payment.psp_reference := NULL;
  PERFORM end_payment(move_payment(payment), 'CANCELLED', 'withdrawn');
  -- The breaks of those lines may open again, and are then no longer about this payment or its order.
  UPDATE breaks SET payment_id = NULL, order_id = NULL WHERE payment_id = p_id AND reason = 'MISSING_INTERNAL';
END $$;

-- It has its owner's rights, so that the payments' role needs none on the audit trail.
CREATE FUNCTION audit_withdrawn_record(p_id uuid, p_reason text) RETURNS void LANGUAGE sql
SECURITY DEFINER SET search_path FROM CURRENT AS $$
  SELECT audit('merchant:' || merchant_id, 'record_withdrawn', json_strip_nulls(json_build_object(
           'reason', p_reason, 'pspAccount', psp_account, 'pspReference', psp_reference, 'refundId', refund_id,
           'refundReference', own_reference, 'amount', amount, 'currency', currency)), p_payment_id => payment_id)
    FROM our_records WHERE id = p_id
$$;

REVOKE EXECUTE ON FUNCTION audit_withdrawn_record FROM PUBLIC;
GRANT EXECUTE ON FUNCTION audit_withdrawn_record TO cuadre_payments;

-- p_id is a payment's or a refund's. Returns the payment, or null if the merchant has reported no such record.
CREATE FUNCTION withdraw_external_record(p_merchant_id text, p_id uuid, p_reason text)
RETURNS json LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  payment payments;
  refund  refunds;
BEGIN
  PERFORM lock_external_records(p_merchant_id);
  SELECT * INTO payment FROM payments
   WHERE id = coalesce((SELECT payment_id FROM refunds WHERE id = p_id AND is_imported), p_id)
     AND merchant_id = p_merchant_id AND is_external FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  SELECT * INTO refund FROM refunds WHERE id = p_id;
  IF refund.status = 'SUCCEEDED' THEN
    PERFORM audit_withdrawn_record(p_id, p_reason);
    PERFORM fail_refund(refund, NULL, 'withdrawn');
  ELSIF refund.id IS NULL AND payment.status = 'CAPTURED' THEN
    PERFORM audit_withdrawn_record(p_id, p_reason);
    PERFORM withdraw_external_payment(p_id);
  END IF;
  RETURN payment_json(lock_payment(payment.id));
END $$;
