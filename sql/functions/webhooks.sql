-- p_notice is a Notice of functions/psp/port.ts. It can reach only the records of the account that signed it.
CREATE OR REPLACE FUNCTION apply_notice(p_account text, p_notice jsonb) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  outcome   jsonb := p_notice->'outcome';
  record_id uuid;
BEGIN
  SELECT id INTO record_id FROM our_records
   WHERE id = (p_notice->>'ourId')::uuid AND kind = p_notice->>'kind' AND psp_account = p_account;

  IF NOT FOUND THEN
    RETURN 'unmatched';
  ELSIF p_notice->>'kind' = 'CHARGE' THEN
    RETURN record_charge_outcome(record_id, outcome);
  ELSE
    RETURN record_refund_outcome(record_id, outcome);
  END IF;
END $$;

CREATE OR REPLACE FUNCTION store_webhook(p_account text, p_event_id text, p_notice jsonb)
RETURNS void LANGUAGE sql AS $$
  INSERT INTO webhook_inbox (psp_account, event_id, notice, due_at)
  VALUES (p_account, p_event_id, p_notice, next_try_at(now())) ON CONFLICT DO NOTHING
$$;

-- An event that matches nothing is tried for an hour. If it says that money moved, it then becomes a break.
CREATE OR REPLACE FUNCTION apply_webhook_if_waiting(p_account text, p_event_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  webhook    webhook_inbox;
  applied_as text;
  is_done    boolean;
BEGIN
  SELECT * INTO webhook FROM webhook_inbox
   WHERE psp_account = p_account AND event_id = p_event_id AND due_at IS NOT NULL FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  applied_as := apply_notice(p_account, webhook.notice);
  is_done := applied_as <> 'unmatched' OR webhook.received_at < now() - interval '1 hour';
  UPDATE webhook_inbox SET result = applied_as, due_at = CASE WHEN NOT is_done THEN next_try_at(received_at) END
   WHERE psp_account = p_account AND event_id = p_event_id;

  IF is_done AND applied_as = 'unmatched' AND webhook.notice#>>'{outcome,kind}' = 'succeeded' THEN
    INSERT INTO breaks (psp_account, subject, reason, status, kind, psp_reference, refund_reference,
                        psp_amount, currency, psp_currency, detail)
    SELECT p_account, stray_subject(stranger_id(p_account, kind, "paymentReference", refund_reference), "paymentReference", refund_reference), 'MISSING_INTERNAL', 'OPEN', kind,
           "paymentReference", refund_reference, amount, currency, currency,
           format('Webhook %s matches nothing of ours.', p_event_id)
      FROM jsonb_to_record(webhook.notice) AS notice (kind text, "paymentReference" text, outcome jsonb),
           jsonb_to_record(outcome) AS moved ("pspReference" text, amount bigint, currency text),
           nullif("pspReference", "paymentReference") AS refund_reference
    ON CONFLICT DO NOTHING;
  END IF;
END $$;
