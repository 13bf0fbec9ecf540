import * as z from "zod";
import { amount, currency, longText, pastInstant, slug, text, withoutCardNumber } from "../fields.ts";
import { limits } from "../limits.ts";
import { route } from "../route.ts";

const money = { amount, currency, createdAt: pastInstant };
const externalPayment = z.strictObject({ orderId: text, pspReference: text, ...money });
const externalRefund = z.strictObject({ pspReference: text, refundReference: text, ...money });

const externalRecords = z
  .strictObject({
    pspAccount: slug,
    payments: z.array(externalPayment, "must be a list").default([]),
    refunds: z.array(externalRefund, "must be a list").default([]),
  })
  .refine(
    ({ payments, refunds }) => payments.length + refunds.length <= limits.bulkItems,
    `must hold at most ${limits.bulkItems} payments and refunds`,
  );

export type ExternalRecords = z.output<typeof externalRecords>;

export const externalRecordRoutes = {
  reportExternalRecords: route("PUT /v1/external-records", {
    summary: "Report payments and refunds that you made without Cuadre",
    input: externalRecords,
    maxBytes: limits.bulkBytes,
    answers: ({ externalReceipts }) => ({ 200: externalReceipts }),
  }),
  withdrawExternalRecord: route("PUT /v1/external-records/{id}/withdrawal", {
    summary: "Take back a payment or a refund that you reported by mistake",
    input: z.strictObject({ reason: withoutCardNumber(longText) }),
    answers: ({ payment }) => ({ 200: payment }),
  }),
};
