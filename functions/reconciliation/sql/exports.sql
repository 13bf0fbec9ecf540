-- For `cuadre reconcile`, whose database is thrown away.

-- Nearly every charge has one line and one record, which name only each other, and agree. No other line or record can bear on
-- those, so they are counted and dropped, and the run has only the rest to look at.
CREATE FUNCTION drop_agreeing_charges() RETURNS bigint LANGUAGE plpgsql SET work_mem = '256MB' SET jit = off SET enable_nestloop = off
SET search_path FROM CURRENT AS $$
BEGIN
  CREATE TEMPORARY TABLE agreeing AS
  WITH named AS MATERIALIZED (
    SELECT l.id AS line_id, r.id AS record_id, succeeded AND NOT is_reversal AND (l.amount, l.currency) = (r.amount, r.currency) AS agrees
      FROM (SELECT id, is_reversal, amount, currency, psp_reference AS name FROM settlement_lines WHERE kind = 'CHARGE'
            UNION ALL
            SELECT id, is_reversal, amount, currency, charge_reference FROM settlement_lines
             WHERE kind = 'CHARGE' AND charge_reference IS NOT NULL AND charge_reference IS DISTINCT FROM psp_reference) l
      JOIN our_records r ON r.psp_reference = name AND r.kind = 'CHARGE'
  )
  SELECT line_id, record_id FROM named n
   WHERE agrees AND NOT EXISTS (SELECT FROM (SELECT line_id FROM named GROUP BY 1 HAVING count(*) > 1) twice WHERE line_id = n.line_id)
     AND NOT EXISTS (SELECT FROM (SELECT record_id FROM named GROUP BY 1 HAVING count(*) > 1) twice WHERE record_id = n.record_id);

  -- Much quicker than deleting nearly all of them.
  CREATE TEMPORARY TABLE other_lines AS SELECT * FROM settlement_lines WHERE NOT EXISTS (SELECT FROM agreeing WHERE line_id = id);
  CREATE TEMPORARY TABLE other_records AS SELECT * FROM exported_records WHERE NOT EXISTS (SELECT FROM agreeing WHERE record_id = id);
  TRUNCATE settlement_lines, exported_records;
  INSERT INTO settlement_lines TABLE other_lines;
  INSERT INTO exported_records TABLE other_records;
  RETURN count(*) FROM agreeing;
END $$;
