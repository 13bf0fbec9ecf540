import * as z from "zod";
import { id, instant, numberedPage, oneOf, textOf } from "../fields.ts";
import { limits } from "../limits.ts";
import { pageOf, route } from "../route.ts";
import { disputeEventTypes, paymentEventTypes, refundEventTypes } from "../vocabulary.ts";

const url = textOf(limits.urlLength);
const types = z
  .array(
    oneOf([...paymentEventTypes, ...refundEventTypes, ...disputeEventTypes]),
    "must be a list of 1 to 50 event types",
  )
  .min(1)
  .max(50);
const endpointChanges = z.strictObject({ url, types: types.nullable(), status: oneOf(["ACTIVE", "PAUSED"]) }).partial();

export const resendRequest = z
  .strictObject({
    eventId: id.optional().describe("This event, also if it was delivered."),
    since: instant.optional().describe("All from this time on that were given up."),
  })
  .refine(({ eventId, since }) => !eventId !== !since, {
    path: ["eventId"],
    error: "or since is required, but not both",
  });

export type EndpointChanges = z.output<typeof endpointChanges>;
export type ResendRequest = z.output<typeof resendRequest>;

export const endpointRoutes = {
  createEndpoint: route("POST /v1/webhook-endpoints", {
    summary: "Add an address that gets the merchant's events from now on",
    input: z.strictObject({ url, types: types.optional() }),
    needsKey: "optional",
    answers: ({ endpointWithSecret }) => ({ 201: endpointWithSecret }),
  }),
  listEndpoints: route("GET /v1/webhook-endpoints", {
    summary: "List the endpoints",
    answers: ({ webhookEndpoint }) => pageOf(webhookEndpoint),
  }),
  getEndpoint: route("GET /v1/webhook-endpoints/{id}", {
    summary: "Read an endpoint",
    answers: ({ webhookEndpoint }) => ({ 200: webhookEndpoint }),
  }),
  updateEndpoint: route("PATCH /v1/webhook-endpoints/{id}", {
    summary: "Change, pause or resume an endpoint",
    input: endpointChanges,
    answers: ({ webhookEndpoint }) => ({ 200: webhookEndpoint }),
  }),
  removeEndpoint: route("DELETE /v1/webhook-endpoints/{id}", {
    summary: "Remove an endpoint",
    answers: ({ webhookEndpoint }) => ({ 200: webhookEndpoint }),
  }),
  rotateSecret: route("POST /v1/webhook-endpoints/{id}/rotate-secret", {
    summary: "Get a new secret. The old one signs too for a while.",
    input: z.strictObject({
      graceSeconds: z.int("must be an integer from 0 to 604800").min(0).max(604_800).default(86_400),
    }),
    needsKey: "optional",
    answers: ({ endpointWithSecret }) => ({ 200: endpointWithSecret }),
  }),
  listAttempts: route("GET /v1/webhook-endpoints/{id}/deliveries", {
    summary: "List the attempts to deliver to an endpoint, newest first",
    input: numberedPage,
    answers: ({ deliveryAttempt }) => pageOf(deliveryAttempt),
  }),
  resendDeliveries: route("POST /v1/webhook-endpoints/{id}/resend", {
    summary: "Send one event again, or all that were given up since a time",
    input: resendRequest,
    answers: ({ resent }) => ({ 200: resent }),
  }),
};
