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
  "FILE_MISSING",
  "UNRECOGNISED_LINE",
] as const;

export type PaymentStatus = (typeof paymentStatuses)[number];
export type RefundStatus = (typeof refundStatuses)[number];
export type RecordKind = "CHARGE" | "REFUND";

export type DeclineCode =
  | "card_declined"
  | "insufficient_funds"
  | "expired_card"
  | "incorrect_card_details"
  | "authentication_required"
  | "processing_error"
  | "invalid_source"
  | "amount_not_accepted"
  | "rejected_by_psp"
  | "declared_not_charged"
  | "wrong_amount_refunded"
  | "superseded"
  | "expired";

export interface Payment {
  id: string;
  orderId: string;
  part: string | null;
  amount: number;
  currency: string;
  status: PaymentStatus;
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
  pspReference: string;
  createdAt: string;
}

export interface Break {
  id: string;
  reason: (typeof breakReasons)[number];
  status: (typeof breakStatuses)[number];
  kind: RecordKind | "DISPUTE" | null;
  pspAccount: string;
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

export interface Page<Item> {
  data: Item[];
  nextCursor: string | null;
}
