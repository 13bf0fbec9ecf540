// What the simulator knows, in either dialect. Amounts are in ISO minor units, and times in epoch seconds.

export type Decline =
  "generic" | "unsupported" | "insufficient_funds" | "authentication_required" | "authentication_failed";

export interface Order {
  /** The caller's own id for the payment, if it gave one. */
  ourId: string | undefined;
  orderId: string | undefined;
  amount: number;
  currency: string;
  /** The test card, without its prefix. */
  card: string;
  isHold: boolean;
  customer: string | undefined;
  isOffSession: boolean;
  returnUrl: string | undefined;
  /** With 3-D Secure, on which the caller or the bank has insisted. */
  authenticates?: boolean;
  /** Its method is stored for the customer once the bank agrees. With an amount of zero, that is all. */
  saves?: boolean;
  /** That of a stored method. */
  token?: string;
}

export interface Payment extends Order {
  id: string;
  /** `retrying`: its capture was taken back, and will be tried again. `abandoned`: its challenge ran out. */
  state:
    | "new"
    | "challenged"
    | "pending"
    | "verified"
    | "declined"
    | "held"
    | "captured"
    | "retrying"
    | "cancelled"
    | "abandoned";
  decline: Decline | null;
  captured: number;
  captures: number;
  chargeId: string;
  refunds: Refund[];
  disputes: Dispute[];
  created: number;
  changed: number;
}

export interface Refund {
  id: string;
  ourId: string | undefined;
  amount: number;
  /** `stalled`: it failed, and may be paid yet. */
  status: "succeeded" | "stalled" | "returned";
  created?: number;
}

export const disputeStatuses = [
  "warning_needs_response",
  "warning_closed",
  "needs_response",
  "under_review",
  "lost",
  "won",
] as const;

export interface Dispute {
  id: string;
  amount: number;
  status: (typeof disputeStatuses)[number];
  dueBy?: number;
}

/** `payment` is as it was just afterwards, without its refunds. */
export type News = { payment: Payment } & (
  | { type: "pending" | "verified" | "declined" | "held" | "captured" | "cancelled" | "expired" | "abandoned" }
  | { type: "taken_back"; amount: number }
  | { type: "refund"; refund: Refund }
  | { type: "dispute"; dispute: Dispute; before: Dispute | undefined }
);

/** News that moved money. `gross` is signed. */
export interface Entry {
  id: string;
  news: News;
  gross: number;
  fee: number;
}

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

export function clockText(seconds: number): string {
  return new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
}
