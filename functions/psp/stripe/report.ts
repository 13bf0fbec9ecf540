import { FixedOffsetZone } from "luxon";
import { lineTypes } from "../line-types.ts";
import { ourIdIn, type ReportLayout, type SettlementLine } from "../report.ts";
import { PAYMENT_ID_KEY, REFUND_ID_KEY } from "./objects.ts";

const OUR_PAYMENT_ID = `payment_metadata[${PAYMENT_ID_KEY}]`;
const OUR_REFUND_ID = `refund_metadata[${REFUND_ID_KEY}]`;

const typeOf = lineTypes(
  {
    CHARGE: ["charge"],
    REFUND: ["refund"],
    CHARGEBACK: ["dispute"],
    FEE: ["fee", "network_cost", "tax"],
    PAYOUT: ["payout"],
    ADJUSTMENT: ["other_adjustment", "risk_reserved_funds", "topup", "topup_reversal"],
  },
  {
    CHARGE: ["charge_failure", "partial_capture_reversal"],
    REFUND: ["refund_failure"],
    CHARGEBACK: ["dispute_reversal"],
    PAYOUT: ["payout_reversal"],
  },
);

export const stripeReport: ReportLayout = {
  format: "stripe",
  title: "Stripe's itemized report",
  requires: [
    "balance_transaction_id",
    "reporting_category",
    "created_utc or created",
    "currency",
    "gross",
    "fee",
    "net",
  ],
  matchColumns: ["payment_intent_id", "charge_id", "source_id"],
  amountColumns: ["gross", "fee", "net", "customer_facing_amount"],
  timeColumns: ["created_utc", "created"],

  read(row): SettlementLine {
    const pspType = row.required("reporting_category");
    const type = typeOf(pspType);
    const isRefund = type.kind === "REFUND";

    const netCurrency = row.currency("currency");
    const gross = row.amount("gross", netCurrency);
    const net = row.amount("net", netCurrency);
    if (type.kind === "CHARGE" && !type.isReversal && gross < 0) row.refuse("gross", "is negative on a charge");
    const hasCustomerAmount = row.text("customer_facing_amount") !== null;
    const currency = hasCustomerAmount ? row.currency("customer_facing_currency") : netCurrency;

    // source_id is the charge on a charge's row, and the refund on a refund's.
    const source = row.reference("source_id");
    const chargeReference = row.reference("charge_id") ?? (type.kind === "CHARGE" ? source : null);
    const created = row.pick("created_utc", "created");

    return {
      ...type,
      row: row.number,
      key: row.required("balance_transaction_id"),
      pspType,
      ourId: ourIdIn(row, isRefund ? OUR_REFUND_ID : OUR_PAYMENT_ID),
      pspReference: row.reference("payment_intent_id") ?? chargeReference,
      chargeReference,
      refundReference: isRefund ? source : null,
      amount: Math.abs(hasCustomerAmount ? row.amount("customer_facing_amount", currency) : gross),
      currency,
      fee: type.kind === "FEE" ? -net : row.amountOrZero("fee", netCurrency),
      net,
      netCurrency,
      batch: row.text("automatic_payout_id"),
      ...row.time(created, created === "created_utc" ? FixedOffsetZone.utcInstance : undefined),
    };
  },
};
