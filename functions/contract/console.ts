// What the routes behind the console show.
import * as z from "zod";
import type { PaymentEvent } from "./events.ts";
import * as shown from "./resources.ts";
import { review, screeningEntry } from "./risk.ts";

const { id, time, minorUnits } = shown;
const text = z.string();

export const self = shown.operator.extend({
  may: z.array(text).describe("The operations that the role may call."),
});

const activityTotal = z.object({
  outcome: z.enum(["captured", "failed", "cancelled", "refunded", "disputed"]),
  currency: text,
  count: z.int(),
  amount: minorUnits,
});

export const activity = z.object({
  unit: z.enum(["hour", "day"]),
  timeZone: text.describe("The books'."),
  buckets: z
    .array(z.object({ startsAt: time, totals: z.array(activityTotal) }))
    .describe("Oldest first, the empty ones too."),
});

export const health = z.object({
  oldestUnknownPayment: z.object({ id, ageMs: z.int() }).nullable(),
  unknownPayments: z.array(z.object({ pspAccount: text, count: z.int(), oldestAgeMs: z.int() })),
  lateRefunds: z
    .array(z.object({ paymentId: id, ageMs: z.int() }))
    .describe("The oldest hundred that have been pending for 15 minutes."),
  files: z.object({ inForce: z.int(), awaitingRun: z.int(), rejectedToday: z.int().describe("In the last 24 hours.") }),
  awaitedWriteOffs: z.array(id).describe("The oldest twenty break actions that wait for a second operator."),
  disputesDueSoon: z.int().describe("Those that await a response within three days."),
  reviews: z.object({ count: z.int(), dueSoon: z.int().describe("Those that will be released within a day.") }),
  failingEndpoints: z
    .array(z.object({ id, merchantId: text, ageMs: z.int() }))
    .describe("The first twenty that have failed for five minutes."),
  lastRunAt: time.nullable(),
  oldestUnsentEventMs: z.int().describe("Zero when none is waiting."),
  breakers: z.array(z.object({ pspAccount: text, isOpen: z.boolean() })),
  breaksByAge: z
    .array(z.object({ fromDays: z.int(), toDays: z.int().nullable(), count: z.int(), hasMore: z.boolean() }))
    .describe("Those that are not resolved. With `hasMore`, counting stopped at `count`."),
});

export const foundPayment = shown.payment
  .omit({ nextAction: true })
  .extend({
    merchantId: text,
    pendingRefundAmount: minorUnits.describe("The part of `refundedAmount` that the PSP has not paid yet."),
    hasRefundSetBack: z.boolean(),
    disputeStatus: shown.dispute.shape.status.nullable().describe("Of the dispute that matters most."),
  })
  .meta({ id: "FoundPayment" });

const pspCall = z.enum(["charge", "details", "capture", "cancel", "refund", "lookup", "save"]);

const entry = z.object({ at: time });
const timelineEntry = z.discriminatedUnion("kind", [
  entry.extend({ kind: z.literal("created"), isImported: z.boolean() }),
  entry.extend({ kind: z.literal("archived"), events: z.int() }),
  entry.extend({ kind: z.literal("webhook"), eventId: text, topic: text, says: text, result: text }),
  entry
    .extend({
      kind: z.literal("pspCall"),
      call: pspCall,
      isRetry: z.boolean().describe("Cuadre made it by itself, to settle what was left open."),
      result: text.describe("Such as `succeeded`, `not_found`, `unknown`, `not_received`, `paused` or `interrupted`."),
      refundId: id.nullable(),
      httpStatus: z.int().nullable(),
      code: text.nullable(),
      requestId: text.nullable().describe("What the PSP's logs and its support know the first such call by."),
      times: z.int(),
      lastAt: time,
    })
    .describe("Calls that no event tells of. Those that ended alike are one entry, at the time of the first."),
  entry.extend({ kind: z.literal("screening"), ...screeningEntry.shape }).describe("Risk rules fired."),
  entry.extend({ kind: z.literal("action"), action: shown.auditEntry }),
  entry.extend({ kind: z.literal("transfer"), transfer: shown.transfer }),
  entry.extend({ kind: z.literal("line"), line: shown.settlementLine }).describe("At the time when its file came."),
  entry
    .extend({
      kind: z.literal("event"),
      eventId: id,
      type: text as z.ZodType<PaymentEvent["type"]>,
      sequence: z.int(),
      status: shown.payment.shape.status,
      capturedAmount: minorUnits,
      declineCode: shown.payment.shape.declineCode,
      isReplay: z.boolean(),
      isSent: z.boolean(),
      refund: shown.refund.nullable(),
      dispute: shown.dispute.nullable(),
    })
    .describe("A transition and its event, which commit together. `status` is the payment's after it."),
]);

const toldRefund = shown.refund.extend({
  isSetBack: z.boolean().describe("It failed, and the PSP may yet pay it."),
  isImported: z.boolean(),
  operator: text.nullable(),
});

export const paymentStory = z.object({
  payment: foundPayment,
  refundableAmount: minorUnits.describe("Zero during a dispute."),
  isUnderDispute: z.boolean(),
  review: review.nullable().describe("Set while it awaits one."),
  hasCredentials: z.boolean().describe("Whether Cuadre can call its PSP account."),
  refunds: z.array(toldRefund).describe("The latest hundred, newest first."),
  disputes: z.array(shown.dispute),
  order: shown.order.nullable(),
  breaks: z.array(shown.difference),
  timeline: z.array(timelineEntry).describe("The latest 1,000 entries, oldest first."),
});

export type PspCall = z.output<typeof pspCall>;
export type Self = z.output<typeof self>;
export type ActivityPeriod = "day" | "week" | "month";
export type ActivityTotal = z.output<typeof activityTotal>;
export type Activity = z.output<typeof activity>;
export type Health = z.output<typeof health>;
export type FoundPayment = z.output<typeof foundPayment>;
export type TimelineEntry = z.output<typeof timelineEntry>;
export type PaymentStory = z.output<typeof paymentStory>;
export type ToldRefund = z.output<typeof toldRefund>;
