import type { Break } from "../../contract/resources.ts";

export const REASONS: Record<Break["reason"], [title: string, meaning: string]> = {
  AMOUNT_MISMATCH: ["Amounts differ", "The two sides have different amounts."],
  CURRENCY_MISMATCH: ["Currencies differ", "The two sides have different currencies."],
  STATUS_MISMATCH: ["Statuses differ", "One side says that the money moved, and the other does not."],
  DUPLICATE_AT_PSP: ["Duplicate at the PSP", "The PSP moved the money more than once."],
  MISSING_INTERNAL: ["Missing in our books", "The PSP tells of money that matches nothing of ours."],
  MISSING_AT_PSP: ["Missing at the PSP", "A file covers its time, and has no line for it."],
  UNRESOLVED_OUTCOME: ["Outcome unknown", "The PSP has not said for certain whether the money moved, or will."],
  LEDGER_MISMATCH: [
    "Ledger differs",
    "The ledger does not hold what the payment adds up to. This is a fault in Cuadre or its database.",
  ],
  ORDER_NOT_PAID: ["Order not marked paid", "The payment was captured, and the order still waits for it."],
  ORDER_PAID_WITHOUT_PAYMENT: ["Order paid without payment", "The order is marked paid, and nothing was captured."],
  CANCELLED_ORDER_CHARGED: ["Cancelled order charged", "The order was cancelled, and the customer's money was kept."],
  FILE_MISSING: ["File missing", "No settlement file covers this day."],
  FILE_UNBALANCED: ["Batch does not add up", "The batch's lines and its payout leave a remainder."],
  UNRECOGNISED_LINE: ["Unrecognised line", "The file has a row of a type that Cuadre does not know."],
  FEE_MISMATCH: ["Fees above the price list", "The PSP charged more than was agreed."],
  PAYOUT_NOT_RECEIVED: ["Payout not received", "The PSP sent it, and the bank does not have it."],
  UNEXPECTED_DEPOSIT: ["Unexpected deposit", "The bank has more from the PSP than its payouts explain."],
  STATEMENT_MISSING: ["Bank statement missing", "One statement does not begin where the one before it ends."],
};

export const KINDS: Record<NonNullable<Break["kind"]>, string> = {
  CHARGE: "Charge",
  REFUND: "Refund",
  CHARGEBACK: "Chargeback",
  ORDER: "Order",
  PAYOUT: "Payout",
};

export const RESOLUTIONS: Record<NonNullable<Break["resolution"]>, string> = {
  EVIDENCE: "Difference gone",
  ACCEPTED: "Accepted",
  WRITTEN_OFF: "Written off",
};
