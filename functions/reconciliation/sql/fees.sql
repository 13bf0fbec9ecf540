-- A batch that cost more than its account's price list allows is a break. `prices` is a PriceList of functions/contract/prices.ts.

-- Rounded up, so that no PSP's rounding is a difference.
CREATE FUNCTION agreed_fee(l settlement_lines, p_price jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN l.is_reversal THEN 0
              WHEN l.kind = 'CHARGE' THEN ceil(l.gross * (p_price->'percent')::numeric / 100) + coalesce((p_price->'fixed')::bigint, 0)
              WHEN l.kind = 'CHARGEBACK' THEN coalesce((p_price->'disputeFee')::bigint, 0) ELSE 0 END::bigint
$$;

CREATE FUNCTION needs_pricing(b batches) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT b.name IS NOT NULL AND b.priced_as_of IS DISTINCT FROM b.changed_at
$$;

CREATE FUNCTION files_of(b batches) RETURNS uuid[] LANGUAGE sql STABLE AS $$
  SELECT ARRAY(SELECT file_id FROM versions_in_force v WHERE (v.psp_account, v.batch, v.currency) = (b.psp_account, b.name, b.currency))
$$;

-- Reads one waiting batch's files, for all the waiting batches that lie in them. False if none was waiting.
CREATE FUNCTION examine_fees(p_run_id uuid) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  account   psp_accounts;
  file_ids  uuid[];
  batch_ids uuid[];
BEGIN
  PERFORM take_up_new_prices();
  UPDATE breaks SET status = 'OPEN' WHERE status = 'SUSPECTED' AND reason = 'FEE_MISMATCH' AND last_seen_by <> p_run_id;
  SELECT a.* INTO account FROM psp_accounts a
   WHERE prices IS NOT NULL AND NOT is_changing(name) AND EXISTS (SELECT FROM batches b WHERE psp_account = a.name AND needs_pricing(b)) LIMIT 1;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  file_ids := (SELECT files_of(b) FROM batches b WHERE psp_account = account.name AND needs_pricing(b) ORDER BY created_at, id LIMIT 1);
  batch_ids := ARRAY(SELECT id FROM batches b WHERE psp_account = account.name AND needs_pricing(b) AND files_of(b) <@ file_ids);

  -- A fee that comes back with a refund would hide an overcharge, so it does not count.
  WITH priced AS MATERIALIZED (
    SELECT batch, net_currency, l.id, file_id, occurred_at, agreed_fee(l, price) AS agreed, CASE kind WHEN 'FEE' THEN fee ELSE greatest(fee, 0) END AS charged
      FROM settlement_files f, lines_of(f) l, LATERAL (SELECT account.prices->'currencies'->net_currency AS price) list
     WHERE f.id = ANY (file_ids) AND price IS NOT NULL AND replaced_by IS NULL
       AND occurred_at >= coalesce((account.prices->>'from')::timestamp AT TIME ZONE account.time_zone, '-infinity')
  ), overcharged AS MATERIALIZED (
    SELECT b.id, batch, currency, agreed, charged, file_id, last_at FROM (
      SELECT batch, net_currency, sum(agreed)::bigint AS agreed, sum(charged)::bigint AS charged, max(occurred_at) AS last_at,
             max(file_id::text)::uuid AS file_id FROM priced GROUP BY 1, 2
    ) sums JOIN batches b ON (psp_account, name, currency) = (account.name, batch, net_currency)
     WHERE b.id = ANY (batch_ids) AND charged - agreed > coalesce((account.prices->'currencies'->currency->'tolerance')::bigint, 0)
  ), worst AS (
    SELECT batch, net_currency AS currency, jsonb_object_agg(id, agreed) AS lines FROM (
      SELECT *, row_number() OVER (PARTITION BY batch, net_currency ORDER BY charged - agreed DESC, id) AS place FROM priced
       WHERE charged > agreed AND batch IN (SELECT batch FROM overcharged)) ranked WHERE place <= 20 GROUP BY 1, 2
  ), noted AS (
    UPDATE batches b SET priced_as_of = changed_at, worst_fees = (SELECT lines FROM worst WHERE (batch, worst.currency) = (name, b.currency))
     WHERE id = ANY (batch_ids)
  )
  SELECT batch_ids FROM resolve_by_evidence(ARRAY(
           SELECT id FROM breaks WHERE reason = 'FEE_MISMATCH' AND subject = ANY (batch_ids::text[]) AND subject NOT IN (SELECT id::text FROM overcharged))),
         record_findings(p_run_id, ARRAY(
           SELECT new_finding(account.name, id::text, 'FEE_MISMATCH', internal_amount => agreed, psp_amount => charged, currency => currency,
                              psp_currency => currency, detail => format('Batch %s cost more than the price list allows.', batch),
                              in_file => file_id, in_batch => batch, dates_from => last_at) FROM overcharged))
    INTO batch_ids;
  RETURN true;
END $$;

-- A new list is held against the batches of the last 31 days that have lines from its first day on. Earlier batches keep what
-- was found under the old one.
CREATE FUNCTION take_up_new_prices() RETURNS void LANGUAGE sql AS $$
  WITH changed AS (
    UPDATE psp_accounts SET checked_prices = prices WHERE checked_prices IS DISTINCT FROM prices RETURNING name, prices
  ), marked AS (
    UPDATE batches b SET priced_as_of = CASE WHEN created_at < now() - interval '31 days' OR (
             SELECT max(moved_on) < (prices->>'from')::date FROM batch_days WHERE batch_id = b.id) THEN changed_at END
      FROM changed WHERE psp_account = changed.name
  )
  SELECT resolve_by_evidence(ARRAY(
    SELECT id FROM changed JOIN breaks ON psp_account = name WHERE prices IS NULL AND reason = 'FEE_MISMATCH' AND status <> 'RESOLVED'))
$$;
