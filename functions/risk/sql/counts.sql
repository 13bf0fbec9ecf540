-- What a customer, an e-mail, an address, a device or a card has lately tried. A count reads only the latest tries, and none
-- that was blocked, so a bot's thousandth try costs what its tenth did.

-- As `countedTries` of functions/contract/limits.ts.
CREATE FUNCTION most_counted() RETURNS int LANGUAGE sql IMMUTABLE AS $$
  SELECT 200
$$;

-- In the order of payments.risk_keys.
CREATE FUNCTION key_names() RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
  SELECT '{customer,email,ip,device}'::text[]
$$;

-- The bank said no to the card, or a rule did once the bank had told of it. A fault of ours or of the PSP's says nothing about the customer.
CREATE FUNCTION is_decline(p_code text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT p_code IN ('card_declined', 'insufficient_funds', 'expired_card', 'incorrect_card_details', 'authentication_required',
                    'authentication_failed', 'blocked')
$$;

-- 'open' is for one that awaits its customer or its bank.
CREATE FUNCTION fate_of(p_status text, p_decline_code text, p_reference text, p_lease_end timestamptz) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN is_decline(p_decline_code) THEN 'declined'
              WHEN p_decline_code IS NOT NULL THEN NULL
              WHEN p_status = 'PROCESSING' AND p_reference IS NULL THEN CASE WHEN p_lease_end > now() THEN 'in flight' END
              WHEN p_status IN ('PROCESSING', 'REQUIRES_ACTION') THEN 'open'
              WHEN p_status IN ('IN_REVIEW', 'AUTHORIZED', 'CAPTURED', 'ACTIVE') THEN 'accepted' END
$$;

-- `saved_card` is null for a payment.
CREATE FUNCTION latest_tries(p_key bigint, p_from timestamptz, p_until timestamptz)
RETURNS TABLE (record_id uuid, tried_at timestamptz, fate text, person text, saved_card text) LANGUAGE sql STABLE AS $$
  SELECT record_id, tried_at, record.* FROM (
    SELECT * FROM tries WHERE risk_key = p_key AND is_counted AND record_id IS NOT NULL AND tried_at > p_from AND tried_at <= p_until
     ORDER BY tried_at DESC LIMIT most_counted()) latest, LATERAL (
    SELECT fate_of(status, decline_code, psp_reference, due_at), coalesce(customer_id, risk_keys[2]::text), NULL
      FROM payments WHERE id = record_id
    UNION ALL
    SELECT fate_of(status, decline_code, psp_reference, due_at), customer_id, concat(paid_with->'last4', paid_with->'expMonth', paid_with->'expYear')
      FROM payment_methods WHERE id = record_id LIMIT 1) record
$$;

-- p_signal is such as "declinesByEmail:60", for that many minutes up to p_until. Null if the payment has no such key.
CREATE FUNCTION count_of(p_signal text, p payments, p_until timestamptz) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  parts       text[]      := regexp_match(p_signal, '^(payments|declines)By(\w+):(\d+)$');
  counts_all  boolean     := parts[1] = 'payments';
  since       timestamptz := p.created_at - parts[3]::int * interval '1 minute';
  key         bigint      := p.risk_keys[array_position(key_names(), lower(parts[2]))];
  fingerprint text        := (p.card_signals)."cardFingerprint";
BEGIN
  IF key IS NOT NULL THEN
    RETURN count(*) FROM latest_tries(key, since, p_until) WHERE record_id <> p.id AND (counts_all OR fate = 'declined');
  ELSIF parts[2] = 'Card' AND fingerprint IS NOT NULL THEN
    RETURN count(*) FROM (
      SELECT decline_code FROM payments
       WHERE (card_signals)."cardFingerprint" = fingerprint AND merchant_id = p.merchant_id AND created_at > since AND created_at <= p_until
         AND id <> p.id AND is_off_session IS NOT TRUE
       ORDER BY created_at DESC LIMIT most_counted()) latest WHERE counts_all OR is_decline(decline_code);
  END IF;
  RETURN NULL;
END $$;
