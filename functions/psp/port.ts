import type { Money } from "../contract/money.ts";
import type { DeclineCode } from "../contract/resources.ts";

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

/** Sent once, and turned away unread. */
type NotReceived = { kind: "not_received"; cause: string };
/** The money may have moved. */
export type Unknown = { kind: "unknown"; cause: string };
type Pending = { kind: "pending"; pspReference: string };

export type ChargeOutcome =
  | ({ kind: "succeeded"; pspReference: string; chargeReference: string | null } & Money)
  /** The PSP's verdict on the charge. */
  | { kind: "declined"; declineCode: DeclineCode; pspCode: string | null; pspReference: string | null }
  /** Sent once, and found invalid. Like `not_received`, it says nothing of an earlier call. */
  | { kind: "rejected"; declineCode: DeclineCode; pspCode: string | null }
  | Pending
  | NotReceived
  | Unknown;

export type RefundOutcome =
  | ({ kind: "succeeded"; pspReference: string } & Money)
  /** Final: the PSP will not try it again. */
  | { kind: "failed"; pspCode: string | null; pspReference: string | null }
  | { kind: "rejected"; pspCode: string | null }
  | Pending
  | NotReceived
  | Unknown;

/** What a webhook proposes. */
export type Notice = { eventId: string; ourId: string | null; paymentReference: string | null } & (
  | { kind: "CHARGE"; outcome: ChargeOutcome }
  | { kind: "REFUND"; outcome: RefundOutcome }
);

export interface Objection {
  field: "amount" | "source";
  reason: string;
}

/** Calls never throw, and end by their deadline, in epoch milliseconds. A search that finds nothing is `unknown`. */
export interface Psp {
  /** How long the PSP is sure to remember an idempotency key. */
  keyLifetimeMs: number;
  /** Why the PSP could not be sent this, if so. */
  objectionTo(request: Money & { source?: string }): Objection | undefined;
  charge(order: ChargeOrder, deadline: number): Promise<ChargeOutcome>;
  findCharge(paymentId: string, pspReference: string | null, deadline: number): Promise<ChargeOutcome>;
  refund(order: RefundOrder, deadline: number): Promise<RefundOutcome>;
  findRefund(order: RefundOrder, deadline: number): Promise<RefundOutcome>;
  /** Throws a Problem unless the signature holds. Events that say nothing about our money give no notice. */
  readWebhook(body: Buffer, headers: Record<string, string | undefined>): Notice[];
}

/** Throws a Problem if the account has no credentials. */
export type PspAccounts = (name: string) => Promise<Psp>;
