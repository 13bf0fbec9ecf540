-- The files and lines that the books follow.

-- Lets a query refuse a file: it raises at the first row that it finds.
CREATE FUNCTION refuse(p_cause text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  RAISE '%', p_cause;
END $$;

CREATE FUNCTION is_in_force(f settlement_files) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE f.stage WHEN 'ENTERING' THEN true WHEN 'LEAVING' THEN false ELSE f.status = 'LOADED' END
$$;

-- It has the batch's closing row, and adds up. Format 1 also let some that did not add up restate a batch.
CREATE FUNCTION is_whole(v batch_versions) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT v.closes AND (v.adds_up OR v.effect = 'REPLACES')
$$;

CREATE VIEW versions_in_force AS
  SELECT file_id, v.psp_account, batch, currency, fingerprint, closes, is_paid_out, payout_date, last_charge_at,
         is_whole(v), received_at, line_base
    FROM batch_versions v JOIN settlement_files f ON f.id = file_id WHERE is_in_force(f);

CREATE FUNCTION lines_of(f settlement_files, p_after_id bigint DEFAULT 0)
RETURNS SETOF settlement_lines LANGUAGE sql STABLE AS $$
  SELECT * FROM settlement_lines WHERE id > greatest(f.line_base, p_after_id) AND id <= f.line_base + f.last_row
$$;

-- The ids of the file's next rows, whether or not each is a line.
CREATE FUNCTION next_row_ids(f settlement_files, p_limit int) RETURNS bigint[] LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT generate_series(greatest(f.line_base, f.last_line_id) + 1, f.line_base + f.last_row) LIMIT p_limit)
$$;

CREATE FUNCTION as_read(l settlement_lines) RETURNS settlement_lines LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN l.is_amount_inferred THEN jsonb_populate_record(l, jsonb_build_object(
                'amount', abs(l.gross), 'currency', l.net_currency, 'is_amount_inferred', false))
              WHEN l.replaced_by IS NOT NULL THEN jsonb_populate_record(l, '{"replaced_by": null}') ELSE l END
$$;

CREATE FUNCTION line_json(l settlement_lines) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN to_json(shown) FROM (
    SELECT id AS "fileId", object_key AS file, l.file_row AS row, l.psp_type AS type, l.psp_reference AS "pspReference",
           l.own_reference AS "ownReference", l.amount, l.currency, l.fee, l.net, l.net_currency AS "netCurrency",
           l.batch, iso_time(l.occurred_at) AS "occurredAt", l.replaced_by AS "replacedBy"
      FROM settlement_files WHERE id = l.file_id
  ) shown;
END $$;
