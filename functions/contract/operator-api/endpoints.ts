import * as z from "zod";
import { numberedPage, slug } from "../fields.ts";
import { resendRequest } from "../merchant-api/endpoints.ts";
import { ANYONE, ops, pageOf, SUPPORT } from "../route.ts";

export const endpointSupportRoutes = {
  listMerchantEndpoints: ops("GET /webhook-endpoints", ANYONE, {
    summary: "List a merchant's webhook endpoints",
    input: z.strictObject({ merchantId: slug }),
    answers: ({ webhookEndpoint }) => pageOf(webhookEndpoint),
  }),
  listEndpointAttempts: ops("GET /webhook-endpoints/{id}/deliveries", ANYONE, {
    summary: "List the attempts to deliver to an endpoint, newest first",
    input: numberedPage,
    answers: ({ deliveryAttempt }) => pageOf(deliveryAttempt),
  }),
  listPaymentAttempts: ops("GET /payments/{id}/deliveries", ANYONE, {
    summary: "List the attempts to deliver a payment's events, newest first",
    input: numberedPage,
    answers: ({ deliveryAttempt }) => pageOf(deliveryAttempt),
  }),
  resendToEndpoint: ops("POST /webhook-endpoints/{id}/resend", SUPPORT, {
    summary: "Send one event again, or all that were given up since a time",
    input: resendRequest,
    answers: ({ resent }) => ({ 200: resent }),
  }),
};
