import type { ReportLayout } from "../../contract/layouts.ts";
import type { ReportFormat } from "../report.ts";
import { formatOf } from "./format.ts";
import { newSettlementFrame } from "./paypal-frame.ts";

// By event code, and by the English name that the activity download gives it:
// https://developer.paypal.com/docs/transaction-search/transaction-event-codes/
const PAYMENTS = [
  ...[
    "T0000",
    "T0002",
    "T0003",
    "T0004",
    "T0005",
    "T0006",
    "T0007",
    "T0010",
    "T0011",
    "T0012",
    "T0013",
    "T0018",
    "T0019",
  ],
  ...["General Payment", "Subscription Payment", "PreApproved Payment Bill User Payment", "eBay Auction Payment"],
  ...["Direct Credit Card Payment", "Express Checkout Payment", "Website Payment", "Mobile Payment"],
  ...["Virtual Terminal Payment", "Donation Payment"],
];
const REFUNDS = ["T1107", "Payment Refund"];
const CHARGEBACKS = ["T1201", "Chargeback"];
const PAYMENT_REVERSALS = ["T1106", "Payment Reversal"];
const WON_DISPUTES = ["T1202", "T1205", "T1208", "Chargeback Reversal"];
const WITHDRAWALS = [
  ...["T0400", "T0401", "T0403"],
  ...["General Withdrawal", "Auto-sweep", "User Initiated Withdrawal", "Withdraw Funds to Bank Account"],
];

const types: ReportLayout["types"] = {
  CHARGE: PAYMENTS,
  REFUND: REFUNDS,
  CHARGEBACK: [...CHARGEBACKS, ...PAYMENT_REVERSALS, "T1207"],
  CHARGEBACK_REVERSED: [...CHARGEBACKS, ...WON_DISPUTES],
  FEE: [
    ...["T0100", "T0101", "T0102", "T0103", "T0104", "T0106", "T0107", "T0113", "T0114", "T1108", "T1109"],
    ...["Chargeback Fee", "Dispute Fee", "Payment Fee", "Partner Fee", "Fee Reversal", "Fee Refund"],
  ],
  PAYOUT: WITHDRAWALS,
  PAYOUT_REVERSED: [...WITHDRAWALS, "T1101", "Reversal of ACH Withdrawal Transaction"],
  RESERVE: [
    ...["T1105", "T1110", "T1111", "T1500", "T1501", "T1502", "T1503"],
    ...["T2101", "T2102", "T2103", "T2104", "T2105", "T2106", "T2107", "T2108"],
    ...["General Account Hold", "Reversal of General Account Hold", "Account Hold for Open Authorization"],
    ...["Hold on Balance for Dispute Investigation", "Cancellation of Hold for Dispute Resolution"],
    ...["Account Hold for ACH Deposit", "Hold on Available Balance", "General Hold", "General Hold Release"],
    ...["Reserve Hold", "Reserve Release", "Payment Review Hold", "Payment Review Release"],
    ...["Payment Hold", "Payment Release"],
  ],
  ADJUSTMENT: [
    // The other way round, these are the merchant's own purchases.
    ...PAYMENTS,
    ...REFUNDS,
    ...["T0001", "T0200", "T0201", "T0202", "T0300", "T0301", "T0302", "T0303", "T0700", "T1104", "T1200", "T2001"],
    ...["Mass Pay Payment", "General Currency Conversion", "User Initiated Currency Conversion"],
    ...["Bank Deposit to PP Account", "General Credit Card Deposit", "General Card Deposit"],
  ],
  // The other way round, their meaning is not documented.
  UNRECOGNISED: [...PAYMENT_REVERSALS, ...WON_DISPUTES, "T1207", "T1101", "Reversal of ACH Withdrawal Transaction"],
};

const settlementReport: ReportLayout = {
  name: "PayPal's settlement report",
  marker: "SB",
  columns: {
    reference: "Transaction ID",
    type: "Transaction Event Code",
    amount: "Gross Transaction Amount",
    currency: "Gross Transaction Currency",
    date: "Transaction Completion Date",
    id: "Transaction ID",
    parentReference: "PayPal Reference ID",
    fee: "Fee Amount",
    feeCurrency: "Fee Currency",
  },
  units: "hundredths",
  signs: { column: "Transaction Debit or Credit", credit: "CR", debit: "DR" },
  feeSigns: { column: "Fee Debit or Credit", credit: "CR", debit: "DR" },
  types,
};

// A hold can be Pending and its release Denied, and both move the balance. So the status alone does not tell.
const activity: ReportLayout = {
  name: "PayPal's activity download",
  columns: {
    reference: "Transaction ID",
    type: ["Transaction Event Code", "Type"],
    amount: "Gross",
    currency: "Currency",
    date: "Date",
    time: "Time",
    zone: "TimeZone",
    id: "Transaction ID",
    parentReference: "Reference Txn ID",
    fee: "Fee",
    net: "Net",
  },
  optional: ["Reference Txn ID"],
  signs: "signed",
  feeSigns: "negative",
  skip: [{ "Balance Impact": ["Memo", ""] }],
  types,
};

const activityWithoutImpact: ReportLayout = {
  ...activity,
  skip: [
    { Type: [...PAYMENTS, ...REFUNDS], Status: ["Pending", "Denied", "Failed", "Canceled", "Cancelled", "Unclaimed"] },
    { Type: ["General Authorization", "Reauthorization", "Void of Authorization", "Order", "Shopping Cart Item"] },
    { Type: ["Invoice Sent", "Invoice Received", "Invoice Item", "Request Sent", "Request Received"] },
  ],
};

export const paypalLayouts = [settlementReport, activity, activityWithoutImpact];

export const paypalReports: ReportFormat[] = [
  { ...formatOf("paypal", settlementReport), newFrame: newSettlementFrame },
  formatOf("paypal", activity),
  formatOf("paypal", activityWithoutImpact),
];
