import type { PaymentEvent } from "./events.ts";
import type { Break, Dispute, OperatorRole, Order, Payment, PaymentStatus, Refund } from "./resources.ts";
import type { OperatorRoutes } from "./routes.ts";

export interface Self {
  name: string;
  role: OperatorRole;
  /** The routes that the role may call. */
  may: (keyof OperatorRoutes)[];
}

export type ActivityPeriod = "day" | "week" | "month";

export interface ActivityTotal {
  outcome: "captured" | "failed" | "cancelled" | "refunded" | "disputed";
  currency: string;
  count: number;
  amount: number;
}

export interface Activity {
  unit: "hour" | "day";
  /** The books'. */
  timeZone: string;
  /** Oldest first, the empty ones too. */
  buckets: { startsAt: string; totals: ActivityTotal[] }[];
}

export interface Health {
  oldestUnknownPayment: { id: string; ageMs: number } | null;
  /** Zero when none is waiting. */
  oldestUnsentEventMs: number;
  breakers: { pspAccount: string; isOpen: boolean }[];
  /** Those that are not resolved. With `hasMore`, counting stopped at `count`. */
  breaksByAge: { fromDays: number; toDays: number | null; count: number; hasMore: boolean }[];
}

export type FoundPayment = Omit<Payment, "nextAction"> & { merchantId: string };

export interface Transfer {
  postedAt: string;
  debit: string;
  credit: string;
  amount: number;
  currency: string;
  cause: string;
}

export interface Line {
  file: string;
  row: number;
  type: string;
  pspReference: string | null;
  ownReference: string | null;
  amount: number;
  currency: string;
  fee: number;
  net: number;
  netCurrency: string;
  batch: string | null;
  occurredAt: string;
  replacedBy: string | null;
}

export interface AuditEntry {
  occurredAt: string;
  actor: string;
  action: string;
  breakId: string | null;
  paymentId: string | null;
  evidence: Record<string, unknown>;
}

export type TimelineEntry = { at: string } & (
  | { kind: "created"; isImported: boolean }
  | { kind: "webhook"; eventId: string; topic: string; says: string; result: string }
  | { kind: "action"; action: AuditEntry }
  | { kind: "transfer"; transfer: Transfer }
  /** At the time when its file came. */
  | { kind: "line"; line: Line }
  /** A transition and its event, which commit together. `status` is the payment's after it. */
  | {
      kind: "event";
      eventId: string;
      type: PaymentEvent["type"];
      sequence: number;
      status: PaymentStatus;
      isReplay: boolean;
      isSent: boolean;
      refund: Refund | null;
      dispute: Dispute | null;
    }
);

export interface PaymentStory {
  payment: FoundPayment;
  /** Zero during a dispute. */
  refundableAmount: number;
  order: Order | null;
  breaks: Break[];
  /** The latest 1,000 entries, oldest first. */
  timeline: TimelineEntry[];
}

export interface BreakWithEvidence extends Break {
  evidence: {
    order: Order | null;
    payments: Payment[];
    refunds: Refund[];
    disputes: Dispute[];
    transfers: Transfer[];
    lines: Line[];
    history: AuditEntry[];
  };
}
