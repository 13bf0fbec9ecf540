import type { Money } from "../contract/money.ts";
import type { DeclineCode, DisputeStatus } from "../contract/resources.ts";

export interface ChargeOrder extends Money {
  /** Also the PSP's idempotency key. */
  paymentId: string;
  orderId: string;
  source: string;
}

export interface RefundOrder extends Money {
  /** Also the PSP's idempotency key. */
  refundId: string;
  paymentReference: string;
}

/** Sent once at most, and not read. */
export type NotReceived = { kind: "not_received"; cause: string };
/** The money may have moved. A replay is an old error that a healthy PSP has kept under the key. */
type Unknown = { kind: "unknown"; cause: string; isReplay?: boolean };
/** A lookup can lag, so this proves nothing. */
type NotFound = { kind: "not_found" };

export type NoNews = NotReceived | Unknown | NotFound;

export type ChargeOutcome =
  | ({ kind: "succeeded"; pspReference: string; chargeReference: string | null } & Money)
  /** This capture was taken back. */
  | ({ kind: "reversed"; pspReference: string; chargeReference: string } & Money)
  | { kind: "pending"; pspReference: string }
  /** The PSP's verdict on the charge. */
  | { kind: "declined"; declineCode: DeclineCode; pspCode: string | null; pspReference: string | null }
  /** Sent once, and found invalid. Like `not_received`, it says nothing of an earlier call. */
  | { kind: "rejected"; declineCode: DeclineCode; pspCode: string | null }
  | NoNews;

export type RefundOutcome =
  /** `failed` is final: the PSP will not try it again. */
  | ({ kind: "succeeded" | "pending" | "failed"; pspReference: string; pspCode: string | null } & Money)
  /** As for a charge. No refund was made. */
  | { kind: "declined" | "rejected"; pspCode: string | null }
  | NoNews;

export interface DisputeState extends Money {
  pspReference: string;
  status: DisputeStatus;
  reason: string | null;
  /** When the PSP said so, in ISO 8601. */
  asOf: string;
}

/** What a webhook proposes. */
export type Notice = {
  eventId: string;
  ourId: string | null;
  paymentReference: string | null;
  chargeReference: string | null;
} & (
  | { kind: "CHARGE"; outcome: ChargeOutcome }
  | { kind: "REFUND"; outcome: RefundOutcome }
  | { kind: "DISPUTE"; outcome: DisputeState }
);

export interface Objection {
  field: "amount" | "source";
  reason: string;
}

/** Calls never throw, and end by their deadline, in epoch milliseconds. */
export interface Psp {
  /** How long the PSP is sure to remember an idempotency key. */
  keyLifetimeMs: number;
  /** Why the PSP could not be sent this, if so. */
  objectionTo(request: Money & { source?: string }): Objection | undefined;
  charge(order: ChargeOrder, deadline: number): Promise<ChargeOutcome>;
  findCharge(paymentId: string, pspReference: string | null, deadline: number): Promise<ChargeOutcome>;
  refund(order: RefundOrder, deadline: number): Promise<RefundOutcome>;
  findRefund(order: RefundOrder, pspReference: string | null, deadline: number): Promise<RefundOutcome>;
  /** Throws a Problem unless the signature holds. Events that say nothing about our money give no notice. */
  readWebhook(body: Buffer, headers: Record<string, string | undefined>): Notice[];
}

/** Throws a Problem if the account has no credentials. */
export type PspAccounts = (name: string) => Promise<Psp>;
