export const paymentStatuses = [
  "CREATED",
  "PROCESSING",
  "UNKNOWN",
  "REQUIRES_ACTION",
  "IN_REVIEW",
  "AUTHORIZED",
  "CAPTURED",
  "REVERSED",
  "FAILED",
  "CANCELLED",
] as const;
export const refundStatuses = ["PENDING", "SUCCEEDED", "FAILED"] as const;
export const breakStatuses = ["SUSPECTED", "OPEN", "RESOLVED"] as const;
export const breakReasons = [
  "MISSING_INTERNAL",
  "MISSING_AT_PSP",
  "AMOUNT_MISMATCH",
  "CURRENCY_MISMATCH",
  "STATUS_MISMATCH",
  "DUPLICATE_AT_PSP",
  "UNRESOLVED_OUTCOME",
  "LEDGER_MISMATCH",
  "ORDER_NOT_PAID",
  "ORDER_PAID_WITHOUT_PAYMENT",
  "CANCELLED_ORDER_CHARGED",
  "FILE_MISSING",
  "FILE_UNBALANCED",
  "UNRECOGNISED_LINE",
  "FEE_MISMATCH",
  "PAYOUT_NOT_RECEIVED",
  "UNEXPECTED_DEPOSIT",
  "STATEMENT_MISSING",
] as const;
export const breakResolutions = ["EVIDENCE", "ACCEPTED", "WRITTEN_OFF"] as const;
export const breakDecisions = ["assign", "resolve", "write-off", "reopen"] as const;
export const breakKinds = ["CHARGE", "REFUND", "CHARGEBACK", "ORDER", "PAYOUT"] as const;
export const orderStatuses = ["created", "payment_pending", "paid", "fulfilled", "cancelled", "refunded"] as const;
export const operatorRoles = ["viewer", "support", "finance", "admin"] as const;
export const disputeStatuses = ["INQUIRY", "CLOSED", "OPEN", "LOST", "WON"] as const;
export const declineCodes = [
  "card_declined",
  "insufficient_funds",
  "expired_card",
  "incorrect_card_details",
  "authentication_required",
  "authentication_failed",
  "processing_error",
  "invalid_source",
  "amount_not_accepted",
  "rejected_by_psp",
  "declared_not_charged",
  "wrong_amount_refunded",
  "superseded",
  "expired",
  "cancelled",
  "abandoned",
  "released",
  "withdrawn",
  "blocked",
  "rejected_in_review",
  "review_expired",
] as const;
export const paymentEventTypes = [
  "PaymentRequiresAction",
  "PaymentInReview",
  "PaymentAuthorized",
  "PaymentCaptured",
  "PaymentFailed",
  "PaymentCancelled",
  "PaymentReversed",
  "PaymentMethodSaved",
  "UnexpectedCharge",
] as const;
export const refundEventTypes = ["RefundRequested", "RefundSucceeded", "RefundFailed"] as const;
export const disputeEventTypes = ["DisputeOpened", "DisputeClosed"] as const;
export const ruleActions = ["allow", "authenticate", "review", "block"] as const;
export const cardFundings = ["credit", "debit", "prepaid"] as const;
export const authentications = ["authenticated", "attempted", "none"] as const;
export const riskLevels = ["normal", "elevated", "highest"] as const;
export const countedKeys = ["Customer", "Email", "Ip", "Device", "Card"] as const;
export const EVENT_SOURCE = "cuadre";

/** Of one of a merchant's PSP accounts. */
export function nameOf(account: string | { name: string }): string {
  return typeof account === "string" ? account : account.name;
}
