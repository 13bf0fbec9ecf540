-- Rows as the API and the events show them; see functions/contract/resources.ts.

-- A payment as the API shows it, and an event around it. With a type, making their JSON needs no query.
CREATE TYPE shown_method AS (id uuid, brand text, last4 text, "expMonth" int, "expYear" int);
CREATE TYPE shown_payment AS (
  id uuid, "orderId" text, part text, amount bigint, currency text, status text, "pendingOperation" text,
  "nextAction" json, "orderHeldUntil" text, "capturedAmount" bigint, "refundedAmount" bigint, "disputedAmount" bigint,
  "pspAccount" text, "pspReference" text, "declineCode" text, "pspDeclineCode" text, metadata json, "createdAt" text,
  "capturedAt" text, "customerId" text, "paymentMethod" shown_method, "holdExpiresAt" text
);
CREATE TYPE shown_event AS (
  "eventId" uuid, type text, version int, sequence int, "occurredAt" text, "merchantId" text, payment shown_payment
);

CREATE FUNCTION show_payment(p payments) RETURNS shown_payment LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (p.id, p.order_id, nullif(p.part, ''), p.amount, p.currency, p.status,
          CASE WHEN p.is_unwanted AND is_undecided(p) THEN 'CANCEL' ELSE p.operation END,
          CASE WHEN p.status = 'REQUIRES_ACTION' AND p.operation IS NULL THEN p.next_action END, iso_time(order_held_until(p)),
          p.captured_amount, p.refunded_amount + p.psp_refunded_amount, p.disputed_amount, p.psp_account, p.psp_reference,
          p.decline_code, p.psp_decline_code, p.metadata, iso_time(p.created_at), iso_time(p.captured_at), p.customer_id,
          CASE WHEN p.method_brand IS NOT NULL OR p.method_id IS NOT NULL
               THEN (p.method_id, p.method_brand, p.method_last4, p.method_expiry % 100, p.method_expiry / 100)::shown_method END,
          CASE WHEN is_held(p) THEN iso_time(p.hold_expires_at) END)::shown_payment;
END $$;

CREATE FUNCTION payment_json(p payments) RETURNS json LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN to_json(show_payment(p));
END $$;

CREATE FUNCTION refund_json(r refunds) RETURNS json LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN to_json(shown) FROM (
    SELECT r.id AS "refundId", r.payment_id AS "paymentId", r.amount, p.currency, r.status, r.origin, r.reason,
           r.psp_reference AS "pspReference", r.psp_failure_code AS "pspFailureCode",
           iso_time(r.created_at) AS "createdAt"
      FROM payments p WHERE p.id = r.payment_id
  ) shown;
END $$;

CREATE FUNCTION awaits_response(d disputes) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT d.status IN ('INQUIRY', 'OPEN') AND d.is_answered IS NOT TRUE
$$;

CREATE FUNCTION dispute_json(d disputes) RETURNS json LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
  RETURN to_json(shown) FROM (
    SELECT d.id AS "disputeId", d.payment_id AS "paymentId", d.amount, d.currency, d.status, d.reason,
           d.psp_reference AS "pspReference", iso_time(d.created_at) AS "createdAt", coalesce(d.explanation, d.reason) AS explanation,
           iso_time(d.respond_by) AS "respondBy", awaits_response(d) AS "awaitsResponse", d.psp_url AS "pspUrl"
  ) shown;
END $$;

-- A PspWork of functions/payments/psp-work.ts.
CREATE FUNCTION psp_work(p payments) RETURNS json LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT json_build_object(
    'paymentId', p.id, 'orderId', p.order_id, 'amount', coalesce(p.amount_to_capture, p.amount), 'currency', p.currency,
    'status', p.status, 'request', p.psp_request, 'operation', p.operation, 'operationId', p.operation_id,
    'brand', p.method_brand, 'awaitsCustomer', order_held_until(p) IS NOT NULL,
    'pspAccount', p.psp_account, 'pspReference', p.psp_reference, 'msSinceFirstAttempt', age_ms(p.first_attempt_at))
$$;

CREATE FUNCTION payment_named(p_account text, VARIADIC p_references text[]) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT id FROM payments
   WHERE psp_account = p_account AND (psp_reference = ANY (p_references) OR charge_reference = ANY (p_references))
$$;
