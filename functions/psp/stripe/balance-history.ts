import type { Row } from "../../settlements/tabular/row.ts";
import { ourIdIn, type ReportFormat, type SettlementLine } from "../report.ts";
import { PAYMENT_ID_KEY, REFUND_ID_KEY } from "./objects.ts";
import { type Columns, moneyOf, payoutOf, timeOf, typeOf } from "./report.ts";

const COLUMNS: Columns = {
  type: "Type",
  gross: "Amount",
  payout: "Transfer",
  payoutDate: ["Transfer Date (UTC)", "Transfer Date"],
};

// The types whose reporting category has another name: https://docs.stripe.com/reports/reporting-categories
const CATEGORIES = new Map(
  Object.entries({
    charge: ["payment"],
    charge_failure: ["payment_failure_refund"],
    refund: ["payment_refund"],
    fee: ["stripe_fee", "stripe_fx_fee"],
    tax: ["tax_fee"],
    payout_reversal: ["payout_cancel", "payout_failure"],
    risk_reserved_funds: ["reserved_funds", "reserve_hold", "reserve_release"],
    connect_reserved_funds: ["reserve_transaction"],
    platform_earning: ["application_fee"],
    platform_earning_refund: ["application_fee_refund"],
    transfer_reversal: ["transfer_cancel", "transfer_failure", "transfer_refund"],
    unreconciled_customer_funds: ["payment_unreconciled"],
  }).flatMap(([category, types]) => types.map((type) => [type, category])),
);

const CHARGE = /^(ch|py)_/;
const DISPUTED_CHARGE = /^Chargeback (?:withdrawal|reversal) for ((?:ch|py)_\w{1,250})/;

/** The dashboard's export. Its ids are those of the itemized reports, so a transaction in both counts once. */
export const stripeBalanceHistory: ReportFormat = {
  format: "stripe",
  title: "Stripe's balance history",
  requires: ["id", "Type", "Source", "Amount", "Fee", "Net", "Currency", ["Created (UTC)", "Created"]],
  matchColumns: ["Source"],
  amountColumns: ["Amount", "Fee", "Net", "Customer Facing Amount"],
  timeColumns: ["Created (UTC)", "Created", ...COLUMNS.payoutDate],

  read(row): SettlementLine {
    const pspType = row.required("Type");
    // On the row of a refund or a dispute, it can be that record or its charge.
    const source = row.reference("Source");
    const disputedCharge = DISPUTED_CHARGE.exec(row.prose("Description"))?.[1];
    const charge = source && CHARGE.test(source) ? source : (disputedCharge ?? null);
    const name = pspType.toLowerCase();
    const type = typeOf(
      name === "adjustment" ? adjustmentOf(row, source, disputedCharge) : (CATEGORIES.get(name) ?? name),
    );
    const isRefund = type.kind === "REFUND";

    return {
      row: row.number,
      ...type,
      ...moneyOf(row, COLUMNS, type),
      key: row.required("id"),
      pspType,
      ourId: ourIdIn(row, `${isRefund ? REFUND_ID_KEY : PAYMENT_ID_KEY} (metadata)`),
      pspReference: charge,
      chargeReference: charge,
      ownReference: (isRefund || type.kind === "CHARGEBACK") && source !== charge ? source : null,
      ...payoutOf(row, COLUMNS, type, source),
      closesBatch: false,
      ...timeOf(row),
    };
  },
};

/** Disputes and failed refunds have this type too. */
function adjustmentOf(row: Row, source: string | null, disputedCharge?: string): string {
  const isCredit = row.amount(COLUMNS.gross, row.currency("Currency")) > 0;
  if (disputedCharge || /^d[up]_/.test(source ?? "")) return isCredit ? "dispute_reversal" : "dispute";
  return isCredit && /^(re|pyr)_/.test(source ?? "") ? "refund_failure" : "other_adjustment";
}
