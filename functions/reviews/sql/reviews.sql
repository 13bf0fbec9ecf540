-- Payments that are held until a person decides.

-- The index on a status begins with the merchant, so each merchant is asked in turn.
CREATE VIEW waiting_reviews AS
  SELECT waiting.* FROM merchants m, LATERAL (
    SELECT id, merchant_id, created_at, review_ends_at(p) AS ends_at FROM payments p
     WHERE merchant_id = m.id AND status = 'IN_REVIEW' AND created_at IS NOT NULL AND operation IS NULL OFFSET 0) waiting;

GRANT SELECT ON waiting_reviews TO cuadre_app;

-- The latest payments under the same customer or e-mail, or with the same card.
CREATE FUNCTION other_payments_of(p payments, p_most int) RETURNS SETOF payments LANGUAGE sql STABLE AS $$
  SELECT * FROM payments WHERE merchant_id = p.merchant_id AND id <> p.id AND id = ANY (ARRAY(
    SELECT record_id FROM unnest(p.risk_keys[1:2]) AS key, unnest('{true,false}'::boolean[]) AS counted, LATERAL (
      SELECT record_id FROM tries WHERE risk_key = key AND is_counted = counted ORDER BY tried_at DESC LIMIT p_most + 1) latest
    UNION ALL
    (SELECT id FROM payments WHERE (card_signals)."cardFingerprint" = (p.card_signals)."cardFingerprint" AND merchant_id = p.merchant_id
      ORDER BY created_at DESC LIMIT p_most + 1)))
   ORDER BY created_at DESC LIMIT p_most
$$;

-- A Review of functions/contract/risk.ts.
CREATE FUNCTION review_json(p payments) RETURNS jsonb LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
  SELECT jsonb_build_object(
    'payment', payment_json(p), 'merchantId', p.merchant_id, 'endsAt', iso_time(review_ends_at(p)),
    'rules', ARRAY(SELECT rule FROM rule_hits WHERE record_id = p.id AND action = 'review' AND NOT is_shadow ORDER BY rule),
    'signals', signals_of(p, '[]', p.created_at) || coalesce(later_signals, signals),
    'otherPayments', ARRAY(SELECT payment_json(other)::jsonb || '{"nextAction": null}' FROM other_payments_of(p, 10) other))
    FROM screenings WHERE record_id = p.id AND awaits_review(p)
$$;

-- False if the payment awaits no review, unless it was given this very decision before.
CREATE FUNCTION decide_review(p_operator text, p_id uuid, p_decision text, p_reason text) RETURNS boolean LANGUAGE plpgsql
SET search_path FROM CURRENT AS $$
DECLARE
  p payments := lock_payment(p_id);
BEGIN
  IF NOT awaits_review(p) THEN
    RETURN EXISTS (SELECT FROM screenings WHERE record_id = p_id AND review = p_decision);
  END IF;

  UPDATE screenings SET review = p_decision WHERE record_id = p_id;
  PERFORM audit(p_operator, 'review_' || p_decision, json_build_object('reason', p_reason, 'amount', p.amount, 'currency', p.currency),
                p_payment_id => p_id);
  PERFORM CASE p_decision WHEN 'approved' THEN accept_hold(p) ELSE refuse_hold(p, 'rejected_in_review') END;
  RETURN true;
END $$;
