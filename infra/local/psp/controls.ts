import * as z from "zod";
import type { Reply } from "./stripe-api.ts";
import type { Payment, StripeBooks } from "./stripe-books.ts";
import { disputeStatuses } from "./stripe-objects.ts";
import type { StripeSurprises } from "./stripe-surprises.ts";

export const faultSettings = z.strictObject({
  down: z.boolean().optional(),
  latencyMs: z.int().min(0).max(600_000).optional(),
});

const surpriseRequest = z.strictObject({
  amount: z.int().positive().optional(),
  status: z.enum(disputeStatuses).optional(),
  willRetry: z.boolean().optional(),
});

type Surprise = (
  surprises: StripeSurprises,
  payment: Payment,
  request: z.output<typeof surpriseRequest>,
) => object | undefined;

const SURPRISES = new Map<string, Surprise>([
  ["refund", (surprises, payment, { amount }) => surprises.refundInDashboard(payment, amount)],
  ["dispute", (surprises, payment, { amount, status }) => surprises.openDispute(payment, amount, status)],
  ["move-dispute", (surprises, payment, { status }) => status && surprises.moveLatestDispute(payment, status)],
  ["take-back", (surprises, payment, { willRetry }) => surprises.takeCaptureBack(payment, willRetry)],
  ["charge", (surprises, payment, { amount }) => surprises.chargeAfterAll(payment, amount)],
]);

/** `POST /_sim/payments/{paymentId}/{surprise}` */
export function springSurprise(books: StripeBooks, surprises: StripeSurprises, path: string, body: unknown): Reply {
  const [paymentId = "", name = ""] = path.split("/").slice(-2);
  const [payment] = books.paymentsWith(paymentId);
  const surprise = SURPRISES.get(name);
  if (!payment || !surprise) return { status: 404, body: { message: "There is no such payment or control." } };

  const result = surprise(surprises, payment, surpriseRequest.parse(body));
  return result
    ? { status: 200, body: result }
    : { status: 409, body: { message: "That cannot happen to this payment now." } };
}
