import { randomBytes } from "node:crypto";
import type { Journal, Table } from "./journal.ts";
import { inIsoMinorUnits, smallestStep } from "./stripe-money.ts";

type Metadata = Record<string, string>;

export interface Intent {
  id: string;
  object: "payment_intent";
  status: "succeeded" | "requires_payment_method";
  amount: number;
  amount_received: number;
  currency: string;
  created: number;
  latest_charge: string;
  last_payment_error: { type: "card_error"; code: string; decline_code: string } | null;
  metadata: Metadata;
}

export interface Refund {
  id: string;
  object: "refund";
  status: "succeeded" | "failed";
  amount: number;
  currency: string;
  created: number;
  charge: string;
  payment_intent: string;
  failure_reason?: string;
  metadata: Metadata;
}

export interface Payment {
  intent: Intent;
  source: string;
  refunds: Refund[];
}

export interface BalanceTransaction {
  id: string;
  category: "charge" | "refund" | "refund_failure";
  created: number;
  gross: number;
  fee: number;
  intent: Intent;
  refund?: Refund;
}

export interface Movement {
  paymentId: string | undefined;
  amount: number;
  currency: string;
}

const FEE_RATE = 0.029;

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(12).toString("hex")}`;
}

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** The money that really moved, in Stripe's own units. */
export class StripeBooks {
  readonly payments: Table<Payment>;
  private readonly unreported: Table<BalanceTransaction>;

  constructor(journal: Journal) {
    this.payments = journal.table("payments");
    this.unreported = journal.table("unreported");
  }

  charge(order: Pick<Intent, "amount" | "currency" | "metadata" | "last_payment_error">, source: string): Intent {
    const isDeclined = order.last_payment_error !== null;
    const intent: Intent = {
      id: newId("pi"),
      object: "payment_intent",
      status: isDeclined ? "requires_payment_method" : "succeeded",
      amount_received: isDeclined ? 0 : order.amount,
      created: nowInSeconds(),
      latest_charge: newId("ch"),
      ...order,
    };
    this.payments.set(intent.id, { intent, source, refunds: [] });

    const step = smallestStep(intent.currency);
    const fee = Math.round((intent.amount * FEE_RATE) / step) * step;
    if (!isDeclined) this.post({ category: "charge", gross: intent.amount, fee, intent });
    return intent;
  }

  refundable({ intent, refunds }: Payment): number {
    return refunds.reduce(
      (left, { status, amount }) => (status === "failed" ? left : left - amount),
      intent.amount_received,
    );
  }

  refund(payment: Payment, amount: number, metadata: Metadata): Refund {
    const { intent } = payment;
    const refund: Refund = {
      id: newId("re"),
      object: "refund",
      status: "succeeded",
      amount,
      currency: intent.currency,
      created: nowInSeconds(),
      charge: intent.latest_charge,
      payment_intent: intent.id,
      metadata,
    };
    this.payments.set(intent.id, { ...payment, refunds: [...payment.refunds, refund] });
    this.post({ category: "refund", gross: -amount, fee: 0, intent, refund });
    return refund;
  }

  /** The customer's bank sends a refund back. */
  returnRefund(sent: Refund): Refund {
    const payment = this.payments.get(sent.payment_intent) as Payment;
    const refund: Refund = { ...sent, status: "failed", failure_reason: "expired_or_canceled_card" };
    this.payments.set(payment.intent.id, {
      ...payment,
      refunds: payment.refunds.map((old) => (old.id === refund.id ? refund : old)),
    });
    this.post({ category: "refund_failure", gross: refund.amount, fee: 0, intent: payment.intent, refund });
    return refund;
  }

  closeBatch(): BalanceTransaction[] {
    const batch = this.unreported.all();
    for (const { id } of batch) this.unreported.delete(id);
    return batch;
  }

  /** In ISO minor units. A refund that came back has not moved. */
  movements(): { charges: Movement[]; refunds: Movement[] } {
    const paid = this.payments.all().filter(({ intent }) => intent.status === "succeeded");
    const movement = ({ metadata, currency }: Intent, amount: number): Movement => ({
      paymentId: metadata.cuadre_payment_id,
      amount: inIsoMinorUnits(amount, currency),
      currency: currency.toUpperCase(),
    });
    return {
      charges: paid.map(({ intent }) => movement(intent, intent.amount_received)),
      refunds: paid.flatMap(({ intent, refunds }) =>
        refunds.filter(({ status }) => status === "succeeded").map(({ amount }) => movement(intent, amount)),
      ),
    };
  }

  private post(transaction: Omit<BalanceTransaction, "id" | "created">): void {
    const id = newId("txn");
    this.unreported.set(id, { id, created: nowInSeconds(), ...transaction });
  }
}
