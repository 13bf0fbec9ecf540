import { setTimeout as sleep } from "node:timers/promises";
import { Books, balanceOf, type Habits, isOpen } from "./books.ts";
import type { Reply } from "./dialect.ts";
import type { Table, Tables } from "./journal.ts";
import { type Execution, never } from "./keys.ts";
import {
  type Decline,
  type Dispute,
  type News,
  nowInSeconds,
  type Order,
  type Payment,
  type Refund,
} from "./records.ts";
import { Vault } from "./vault.ts";
import type { Webhooks } from "./webhooks.ts";

type Plan = {
  id: string;
  dueAt: number;
  paymentId: string;
  what: "dispute" | "expire" | "return" | "abandon" | "clear";
};

const DISPUTE_OPENS_AFTER_MS = 200;
const BANK_RETURNS_AFTER_MS = 3_000;
const DEBIT_CLEARS_AFTER_MS = 3 * 86_400_000;
const TIME_TO_RESPOND_SECONDS = 14 * 86_400;
export const HOLD_LASTS_MS = 7 * 86_400_000;

const DECLINES = new Map<string, Decline>([
  ["chargeDeclined", "generic"],
  ["chargeDeclinedInsufficientFunds", "insufficient_funds"],
  ["sim_unsupported", "unsupported"],
]);
const OTHER_CARDS =
  /^(visa|mastercard|br|mastercard_prepaid|riskLevelElevated|threeDSecure2Required|refundFail|createDispute|sim_(wallet|bankDebit|lateToken|declinesLater|saved|slow|webhookFirst|timeoutCharged|timeoutLost|errorCharged))$/;

/** A saved card exists only for its customer. */
export function isKnownCard({ card, customer }: Order): boolean {
  return DECLINES.has(card) || (OTHER_CARDS.test(card) && (card !== "sim_saved" || customer !== undefined));
}

/** What the test cards do, and what follows by itself, in either dialect. */
export class Acquirer {
  readonly books: Books;
  readonly vault: Vault;
  private readonly plans: Table<Plan>;

  constructor(
    tables: Tables,
    habits: Habits,
    readonly webhooks: Webhooks,
    eventsOf: (news: News) => object[],
  ) {
    this.plans = tables("plans");
    this.vault = new Vault(tables);
    this.books = new Books(tables, habits, (news) => {
      for (const event of eventsOf(news)) webhooks.schedule(event, news);
      this.planAfter(news);
    });
  }

  /** `serverError` is the dialect's 500. */
  pay(order: Order, replyTo: (payment: Payment) => Reply, serverError: Reply): Execution {
    const { webhooks } = this;
    const [payment, deliveries] = webhooks.watch(() => this.decide(this.books.open(order)));
    const reply = replyTo(payment);
    const [delivery] = deliveries;
    const postpone = (delayMs: number): void => deliveries.forEach((one) => void webhooks.postpone(one, delayMs));
    if (!delivery) return reply;

    switch (order.card) {
      case "sim_timeoutCharged":
        for (const { id } of deliveries) webhooks.waiting.delete(id);
        return { ...reply, delay: never };
      case "sim_errorCharged":
        postpone(2_000);
        return serverError;
      case "sim_slow":
        postpone(2_050);
        return { ...reply, delay: () => sleep(2_000) };
      case "sim_webhookFirst":
        postpone(2_000);
        return { ...reply, delay: () => webhooks.deliver(delivery).then(() => webhooks.deliver(delivery)) };
      default:
        return reply;
    }
  }

  approve(asked: Payment): Payment {
    const payment = asked.saves && !asked.token ? { ...asked, token: this.books.habits.newId("token") } : asked;
    if (payment.token && payment !== asked) this.vault.store(payment.token, payment);
    if (!payment.amount) return this.books.note(payment, "verified");
    return payment.isHold ? this.books.hold(payment) : this.books.capture(payment);
  }

  /** The refund, or why there is none. */
  refund(payment: Payment, amount: number, ourId?: string): Refund | "disputed" | "too_large" {
    if (ourId && payment.disputes.some(isOpen)) return "disputed";
    return amount < 1 || amount > balanceOf(payment) ? "too_large" : this.books.refund(payment, amount, ourId);
  }

  openDispute(
    payment: Payment,
    amount = payment.captured || payment.amount,
    status: Dispute["status"] = "needs_response",
    secondsToRespond = TIME_TO_RESPOND_SECONDS,
  ): Payment {
    return this.books.saveDispute(payment, {
      id: this.books.habits.newId("dispute"),
      amount,
      status,
      dueBy: nowInSeconds() + secondsToRespond,
    });
  }

  carryOutDuePlans(): void {
    for (const { id, paymentId, what } of this.plans.all().filter(({ dueAt }) => dueAt <= Date.now())) {
      this.plans.delete(id);
      const payment = this.books.payments.get(paymentId) as Payment;
      const [, refund] = this.books.payments.findRefund(id) ?? [];
      if (refund) this.books.saveRefund(payment, { ...refund, status: "returned" });
      else if (what === "dispute") this.openDispute(payment);
      else if (what === "clear") payment.state === "pending" && this.approve(payment);
      else if (what === "expire" || payment.state === "challenged") this.expire(payment);
    }
  }

  /** Brings forward all that would happen by itself. */
  skip(ms: number): void {
    for (const plan of this.plans.all()) this.plans.set(plan.id, { ...plan, dueAt: plan.dueAt - ms });
    this.carryOutDuePlans();
  }

  /** Ends a hold, or a challenge that does not last for ever. False if the payment is neither. */
  expire(payment: Payment): Payment | false {
    if (payment.state === "held") return this.books.cancel(payment, "expired");
    return payment.state === "challenged" && Boolean(this.books.habits.challengeSeconds) && this.books.abandon(payment);
  }

  private decide(payment: Payment): Payment {
    const decline = DECLINES.get(payment.card);
    if (decline) return this.books.decline(payment, decline);
    if (payment.card === "sim_bankDebit" && payment.amount) return this.books.note(payment, "pending");
    const needsCustomer =
      payment.card === "sim_wallet"
        ? !payment.token
        : payment.card === "threeDSecure2Required" || payment.authenticates;
    if (!needsCustomer) return this.approve(payment);
    if (payment.isOffSession) return this.books.decline(payment, "authentication_required");
    const { challengeSeconds } = this.books.habits;
    if (challengeSeconds) this.plan(payment, "abandon", challengeSeconds * 1000);
    return this.books.challenge(payment);
  }

  /** A payment has one plan at a time, and each of its refunds another. */
  private plan({ id: paymentId }: Payment, what: Plan["what"], afterMs: number, id = paymentId): void {
    this.plans.set(id, { id, what, paymentId, dueAt: Date.now() + afterMs });
  }

  private planAfter(news: News): void {
    const { payment } = news;
    if (news.type === "pending") this.plan(payment, "clear", DEBIT_CLEARS_AFTER_MS);
    if (news.type === "held") this.plan(payment, "expire", HOLD_LASTS_MS);
    if (news.type === "captured" && payment.card === "createDispute" && payment.captures === 1)
      this.plan(payment, "dispute", DISPUTE_OPENS_AFTER_MS);
    if (
      news.type === "refund" &&
      payment.card === "refundFail" &&
      news.refund.ourId &&
      news.refund.status === "succeeded"
    )
      this.plan(payment, "return", BANK_RETURNS_AFTER_MS, news.refund.id);
  }
}
