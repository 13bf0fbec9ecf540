import * as z from "zod";
import { balanceOf } from "./books.ts";
import type { Dialect } from "./dialect.ts";
import { disputeStatuses, nowInSeconds, type Payment, type Refund } from "./records.ts";

export const faultSettings = z.strictObject({
  down: z.boolean().optional(),
  latencyMs: z.int().min(0).max(600_000).optional(),
  /** Calls a second. Beyond that, each gets 429. */
  rateLimit: z.int().min(0).optional(),
  account: z.enum(["stripe", "adyen"]).optional(),
});

export const skipRequest = z.strictObject({
  seconds: z
    .int()
    .positive()
    .max(366 * 86_400),
});

export const surpriseRequest = z.strictObject({
  amount: z.int().positive().optional(),
  status: z.enum(disputeStatuses).optional(),
  willRetry: z.boolean().optional(),
  secondsToRespond: z.int().positive().optional(),
});

/** Falsy if it cannot happen to this payment now. */
type Surprise = (dialect: Dialect, payment: Payment, request: z.output<typeof surpriseRequest>) => unknown;

function moveRefund(from: Refund["status"], to: Refund["status"]): Surprise {
  return ({ acquirer: { books } }, payment) => {
    const refund = payment.refunds.findLast(({ status }) => status === from);
    return refund && books.saveRefund(payment, { ...refund, status: to });
  };
}

export function awaitsCustomer({ allowsSecondTry, acquirer }: Dialect, { state, decline, created }: Payment): boolean {
  const { challengeSeconds = Number.POSITIVE_INFINITY } = acquirer.books.habits;
  if (state === "challenged") return nowInSeconds() < created + challengeSeconds;
  return allowsSecondTry && state === "declined" && decline === "authentication_failed";
}

/** What happens at the PSP without a call from Cuadre. */
export const surprises = {
  approve: (dialect, payment) =>
    (payment.state === "pending" || awaitsCustomer(dialect, payment)) && dialect.acquirer.approve(payment),
  fail(dialect, payment) {
    const decline =
      payment.state === "pending" ? "insufficient_funds" : awaitsCustomer(dialect, payment) && "authentication_failed";
    return decline && dialect.acquirer.books.decline(payment, decline);
  },
  expire: ({ acquirer }, payment) => acquirer.expire(payment),
  charge: ({ acquirer: { books } }, payment, { amount }) =>
    ["declined", "retrying", "held"].includes(payment.state) &&
    books.capture({ ...payment, saves: Boolean(payment.token) }, amount),
  "take-back": ({ acquirer: { books } }, payment, { willRetry = false }) =>
    payment.captured && books.takeBack(payment, willRetry),
  refund: ({ acquirer }, payment, { amount = balanceOf(payment) }) =>
    typeof acquirer.refund(payment, amount) === "object",
  "stall-refund": (dialect, ...rest) => dialect.retriesRefunds && moveRefund("succeeded", "stalled")(dialect, ...rest),
  "retry-refund": moveRefund("stalled", "succeeded"),
  dispute: ({ acquirer }, payment, { amount, status, secondsToRespond }) =>
    acquirer.openDispute(payment, amount, status, secondsToRespond),
  "move-dispute"({ acquirer: { books } }, payment, { status, amount }) {
    const latest = payment.disputes.at(-1);
    return latest && status && books.saveDispute(payment, { ...latest, status, amount: amount ?? latest.amount });
  },
} satisfies Record<string, Surprise>;
