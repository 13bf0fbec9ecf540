import * as z from "zod";
import { close } from "./closing.ts";
import { difference, dispute, id, minorUnits, payment, payout, refund, time } from "./resources.ts";
import { disputeEventTypes, paymentEventTypes, refundEventTypes } from "./vocabulary.ts";

const envelope = { eventId: id.describe("The same in a repeat or a replay."), version: z.literal(1), occurredAt: time };
const ofPayment = {
  ...envelope,
  sequence: z.int().describe("Counts from 1 for each payment, with no gap."),
  merchantId: z.string(),
  payment,
};

export const paymentEvent = z
  .discriminatedUnion("type", [
    z.object({ type: z.enum(paymentEventTypes), ...ofPayment }),
    z.object({ type: z.enum(refundEventTypes), ...ofPayment, refund }),
    z.object({ type: z.enum(disputeEventTypes), ...ofPayment, dispute }),
  ])
  .meta({ id: "PaymentEvent" });

const breakEvent = z
  .object({ type: z.enum(["BreakOpened", "BreakResolved"]), ...envelope, break: difference })
  .meta({ id: "BreakEvent" });

const accountingEvent = z
  .discriminatedUnion("type", [
    z.object({
      type: z.enum(["PayoutSent", "PayoutReceived", "PayoutReturned", "PayoutWithdrawn"]),
      ...envelope,
      revision: z.int().describe("Counts from 1 for each payout. The highest is its present state."),
      payout,
    }),
    z.object({
      type: z.literal("FeesBooked"),
      ...envelope,
      fees: z.object({
        pspAccount: z.string(),
        batch: z.string().nullable(),
        date: z.iso.date(),
        amount: minorUnits.describe("Negative if fees came back, or their file was withdrawn."),
        currency: z.string(),
      }),
    }),
    z.object({ type: z.enum(["MonthClosed", "MonthReopened"]), ...envelope, close }),
  ])
  .meta({ id: "AccountingEvent" });

export const cuadreEvent = z.union([paymentEvent, breakEvent, accountingEvent]);

/** One member for each type, so that a check of `type` narrows the rest. */
type ByType<Event> = Event extends { type: infer Type }
  ? Type extends string
    ? Omit<Event, "type"> & { type: Type }
    : never
  : never;

export type PaymentEvent = ByType<z.output<typeof paymentEvent>>;
export type BreakEvent = ByType<z.output<typeof breakEvent>>;
export type AccountingEvent = ByType<z.output<typeof accountingEvent>>;
export type CuadreEvent = PaymentEvent | BreakEvent | AccountingEvent;
export type EventOf<Type extends CuadreEvent["type"]> = Extract<CuadreEvent, { type: Type }>;
