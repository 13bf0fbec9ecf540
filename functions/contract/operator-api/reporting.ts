import * as z from "zod";
import { instant, oneOf, page, slug, text } from "../fields.ts";
import { ANYONE, ops, pageOf } from "../route.ts";
import { paymentStatuses } from "../vocabulary.ts";

const paymentSearch = z.strictObject({
  ...page,
  q: text.optional().describe("A whole order id, or the id or PSP reference of a payment, refund or dispute."),
  status: oneOf(paymentStatuses).optional(),
  pspAccount: slug.optional(),
  merchantId: slug.optional(),
  from: instant.optional(),
  to: instant.optional(),
});

export type PaymentSearch = z.output<typeof paymentSearch>;

export const reportingRoutes = {
  getActivity: ops("GET /activity", ANYONE, {
    summary: "Read volume and outcomes over time",
    input: z.strictObject({ period: oneOf(["day", "week", "month"]).default("week") }),
    answers: ({ activity }) => ({ 200: activity }),
  }),
  getHealth: ops("GET /health", ANYONE, {
    summary: "Read what is waiting, and for how long",
    answers: ({ health }) => ({ 200: health }),
  }),
  searchPayments: ops("GET /payments", ANYONE, {
    summary: "List the payments of all merchants, newest first",
    input: paymentSearch,
    answers: ({ foundPayment }) => pageOf(foundPayment),
  }),
  getPaymentStory: ops("GET /payments/{id}", ANYONE, {
    summary: "Read a payment with its timeline",
    answers: ({ paymentStory }) => ({ 200: paymentStory }),
  }),
};
