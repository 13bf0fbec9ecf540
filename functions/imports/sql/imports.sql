-- Payments and refunds that an older system made. They have no events, and importing one again changes nothing.
-- p_record is an ImportedRecord of functions/contract/operator-api/imports.ts.

CREATE TYPE import_answer AS ENUM ('imported', 'known', 'differs', 'order_in_doubt', 'payment_not_found', 'exceeds_charge');

CREATE TYPE imported_charge AS (id uuid, "orderId" text, "pspReference" text, amount bigint, currency text, "createdAt" timestamptz);

-- Without a start date, all that is imported lies before it.
CREATE FUNCTION predates_start(p_account text, p_time timestamptz) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT starts_on IS NULL OR p_time < start_of(a) FROM psp_accounts a WHERE name = p_account
$$;

-- The merchant may have moved to another account since the charge was made or imported.
CREATE FUNCTION payment_exported_as(m merchants, p_reference text) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT coalesce(payment_named(m.psp_account, p_reference), (
    SELECT id FROM (SELECT id, merchant_id FROM payments WHERE p_reference IN (psp_reference, charge_reference) OFFSET 0) named
     WHERE merchant_id = m.id ORDER BY id LIMIT 1))
$$;

CREATE FUNCTION book_imported_charge(p_merchant_id text, p_account text, r imported_charge, p_is_external boolean DEFAULT false)
RETURNS payments LANGUAGE plpgsql AS $$
DECLARE
  payment payments;
BEGIN
  PERFORM end_payment(p, 'FAILED', 'superseded') FROM (
    SELECT p FROM payments p WHERE merchant_id = p_merchant_id AND order_id = r."orderId" AND part = '' AND status = 'CREATED'
       FOR NO KEY UPDATE) unsent;

  -- An order's first charge takes the whole order. A further one is a fact too, and becomes a part. The rows have
  -- one id, so only the first that finds its part free is stored.
  INSERT INTO payments (id, merchant_id, psp_account, order_id, part, amount, captured_amount, currency, status,
                        psp_reference, metadata, created_at, captured_at, is_imported, is_external, predates_us)
  SELECT r.id, p_merchant_id, p_account, r."orderId", part, r.amount, r.amount, r.currency, 'CAPTURED', r."pspReference", '{}',
         r."createdAt", r."createdAt", true, p_is_external, NOT p_is_external AND predates_start(p_account, r."createdAt")
    FROM unnest(ARRAY['', r."pspReference", r.id::text]) AS free (part)
  ON CONFLICT DO NOTHING
  RETURNING * INTO STRICT payment;

  PERFORM post_principal('charge', payment.id, NULL, payment, r.amount, r.currency, r."createdAt");
  RETURN payment;
END $$;

CREATE FUNCTION import_charge(m merchants, p_record jsonb) RETURNS import_answer LANGUAGE plpgsql AS $$
DECLARE
  r       imported_charge := jsonb_populate_record(NULL::imported_charge, p_record);
  payment payments;
BEGIN
  SELECT * INTO payment FROM payments WHERE id = payment_exported_as(m, r."pspReference");
  IF FOUND THEN
    RETURN CASE WHEN (payment.merchant_id, payment.order_id, payment.amount, payment.currency)
                     = (m.id, r."orderId", r.amount, r.currency) THEN 'known' ELSE 'differs' END;
  ELSIF EXISTS (SELECT FROM payments p WHERE merchant_id = m.id AND order_id = r."orderId"
                   AND is_undecided(p) AND status <> 'CREATED' AND psp_reference IS NULL) THEN
    RETURN 'order_in_doubt';  -- That payment may prove to be this very charge.
  END IF;

  PERFORM book_imported_charge(m.id, m.psp_account, r);
  -- The next run looks again at the lines that came before it.
  INSERT INTO awaited_records (record_id, psp_account, since, is_change)
  SELECT unnest(unmatched_about(ARRAY[r.id])), m.psp_account, 'epoch', false ON CONFLICT DO NOTHING;
  RETURN 'imported';
