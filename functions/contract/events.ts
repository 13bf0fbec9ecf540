import type { Break, Dispute, Payment, Refund } from "./resources.ts";

export const EVENT_SOURCE = "cuadre";

interface Envelope<Type> {
  eventId: string;
  type: Type;
  version: 1;
  occurredAt: string;
}

export interface PaymentEvent
  extends Envelope<
    | "PaymentCaptured"
    | "PaymentFailed"
    | "PaymentReversed"
    | "DisputeOpened"
    | "DisputeClosed"
    | "UnexpectedCharge"
    | "RefundRequested"
    | "RefundSucceeded"
    | "RefundFailed"
  > {
  /** Counts from 1 for each payment, with no gap. */
  sequence: number;
  merchantId: string;
  payment: Payment;
  refund?: Refund;
  dispute?: Dispute;
}

export interface BreakEvent extends Envelope<"BreakOpened" | "BreakResolved"> {
  break: Break;
}
