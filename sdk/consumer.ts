export type { AccountingEvent, BreakEvent, CuadreEvent, EventOf, PaymentEvent } from "../functions/contract/events.ts";
export type { Break, Dispute, Payment, Refund } from "../functions/contract/resources.ts";
export { eventPattern, isPaymentEvent, readEvent } from "./events.ts";
export { advanceSequence, GUARD_TABLES, once, type Transaction } from "./guards.ts";
export { paidAmount, recordPayment } from "./orders.ts";