END $$;

-- A refund with no reference is known by its amount, its time, and its number among those that share both.
CREATE FUNCTION import_refund(p_payment_id uuid, p_record jsonb) RETURNS import_answer LANGUAGE plpgsql AS $$
DECLARE
  r       record;
  payment payments;
  refund  refunds;
BEGIN
  SELECT * INTO r FROM jsonb_to_record(p_record) AS (
    id uuid, "refundReference" text, amount bigint, currency text, "createdAt" timestamptz, occurrence int);
  SELECT * INTO payment FROM payments WHERE id = p_payment_id AND is_imported FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN 'payment_not_found';
  END IF;

  SELECT * INTO refund FROM refunds WHERE payment_id = payment.id AND psp_reference = r."refundReference";
  IF NOT FOUND THEN
    -- One that a webhook brought bears the time at which we heard of it.
    SELECT * INTO refund FROM refunds
     WHERE payment_id = payment.id AND amount = r.amount AND origin = 'PSP' AND status <> 'FAILED'
       AND (created_at = r."createdAt" OR (created_at > r."createdAt" AND NOT is_imported))
       AND (psp_reference IS NULL OR r."refundReference" IS NULL)
     ORDER BY id OFFSET CASE WHEN r."refundReference" IS NULL THEN r.occurrence - 1 ELSE 0 END LIMIT 1;
  END IF;
  UPDATE refunds SET psp_reference = coalesce(psp_reference, r."refundReference"), created_at = r."createdAt", is_imported = true
   WHERE id = refund.id AND origin = 'PSP' AND amount = r.amount;
  IF payment.currency <> r.currency OR refund.amount <> r.amount THEN
    RETURN 'differs';
  ELSIF refund.id IS NOT NULL THEN
    RETURN 'known';
  ELSIF payment.psp_refunded_amount + r.amount > payment.amount THEN
    RETURN 'exceeds_charge';
  END IF;

  INSERT INTO refunds (id, payment_id, merchant_id, origin, amount, status, psp_reference, created_at, succeeded_at,
                       is_imported, predates_us)
  VALUES (r.id, payment.id, payment.merchant_id, 'PSP', r.amount, 'SUCCEEDED', r."refundReference", r."createdAt", r."createdAt",
          true, payment.predates_us AND predates_start(payment.psp_account, r."createdAt"));
  UPDATE payments SET psp_refunded_amount = psp_refunded_amount + r.amount WHERE id = payment.id;
  PERFORM post_principal('refund', r.id, '0', payment, -r.amount, r.currency, r."createdAt");
  RETURN 'imported';
END $$;

CREATE FUNCTION import_record(m merchants, p_record jsonb) RETURNS import_answer LANGUAGE plpgsql AS $$
BEGIN
  IF p_record->>'type' = 'CHARGE' THEN
    RETURN import_charge(m, p_record);
  END IF;
  RETURN import_refund((SELECT id FROM payments WHERE id = payment_exported_as(m, p_record->>'pspReference') AND merchant_id = m.id), p_record);
END $$;

-- Each record's outcome, in order. None if there is no such merchant.
CREATE FUNCTION import_records(p_merchant_id text, p_operator text, p_records jsonb)
RETURNS SETOF import_answer LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
  merchant merchants;
  outcomes import_answer[];
BEGIN
  SELECT * INTO merchant FROM merchants WHERE id = p_merchant_id;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  PERFORM pg_advisory_xact_lock(hashtext('cuadre.import'));
  outcomes := ARRAY(SELECT import_record(merchant, r) FROM jsonb_array_elements(p_records) r);
  PERFORM mark_orders_of(ARRAY(SELECT (r->>'id')::uuid FROM jsonb_array_elements(p_records) r));

  PERFORM audit(p_operator, 'imported', json_build_object('merchantId', merchant.id, 'records', count(*)))
     FROM unnest(outcomes) outcome WHERE outcome = 'imported' HAVING count(*) > 0;
  RETURN QUERY SELECT unnest(outcomes);
END $$;
