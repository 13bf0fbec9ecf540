import type { Break, Dispute, Payment, Refund } from "./resources.ts";

export const EVENT_SOURCE = "cuadre";

/** One member for each type, so that a check of `type` narrows the rest. */
type Events<Type, Content> = Type extends string
  ? { eventId: string; type: Type; version: 1; occurredAt: string } & Content
  : never;

interface OfPayment {
  /** Counts from 1 for each payment, with no gap. */
  sequence: number;
  merchantId: string;
  payment: Payment;
}

export type PaymentEvent =
  | Events<
      | "PaymentRequiresAction"
      | "PaymentAuthorized"
      | "PaymentCaptured"
      | "PaymentFailed"
      | "PaymentCancelled"
      | "PaymentReversed"
      | "UnexpectedCharge",
      OfPayment
    >
  | Events<"RefundRequested" | "RefundSucceeded" | "RefundFailed", OfPayment & { refund: Refund }>
  | Events<"DisputeOpened" | "DisputeClosed", OfPayment & { dispute: Dispute }>;

export type BreakEvent = Events<"BreakOpened" | "BreakResolved", { break: Break }>;

export type CuadreEvent = PaymentEvent | BreakEvent;

export type EventOf<Type extends CuadreEvent["type"]> = Extract<CuadreEvent, { type: Type }>;
