import type { Journal, Table } from "./journal.ts";
import { inIsoMinorUnits, smallestStep } from "./stripe-money.ts";
import {
  type BalanceTransaction,
  type Dispute,
  type Intent,
  type Metadata,
  newId,
  nowInSeconds,
  onCharge,
  type Refund,
} from "./stripe-objects.ts";

export interface Payment {
  intent: Intent;
  source: string;
  refunds: Refund[];
  disputes: Dispute[];
}

export interface Movement {
  paymentId: string | undefined;
  amount: number;
  currency: string;
}

const FEE_RATE = 0.029;

export function isOpen({ status }: Dispute): boolean {
  return status === "needs_response" || status === "under_review";
}

function withheld(dispute: Dispute | undefined): number {
  return dispute && (isOpen(dispute) || dispute.status === "lost") ? dispute.amount : 0;
}

/** The money that really moved, in Stripe's own units. */
export class StripeBooks {
  readonly payments: Table<Payment>;
  private readonly intentsByPaymentId: Table<string[]>;
  private readonly unreported: Table<BalanceTransaction>;

  constructor(journal: Journal) {
    this.payments = journal.table("payments");
    this.intentsByPaymentId = journal.table("intentsByPaymentId");
    this.unreported = journal.table("unreported");
  }

  /** All that bear this id of Cuadre's in their metadata. More than one is a double charge. */
  paymentsWith(paymentId: string): Payment[] {
    return (this.intentsByPaymentId.get(paymentId) ?? []).flatMap((id) => this.payments.get(id) ?? []);
  }

  /** Declined, unless `capture` follows. */
  open(order: Pick<Intent, "amount" | "currency" | "metadata" | "last_payment_error">, source: string): Payment {
    const [id, created] = [newId("pi"), nowInSeconds()];
    const unpaid = { status: "requires_payment_method", amount_received: 0, latest_charge: newId("ch") } as const;
    const payment: Payment = {
      intent: { id, object: "payment_intent", created, ...unpaid, ...order },
      source,
      refunds: [],
      disputes: [],
    };
    this.payments.set(id, payment);

    const paymentId = order.metadata.cuadre_payment_id ?? "";
    this.intentsByPaymentId.set(paymentId, [...(this.intentsByPaymentId.get(paymentId) ?? []), id]);
    return payment;
  }

  capture(payment: Payment, amount = payment.intent.amount): Intent {
    const paid = {
      status: "succeeded",
      amount_received: amount,
      latest_charge: newId("ch"),
      last_payment_error: null,
    } as const;
    const intent = this.change(payment, paid);
    const step = smallestStep(intent.currency);
    this.post({ category: "charge", gross: amount, fee: Math.round((amount * FEE_RATE) / step) * step, intent });
    return intent;
  }

  takeBack(payment: Payment, willRetry: boolean): BalanceTransaction {
    const { intent } = payment;
    const error = { type: "card_error", code: "card_declined", decline_code: "generic_decline" } as const;
    this.change(payment, {
      amount_received: 0,
      status: willRetry ? "processing" : "requires_payment_method",
      last_payment_error: willRetry ? null : error,
    });
    return this.post({ category: "charge_failure", gross: -intent.amount_received, fee: 0, intent });
  }

  /** What Stripe holds for this payment, before its fee. Disputes and a capture taken back can make it negative. */
  balanceOf({ intent, refunds, disputes }: Payment): number {
    const refunded = refunds.reduce((sum, { status, amount }) => (status === "failed" ? sum : sum + amount), 0);
    return disputes.reduce((left, dispute) => left - withheld(dispute), intent.amount_received - refunded);
  }

  refund(payment: Payment, amount: number, metadata: Metadata): Refund {
    const refund: Refund = {
      ...onCharge("re", payment.intent, amount),
      object: "refund",
      status: "succeeded",
      metadata,
    };
    this.change(payment, {}, { refunds: [...payment.refunds, refund] });
    this.post({ category: "refund", gross: -amount, fee: 0, intent: payment.intent, source: refund });
    return refund;
  }

  /** The customer's bank sends a refund back. */
  returnRefund(sent: Refund): Refund {
    const payment = this.payments.get(sent.payment_intent) as Payment;
    const refund: Refund = { ...sent, status: "failed", failure_reason: "expired_or_canceled_card" };
    this.change(payment, {}, { refunds: payment.refunds.map((old) => (old.id === refund.id ? refund : old)) });
    this.post({ category: "refund_failure", gross: refund.amount, fee: 0, intent: payment.intent, source: refund });
    return refund;
  }

  saveDispute(payment: Payment, dispute: Dispute): void {
    const gross = withheld(payment.disputes.find(({ id }) => id === dispute.id)) - withheld(dispute);
    this.change(payment, {}, { disputes: [...payment.disputes.filter(({ id }) => id !== dispute.id), dispute] });
    if (gross)
      this.post({
        category: gross < 0 ? "dispute" : "dispute_reversal",
        gross,
        fee: 0,
        intent: payment.intent,
        source: dispute,
      });
  }

  closeBatch(): BalanceTransaction[] {
    const batch = this.unreported.all();
    for (const { id } of batch) this.unreported.delete(id);
    return batch;
  }

  /** In ISO minor units. What was undone, such as a refund that came back, has not moved. */
  movements(paymentId?: string): Record<"charges" | "refunds" | "disputes", Movement[]> {
    const payments = paymentId ? this.paymentsWith(paymentId) : this.payments.all();
    const moved = (amountsOf: (payment: Payment) => number[]): Movement[] =>
      payments.flatMap((payment) => {
        const { metadata, currency } = payment.intent;
        return amountsOf(payment)
          .filter(Boolean)
          .map((amount) => ({
            paymentId: metadata.cuadre_payment_id,
            amount: inIsoMinorUnits(amount, currency),
            currency: currency.toUpperCase(),
          }));
      });

    return {
      charges: moved(({ intent }) => [intent.amount_received]),
      refunds: moved(({ refunds }) => refunds.map(({ status, amount }) => (status === "failed" ? 0 : amount))),
      disputes: moved(({ disputes }) => disputes.map(withheld)),
    };
  }

  private change(payment: Payment, intentChanges: Partial<Intent>, changes: Partial<Payment> = {}): Intent {
    const intent = { ...payment.intent, ...intentChanges };
    this.payments.set(intent.id, { ...payment, ...changes, intent });
    return intent;
  }

  private post(entry: Omit<BalanceTransaction, "id" | "created">): BalanceTransaction {
    const transaction = { id: newId("txn"), created: nowInSeconds(), ...entry };
    this.unreported.set(transaction.id, transaction);
    return transaction;
  }
}
