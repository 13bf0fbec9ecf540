import type { CuadreEvent, PaymentEvent } from "../functions/contract/events.ts";
import type { EVENT_SOURCE } from "../functions/contract/vocabulary.ts";

const SOURCE: typeof EVENT_SOURCE = "cuadre";

/** For an EventBridge rule. All merchants share the bus, and their order ids may be the same. */
export function eventPattern(merchantId: string): { source: string[]; detail: { merchantId: string[] } } {
  return { source: [SOURCE], detail: { merchantId: [merchantId] } };
}

/** Takes the event out of EventBridge's envelope, which a rule puts in a queue as the message's body. */
export function readEvent(body: string): CuadreEvent {
  const envelope = JSON.parse(body);
  if (envelope?.source !== SOURCE || envelope.detail?.version !== 1) {
    throw new TypeError("This is not an EventBridge envelope with a version 1 event of Cuadre.");
  }
  return envelope.detail;
}

export function isPaymentEvent(event: CuadreEvent): event is PaymentEvent {
  return "payment" in event;
}
