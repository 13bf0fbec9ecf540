-- How a payment's money gets into the ledger.

-- Why a payment's money moved at the PSP.
CREATE TYPE movement AS ENUM (
  'charge', 'charge_reversed', 'extra_charge', 'extra_charge_reversed', 'refund', 'refund_returned', 'dispute');

-- What the PSP holds for the merchant grows by p_amount, and a settlement line is awaited for that. p_record_id is the
-- payment's, the refund's or the dispute's.
CREATE FUNCTION post_principal(
  p_kind movement, p_record_id uuid, p_detail text, p payments, p_amount bigint, p_currency text, p_moved_at timestamptz DEFAULT now()
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  holder   text := 'psp:';
  moved_on date := booking_day();
BEGIN
  IF p_moved_at <> now() THEN
    moved_on := day_of(p_moved_at);
  END IF;
  IF p.predates_us THEN
    holder := CASE WHEN (SELECT predates_us FROM our_records WHERE id = p_record_id) THEN 'other_system:' ELSE holder END;
  END IF;
  IF holder = 'psp:' AND p_amount <> 0 THEN
    INSERT INTO awaited_records (record_id, psp_account, since, is_change)
    VALUES (p_record_id, p.psp_account, p_moved_at,
            -- The next run looks at a change again. Only the first move of what we asked for, before any line, is none.
            CASE WHEN p_record_id = p.id THEN p.reversed_charges IS NOT NULL
                 WHEN p_kind = 'refund'  THEN (SELECT setbacks > 0 OR origin = 'PSP' FROM refunds WHERE id = p_record_id)
                 ELSE true END
            OR EXISTS (SELECT FROM line_matches WHERE subject_id = p_record_id))
    ON CONFLICT (record_id) DO UPDATE SET since = excluded.since, is_change = excluded.is_change;
    PERFORM undo_write_offs_about(p, p_record_id, CASE WHEN p_record_id = p.id THEN 'CHARGE' WHEN p_kind = 'dispute' THEN 'CHARGEBACK'
                                                       ELSE 'REFUND' END, p_amount);
  END IF;
  PERFORM post_transfer(cause_of(p_kind::text, p_record_id::text, p_detail), holder || p.psp_account, 'merchant:' || p.merchant_id,
                        p_amount, p_currency, p.id, moved_on);
END $$;
