import type { Journal, Table } from "./journal.ts";
import type { Payment, StripeBooks } from "./stripe-books.ts";
import { type Dispute, type Intent, onCharge, type Refund } from "./stripe-objects.ts";
import type { StripeWebhooks } from "./stripe-webhooks.ts";

type Plan = { dueAt: number } & ({ returnRefund: Refund } | { disputeIntent: string });

/** What happens at Stripe without a call from Cuadre, which hears of it only by webhook. */
export class StripeSurprises {
  private readonly plans: Table<Plan & { id: string }>;

  constructor(
    journal: Journal,
    private readonly books: StripeBooks,
    private readonly webhooks: StripeWebhooks,
  ) {
    this.plans = journal.table("plans");
  }

  plan(id: string, plan: Plan): void {
    this.plans.set(id, { id, ...plan });
  }

  carryOutDuePlans(): void {
    for (const plan of this.plans.all().filter(({ dueAt }) => dueAt <= Date.now())) {
      this.plans.delete(plan.id);
      if ("returnRefund" in plan) this.webhooks.schedule("refund.failed", this.books.returnRefund(plan.returnRefund));
      else this.openDispute(this.books.payments.get(plan.disputeIntent) as Payment);
    }
  }

  refundInDashboard(payment: Payment, amount = this.books.balanceOf(payment)): Refund | undefined {
    if (amount < 1 || amount > this.books.balanceOf(payment)) return undefined;
    const refund = this.books.refund(payment, amount, {});
    this.webhooks.schedule("refund.created", refund);
    return refund;
  }

  openDispute(payment: Payment, amount = payment.intent.amount, status: Dispute["status"] = "needs_response"): Dispute {
    const dispute: Dispute = {
      ...onCharge("du", payment.intent, amount),
      object: "dispute",
      status,
      reason: "fraudulent",
    };
    this.books.saveDispute(payment, dispute);
    this.webhooks.schedule("charge.dispute.created", dispute);
    return dispute;
  }

  moveLatestDispute(payment: Payment, status: Dispute["status"]): Dispute | undefined {
    const latest = payment.disputes.at(-1);
    if (!latest) return undefined;
    const dispute = { ...latest, status };
    this.books.saveDispute(payment, dispute);
    this.webhooks.schedule(`charge.dispute.${/won|lost|closed/.test(status) ? "closed" : "updated"}`, dispute);
    return dispute;
  }

  takeCaptureBack(payment: Payment, willRetry = false): object | undefined {
    const { id: payment_intent, latest_charge: id, amount_received: amount, currency, metadata } = payment.intent;
    if (!amount) return undefined;
    const failure_balance_transaction = this.books.takeBack(payment, willRetry).id;
    const charge = {
      id,
      object: "charge",
      status: "failed",
      amount,
      currency,
      payment_intent,
      metadata,
      failure_balance_transaction,
    };
    this.webhooks.schedule("charge.failed", charge);
    return charge;
  }

  /** Charges an intent that had been declined, or whose capture was taken back. */
  chargeAfterAll(payment: Payment, amount?: number): Intent | undefined {
    if (payment.intent.amount_received) return undefined;
    const intent = this.books.capture(payment, amount);
    this.webhooks.schedule("payment_intent.succeeded", intent);
    return intent;
  }
}
