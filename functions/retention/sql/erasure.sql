-- Erasing one customer. Amounts, orders, the ledger and the audit trail stay.

CREATE TYPE erasure_answer AS ENUM ('erased', 'no_such_order', 'has_other_customer', 'is_shared', 'has_open_payment', 'is_on_list');

-- p_keys are the hashes of the customer's id and e-mail, whose tries are kept for this.
CREATE FUNCTION records_of_customer(p_merchant_id text, p_keys bigint[], p_order_ids text[]) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT record_id FROM tries WHERE risk_key = ANY (p_keys)
               UNION SELECT id FROM payments WHERE merchant_id = p_merchant_id AND order_id = ANY (p_order_ids))
$$;

-- p_person has a customerId or a customerEmail, as the lists spell it.
CREATE FUNCTION rules_without(p_rules jsonb, p_person jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  list record;
BEGIN
  FOR list IN SELECT ARRAY[(place - 1)::text, 'when', key, test] AS path, value #>> '{}' AS name
                FROM generate_series(1, jsonb_array_length(p_rules)) AS place, jsonb_each(p_person), unnest('{in,notIn}'::text[]) AS test LOOP
    IF p_rules #> list.path ? list.name THEN
      p_rules := jsonb_set(p_rules, list.path, (p_rules #> list.path) - list.name);
    END IF;
  END LOOP;
  RETURN p_rules;
END $$;

CREATE FUNCTION erase_from_payments(p_ids uuid[]) RETURNS void LANGUAGE sql AS $$
  SELECT forget_tries(risk_keys, 'infinity', ARRAY[id]) FROM payments WHERE id = ANY (p_ids);
  UPDATE payments SET is_erased = true, metadata = '{}', customer_id = NULL, saves_for = NULL, method_id = NULL, method_brand = NULL,
         method_last4 = NULL, method_expiry = NULL, risk_keys = NULL, card_signals = NULL WHERE id = ANY (p_ids);
  UPDATE refunds SET reason = NULL WHERE payment_id = ANY (p_ids);
  UPDATE outbox SET body = impersonal_event(body::jsonb)::json WHERE stream_id = ANY (p_ids) AND destination = 'events';
  UPDATE idempotency_keys SET body = impersonal_record(body::jsonb)::text WHERE payment_id = ANY (p_ids) AND body IS NOT NULL;
  UPDATE webhook_inbox SET notice = impersonal_notice(notice) WHERE payment_id = ANY (p_ids);
$$;

-- Recovery then has the PSP forget their tokens, which takes the PSP's own name for the customer.
CREATE FUNCTION erase_from_methods(p_ids uuid[]) RETURNS void LANGUAGE sql AS $$
  SELECT remove_method(id, 0), forget_tries(risk_keys, 'infinity', ARRAY[id]) FROM payment_methods WHERE id = ANY (p_ids);
  UPDATE payment_methods SET customer_id = '', paid_with = '{}', risk_keys = NULL WHERE id = ANY (p_ids);
$$;

-- It cannot be undone, so it refuses whatever is in doubt; `obstacle` is the order, customer or payment in question. Safe to repeat.
-- It has its owner's rights, since no role may change an event.
CREATE FUNCTION erase_customer(
  p_operator text, p_reason text, p_merchant_id text, p_person jsonb, p_keys bigint[] DEFAULT NULL, p_order_ids text[] DEFAULT NULL,
  OUT outcome erasure_answer, OUT obstacle text, OUT erased json
) LANGUAGE plpgsql SECURITY DEFINER SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET search_path FROM CURRENT AS $$
DECLARE
  customer    text   := p_person->>'customerId';
  record_ids  uuid[] := records_of_customer(p_merchant_id, p_keys, p_order_ids);
  payment_ids uuid[] := ARRAY(SELECT id FROM payments WHERE id = ANY (record_ids));
  method_ids  uuid[] := ARRAY(SELECT id FROM payment_methods WHERE (merchant_id, customer_id) = (p_merchant_id, customer));
  live_rules  jsonb  := rule_set_json(p_merchant_id)->'rules';
BEGIN
  PERFORM FROM payments WHERE id = ANY (payment_ids) ORDER BY id FOR NO KEY UPDATE;
  SELECT * INTO outcome, obstacle FROM (
    SELECT 'no_such_order'::erasure_answer, asked FROM unnest(p_order_ids) AS asked
     WHERE NOT EXISTS (SELECT FROM payments WHERE merchant_id = p_merchant_id AND order_id = asked)
    UNION ALL
    SELECT 'has_other_customer', customer_id FROM (
      SELECT customer_id FROM payments WHERE id = ANY (payment_ids)
      UNION SELECT customer_id FROM payment_methods WHERE id = ANY (record_ids)
    ) named WHERE customer_id <> coalesce(customer, '')
    UNION ALL SELECT 'is_shared', NULL FROM tries WHERE risk_key = p_keys[2] AND record_id IS NULL
    UNION ALL SELECT 'has_open_payment', id::text FROM payments p WHERE id = ANY (payment_ids) AND is_undecided(p)
    UNION ALL SELECT 'is_on_list', NULL WHERE rules_without(live_rules, p_person) <> live_rules
  ) obstacles ORDER BY 1 LIMIT 1;
  IF FOUND THEN
    RETURN;
  END IF;

  outcome := 'erased';
  PERFORM erase_from_payments(payment_ids), erase_from_methods(method_ids);
  DELETE FROM psp_customers WHERE (merchant_id, customer_id) = (p_merchant_id, customer);
  DELETE FROM tries WHERE risk_key = ANY (p_keys);
  UPDATE screenings SET signals = impersonal_signals(signals), later_signals = impersonal_signals(later_signals)
   WHERE record_id = ANY (payment_ids || method_ids);
  UPDATE rule_sets SET rules = rules_without(rules, p_person) WHERE merchant_id = p_merchant_id AND rules <> rules_without(rules, p_person);

  erased := json_build_object('payments', cardinality(payment_ids), 'paymentMethods', cardinality(method_ids));
  PERFORM audit(p_operator, 'customer_erased', (erased::jsonb || jsonb_build_object('merchantId', p_merchant_id, 'reason', p_reason))::json);
END $$;

REVOKE EXECUTE ON FUNCTION erase_customer FROM PUBLIC;
GRANT EXECUTE ON FUNCTION erase_customer TO cuadre_app;
