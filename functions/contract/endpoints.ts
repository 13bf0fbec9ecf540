// What the routes about a merchant's webhooks show.
import * as z from "zod";
import { id, time } from "./resources.ts";

const text = z.string();

export const webhookEndpoint = z
  .object({
    id,
    merchantId: text,
    url: text,
    types: z.array(text).nullable().describe("Null is all of them."),
    status: z.enum(["ACTIVE", "PAUSED", "REMOVED"]),
    failingSince: time.nullable(),
    oldSecretUntil: time.nullable().describe("Until then, deliveries are also signed with the secret before."),
    createdAt: time,
  })
  .meta({ id: "WebhookEndpoint" });

export const endpointWithSecret = webhookEndpoint.extend({ secret: text.describe("Not shown again.") });

export const deliveryAttempt = z
  .object({
    endpointId: id,
    url: text,
    eventId: id,
    type: text,
    paymentId: id,
    attempt: z.int().describe("Counts from 1 for each delivery."),
    attemptedAt: time,
    durationMs: z.int(),
    httpStatus: z.int().nullable(),
    failure: z
      .enum(["http_error", "redirect", "timeout", "private_address", "name_not_found", "certificate", "connection"])
      .nullable()
      .describe("Null if this attempt delivered it."),
    status: z.enum(["PENDING", "DELIVERED", "FAILED"]).describe("Of the delivery, as it is now."),
    nextAttemptAt: time.nullable(),
  })
  .meta({ id: "DeliveryAttempt" });

export const resent = z.object({ count: z.int(), hasMore: z.boolean().describe("If so, repeat the request.") });

export type WebhookEndpoint = z.output<typeof webhookEndpoint>;
export type EndpointWithSecret = z.output<typeof endpointWithSecret>;
export type DeliveryAttempt = z.output<typeof deliveryAttempt>;
export type Resent = z.output<typeof resent>;
