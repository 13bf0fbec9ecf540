import { type Database, scalar } from "../platform/database.ts";

const FIND = `
  SET LOCAL work_mem = '256MB'; SET LOCAL jit = off; SET LOCAL enable_nestloop = off;
  CREATE TEMPORARY TABLE agreeing ON COMMIT DROP AS
  WITH named AS MATERIALIZED (
    SELECT l.id AS line_id, r.id AS record_id, succeeded AND NOT is_reversal AND (l.amount, l.currency) = (r.amount, r.currency) AS agrees
      FROM (SELECT id, is_reversal, amount, currency, psp_reference AS name FROM settlement_lines WHERE kind = 'CHARGE'
            UNION ALL
            SELECT id, is_reversal, amount, currency, charge_reference FROM settlement_lines
             WHERE kind = 'CHARGE' AND charge_reference IS NOT NULL AND charge_reference IS DISTINCT FROM psp_reference) l
      JOIN release.our_records r ON r.psp_reference = name AND r.kind = 'CHARGE'
  )
  SELECT line_id, record_id FROM named n
   WHERE agrees AND NOT EXISTS (SELECT FROM (SELECT line_id FROM named GROUP BY 1 HAVING count(*) > 1) twice WHERE line_id = n.line_id)
     AND NOT EXISTS (SELECT FROM (SELECT record_id FROM named GROUP BY 1 HAVING count(*) > 1) twice WHERE record_id = n.record_id)`;

// Much quicker than deleting nearly all of them.
const KEEP_THE_REST = `
  CREATE TEMPORARY TABLE other_lines ON COMMIT DROP AS SELECT * FROM settlement_lines WHERE NOT EXISTS (SELECT FROM agreeing WHERE line_id = id);
  CREATE TEMPORARY TABLE other_records ON COMMIT DROP AS SELECT * FROM exported_records WHERE NOT EXISTS (SELECT FROM agreeing WHERE record_id = id);
  TRUNCATE settlement_lines, exported_records;
  INSERT INTO settlement_lines TABLE other_lines;
  INSERT INTO exported_records TABLE other_records;
  CREATE INDEX IF NOT EXISTS exported_by_psp_reference ON exported_records (psp_reference);
  ANALYZE exported_records, settlement_lines`;

/** Before anything is loaded. The index is built again over the few records that are kept. */
export async function lightenForLoading(db: Database): Promise<void> {
  await db.query(
    "ALTER TABLE exported_records SET UNLOGGED; ALTER TABLE settlement_lines SET UNLOGGED; DROP INDEX exported_by_psp_reference",
  );
}

/**
 * Only for a database that is thrown away. Nearly every charge has one line and one exported record, which name only each other,
 * and agree. Nothing else can bear on those, so they are counted and dropped, and a run has only the rest to look at.
 */
export function dropAgreeingCharges(db: Database): Promise<number> {
  return db.transaction(async (transaction) => {
    await transaction.query(`ANALYZE exported_records, settlement_lines; ${FIND}; ${KEEP_THE_REST}`);
    return scalar(transaction, "SELECT count(*) FROM agreeing");
  });
}
