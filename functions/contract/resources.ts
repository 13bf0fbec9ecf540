export const paymentStatuses = [
  "CREATED",
  "PROCESSING",
  "UNKNOWN",
  "REQUIRES_ACTION",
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
] as const;
export const breakKinds = ["CHARGE", "REFUND", "CHARGEBACK", "ORDER"] as const;
export const orderStatuses = ["created", "payment_pending", "paid", "fulfilled", "cancelled", "refunded"] as const;
export const operatorRoles = ["viewer", "support", "finance", "admin"] as const;

export type PaymentStatus = (typeof paymentStatuses)[number];
export type RefundStatus = (typeof refundStatuses)[number];
export type OrderStatus = (typeof orderStatuses)[number];
export type OperatorRole = (typeof operatorRoles)[number];
export type RecordKind = "CHARGE" | "REFUND";

export type DeclineCode =
  | "card_declined"
  | "insufficient_funds"
  | "expired_card"
  | "incorrect_card_details"
  | "authentication_required"
  | "authentication_failed"
  | "processing_error"
  | "invalid_source"
  | "amount_not_accepted"
  | "rejected_by_psp"
  | "declared_not_charged"
  | "wrong_amount_refunded"
  | "superseded"
  | "expired"
  | "cancelled"
  | "abandoned"
  | "released";

export interface NextAction {
  /** Send the customer to `url`, or hand `data` to the PSP's own component. */
  type: "redirect" | "component";
  url: string | null;
  data: object;
}

export interface Payment {
  id: string;
  orderId: string;
  part: string | null;
  amount: number;
  currency: string;
  status: PaymentStatus;
  /** Asked for, and not yet confirmed by the PSP. */
  pendingOperation: "CAPTURE" | "CANCEL" | null;
  /** Always null in an event. */
  nextAction: NextAction | null;
  capturedAmount: number;
  refundedAmount: number;
  /** Withheld by open and lost disputes. */
  disputedAmount: number;
  pspAccount: string;
  pspReference: string | null;
  declineCode: DeclineCode | null;
  pspDeclineCode: string | null;
  metadata: Record<string, string>;
  createdAt: string;
  capturedAt: string | null;
}

export interface Refund {
  refundId: string;
  paymentId: string;
  amount: number;
  currency: string;
  status: RefundStatus;
  origin: "API" | "PSP";
  reason: string | null;
  pspReference: string | null;
  pspFailureCode: string | null;
  createdAt: string;
}

export type DisputeStatus = "INQUIRY" | "CLOSED" | "OPEN" | "LOST" | "WON";

export interface Dispute {
  disputeId: string;
  paymentId: string;
  amount: number;
  currency: string;
  status: DisputeStatus;
  reason: string | null;
  pspReference: string | null;
  createdAt: string;
}

export interface Order {
  orderId: string;
  status: OrderStatus;
  amount: number;
  currency: string;
  updatedAt: string;
}

export interface Break {
  id: string;
  reason: (typeof breakReasons)[number];
  status: (typeof breakStatuses)[number];
  kind: (typeof breakKinds)[number] | null;
  pspAccount: string;
  merchantId: string | null;
  paymentId: string | null;
  refundId: string | null;
  orderId: string | null;
  pspReference: string | null;
  refundReference: string | null;
  internalAmount: number | null;
  pspAmount: number | null;
  currency: string | null;
  pspCurrency: string | null;
  detail: string | null;
  assignee: string | null;
  resolution: "EVIDENCE" | "ACCEPTED" | "WRITTEN_OFF" | null;
  /** Whole days, until now or until it was resolved. */
  ageDays: number;
  createdAt: string;
  resolvedAt: string | null;
}

export interface SettlementFile {
  id: string;
  pspAccount: string;
  key: string;
  version: string;
  status: "LOADING" | "LOADED" | "REJECTED";
  format: string | null;
  rows: number;
  newRows: number | null;
  /** Lines of earlier files that this one restates. */
  replacedRows: number | null;
  rejection: string | null;
  receivedAt: string;
}

export interface Reconciliation {
  id: string;
  status: "QUEUED" | "RUNNING" | "COMPLETED";
  asOf: string;
  newLines: number;
  repairs: number;
  unresolvedBreaks: number | null;
  createdAt: string;
  completedAt: string | null;
}

/** From gross charges to the payout: charges - refunds - chargebacks - fees + the signed parts - payout = remainder. */
export interface Bridge {
  charges: number;
  refunds: number;
  chargebacks: number;
  fees: number;
  adjustments: number;
  reserves: number;
  /** From the batch before, less what goes on to the next. */
  carried: number;
  unrecognised: number;
  /** The net of an older system's lines. */
  otherSystem: number;
  payout: number;
  remainder: number;
}

export interface Batch extends Bridge {
  id: string;
  pspAccount: string;
  name: string | null;
  currency: string;
  lines: number;
  createdAt: string;
}

export interface Balance {
  account: string;
  currency: string;
  /** Debits less credits. */
  balance: number;
}

export interface MerchantKey {
  id: string;
  merchantId: string;
  endsIn: string;
  createdAt: string;
  expiresAt: string | null;
}

export type ImportOutcome = "imported" | "known" | "differs" | "payment_not_found" | "exceeds_charge";

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}
