import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { to as copyTo } from "pg-copy-streams";
import { history } from "./history.ts";

export const COLUMNS = [
  ...["Company Account", "Merchant Account", "Psp Reference", "Merchant Reference", "Payment Method", "Creation Date"],
  ...["TimeZone", "Type", "Modification Reference", "Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)"],
  ...["Exchange Rate", "Net Currency", "Net Debit (NC)", "Net Credit (NC)", "Commission (NC)", "Markup (NC)"],
  ...[
    "Scheme Fees (NC)",
    "Interchange (NC)",
    "Payment Method Variant",
    "Modification Merchant Reference",
    "Batch Number",
  ],
].map((name) => `"${name}"`);

const major = (minor) => `((${minor}) / 100.0)::numeric(15, 2)`;

/**
 * Adyen's report, with every value in quotes, of the next payments, their refunds and their payout. Of every thousand charges one is left out, one
 * has another amount, and one is a stranger's instead. Returns the breaks that this must give.
 */
export async function writeSettlementFile(db, path, lines, after = 0) {
  const payments = paymentsIn(lines);
  const rows = `
    WITH lines AS MATERIALIZED (
      SELECT n, at, type, gross, fee, own, echoed,
             CASE WHEN n % 1000 = 3 THEN 'X' || reference ELSE reference END AS reference,
             CASE WHEN n % 1000 <> 3 THEN id END AS id
        FROM ${history(after + payments)}, LATERAL (VALUES
          ('Settled', amount + (n % 1000 = 2)::int, 35, upper(left(key, 16)), NULL::uuid),
          ('Refunded', -500, 0, reverse(reference), refund_id)) kinds (type, gross, fee, own, echoed)
       WHERE n > ${after} AND CASE type WHEN 'Settled' THEN n % 1000 <> 1 ELSE is_refunded END
      UNION ALL SELECT NULL, now(), 'MerchantPayout', NULL, NULL, NULL, NULL, NULL, NULL
    )
    SELECT 'Company', 'ShopECOM', reference, id, 'visa', to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS'), 'UTC', type, own,
           'EUR', ${major("nullif(greatest(-gross, 0), 0)")}, ${major("nullif(greatest(gross, 0), 0)")}, 1,
           'EUR', ${major("nullif(greatest(-net, 0), 0)")}, ${major("nullif(greatest(net, 0), 0)")},
           ${major("fee")}, NULL, NULL, NULL, 'visacredit', echoed, ${after + 1}
      FROM lines, LATERAL (SELECT coalesce(gross - fee, (SELECT -sum(gross - fee) FROM lines)) AS net) settled`;

  await db.transaction(({ client }) =>
    pipeline(
      client.query(
        copyTo(`COPY (SELECT * FROM (${rows}) file (${COLUMNS})) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *)`),
      ),
      createWriteStream(path),
    ),
  );
  const each = payments / 1000;
  return { AMOUNT_MISMATCH: each, MISSING_AT_PSP: 2 * each, MISSING_INTERNAL: each };
}

/** With their refunds, these make at least that many lines. */
export function paymentsIn(lines) {
  return 1000 * Math.ceil(lines / 1019);
}

/** Our own records of the same payments, as `cuadre reconcile` takes them. */
export function writeExport(db, path, lines) {
  const rows = `
    SELECT order_id, reference AS psp_reference, type, ${major("moved")} AS amount, 'EUR' AS currency, 'SUCCEEDED' AS status,
           to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SSZ') AS created_at, own AS refund_reference
      FROM ${history(paymentsIn(lines))}, LATERAL (VALUES ('CHARGE', amount, NULL), ('REFUND', 500, reverse(reference))) kinds (type, moved, own)
     WHERE type = 'CHARGE' OR is_refunded`;
  return db.transaction(({ client }) =>
    pipeline(client.query(copyTo(`COPY (${rows}) TO STDOUT (FORMAT csv, HEADER)`)), createWriteStream(path)),
  );
}
