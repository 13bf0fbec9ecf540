import * as z from "zod";
import { text } from "../fields.ts";
import { refundRequest } from "../merchant-api/refunds.ts";
import { ANYONE, ops, pageOf, SUPPORT } from "../route.ts";

export const supportRefundRoutes = {
  refundPayment: ops("POST /payments/{id}/refunds", SUPPORT, {
    summary: "Refund an amount, or all that is left",
    input: refundRequest,
    needsKey: true,
    answers: ({ refund }) => ({ 202: refund }),
  }),
  findOwnRefund: ops("GET /payments/{id}/refunds", ANYONE, {
    summary: "Find the refund that you made under an idempotency key, if you did",
    input: z.strictObject({ idempotencyKey: text }),
    answers: ({ refund }) => pageOf(refund),
  }),
};
