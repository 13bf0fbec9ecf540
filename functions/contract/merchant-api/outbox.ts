import * as z from "zod";
import { numberedPage, string } from "../fields.ts";
import { pageOf, route } from "../route.ts";

export const eventRoutes = {
  listPaymentEvents: route("GET /v1/payments/{id}/events", {
    summary: "List a payment's events, oldest first",
    input: numberedPage,
    answers: ({ paymentEvent }) => ({
      200: z.object({
        data: z.array(paymentEvent),
        nextCursor: z.string().nullable(),
        archivedEvents: z.int().optional().describe("How many earlier ones are in the archive, if any."),
      }),
    }),
  }),
  listEvents: route("GET /v1/events", {
    summary: "Read the merchant's feed of events. The cursor `now` gives its present end.",
    input: numberedPage.extend({
      cursor: string.regex(/^(\d{1,15}|now)$/, "must be a nextCursor from an earlier answer, or now").optional(),
    }),
    answers: ({ paymentEvent }) => pageOf(paymentEvent),
  }),
};
