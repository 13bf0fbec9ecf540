import { csv } from "./files.ts";

const COLUMNS =
  "CH,Transaction ID,Invoice ID,PayPal Reference ID,Transaction Event Code,Transaction Completion Date,Transaction Debit or Credit,Gross Transaction Amount,Gross Transaction Currency,Fee Debit or Credit,Fee Amount,Fee Currency";

/** `gross` is signed, in hundredths. A positive `fee` is a cost. */
function body([code, id, gross, { parent = "", fee, currency = "EUR", at = "2026/05/04 03:00:00 -0700" } = {}]) {
  const fees = fee ? [fee > 0 ? "DR" : "CR", Math.abs(fee), currency] : ["", "", ""];
  return ['"SB"', id, "", parent, code, at, gross < 0 ? "DR" : "CR", Math.abs(gross), currency, ...fees].join(",");
}

/** PayPal's settlement report, with all its headers and footers. Its first transaction is in row 5. */
export function settlementReport(...rows) {
  const totals = '"EUR",0,0,0,0,"CR",0,"CR",0,"CR",0,"CR",0,"CR",0,"CR",0';
  return csv(
    '"RH",2026/05/05 02:10:00 -0700,"A","ACCOUNT1",011,',
    '"FH",01',
    '"SH",2026/05/04 00:00:00 -0700,2026/05/04 23:59:59 -0700,"ACCOUNT1",""',
    COLUMNS,
    ...rows.map(body),
    ...[`"SF",${totals},`, '"SC",', `"RF",${totals},`, '"RC",', '"FF",'].map((start) => start + rows.length),
  );
}
