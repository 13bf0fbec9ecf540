import type { Table, Tables } from "./journal.ts";
import type { Units } from "./money.ts";
import { Payments, withoutRefunds } from "./payments.ts";
import {
  type Decline,
  type Dispute,
  type Entry,
  type News,
  nowInSeconds,
  type Order,
  type Payment,
  type Refund,
} from "./records.ts";

export interface Habits {
  units: Units;
  newId(kind: "payment" | "check" | "token" | "charge" | "refund" | "dispute" | "entry"): string;
  /** The least time between two changes of a payment. A PSP whose news is ordered only by time needs one. */
  secondsBetweenChanges: number;
  /** How long a customer has to authenticate, if not for ever. */
  challengeSeconds?: number;
}

export interface Movement {
  paymentId: string | undefined;
  amount: number;
  currency: string;
}

export type Movements = Record<"charges" | "refunds" | "disputes", Movement[]>;

const FEE_RATE = 0.029;

export function isOpen({ status }: Dispute): boolean {
  return status === "needs_response" || status === "under_review";
}

export function withheld(dispute: Dispute | undefined): number {
  return dispute && (isOpen(dispute) || dispute.status === "lost") ? dispute.amount : 0;
}

function paid(refund: Refund | undefined): number {
  return refund?.status === "succeeded" ? refund.amount : 0;
}

/** What can still be refunded. Disputes and a capture taken back can make it negative. */
export function balanceOf({ captured, refunds, disputes }: Payment): number {
  const refunded = refunds.reduce((sum, { status, amount }) => (status === "returned" ? sum : sum + amount), 0);
  return disputes.reduce((left, dispute) => left - withheld(dispute), captured - refunded);
}

/** What was undone, such as a refund that came back, has not moved. */
export function movementsOf(payments: Payment[]): Movements {
  const moved = (amountsOf: (payment: Payment) => number[]): Movement[] =>
    payments.flatMap((payment) =>
      amountsOf(payment)
        .filter(Boolean)
        .map((amount) => ({ paymentId: payment.ourId, amount, currency: payment.currency })),
    );
  return {
    charges: moved(({ captured }) => [captured]),
    refunds: moved(({ refunds }) => refunds.map(paid)),
    disputes: moved(({ disputes }) => disputes.map(withheld)),
  };
}

/** One account's payments, and the money that really moved. Every change is told as news. */
export class Books {
  readonly payments: Payments;
  private readonly idsByOurId: Table<string[]>;
  private readonly unreported: Table<Entry>;

  constructor(
    tables: Tables,
    readonly habits: Habits,
    private readonly tell: (news: News) => void,
  ) {
    this.payments = new Payments(tables);
    this.idsByOurId = tables("idsByOurId");
    this.unreported = tables("unreported");
  }

  /** All that bear this id of the caller's. More than one is a double charge. */
  paymentsWith(ourId: string): Payment[] {
    return (this.idsByOurId.get(ourId) ?? []).flatMap((id) => this.payments.get(id) ?? []);
  }

  open(order: Order): Payment {
    const [id, chargeId, created] = [
      this.habits.newId(order.amount ? "payment" : "check"),
      this.habits.newId("charge"),
      nowInSeconds(),
    ];
    const untouched = { decline: null, captured: 0, captures: 0, refunds: [], disputes: [], changed: 0 };
    const payment = this.payments.save({ ...order, ...untouched, id, chargeId, created, state: "new" });
    if (order.ourId) this.idsByOurId.set(order.ourId, [...(this.idsByOurId.get(order.ourId) ?? []), id]);
    return payment;
  }

  challenge(payment: Payment): Payment {
    return this.change(payment, { state: "challenged", authenticates: true });
  }

  decline(payment: Payment, decline: Decline): Payment {
    return this.record({ type: "declined", payment: this.change(payment, { state: "declined", decline }) });
  }

  /** `pending`: the bank has yet to say. `verified`: it has agreed to a check with no charge. */
  note(payment: Payment, state: "pending" | "verified"): Payment {
    return this.record({ type: state, payment: this.change(payment, { state, decline: null }) });
  }

  hold(payment: Payment): Payment {
    return this.record({ type: "held", payment: this.change(payment, { state: "held", decline: null }) });
  }

  cancel(payment: Payment, type: "cancelled" | "expired" = "cancelled"): Payment {
    return this.record({ type, payment: this.change(payment, { state: "cancelled" }) });
  }

  abandon(payment: Payment): Payment {
    return this.record({ type: "abandoned", payment: this.change(payment, { state: "abandoned" }) });
  }

  capture(payment: Payment, captured = payment.amount): Payment {
    const [chargeId, step] = [this.habits.newId("charge"), this.habits.units.step(payment.currency)];
    const changed = this.change(payment, {
      state: "captured",
      decline: null,
      captured,
      captures: payment.captures + 1,
      chargeId,
    });
    return this.record(
      { type: "captured", payment: changed },
      captured,
      Math.round((captured * FEE_RATE) / step) * step,
    );
  }

  takeBack(payment: Payment, willRetry: boolean): Payment {
    const after = willRetry ? ({ state: "retrying" } as const) : ({ state: "declined", decline: "generic" } as const);
    const { captured: amount } = payment;
    return this.record(
      { type: "taken_back", amount, payment: this.change(payment, { ...after, captured: 0 }) },
      -amount,
    );
  }

  refund(payment: Payment, amount: number, ourId?: string): Refund {
    return this.saveRefund(payment, {
      id: this.habits.newId("refund"),
      ourId,
      amount,
      status: "succeeded",
      created: nowInSeconds(),
    });
  }

  saveRefund(payment: Payment, refund: Refund): Refund {
    const before = this.payments.saveRefund(payment, refund);
    this.record({ type: "refund", refund, payment: this.change(payment, {}) }, paid(before) - paid(refund));
    return refund;
  }

  saveDispute(payment: Payment, dispute: Dispute): Payment {
    const before = payment.disputes.find(({ id }) => id === dispute.id);
    const disputes = [...payment.disputes.filter((other) => other !== before), dispute];
    return this.record(
      { type: "dispute", dispute, before, payment: this.change(payment, { disputes }) },
      withheld(before) - withheld(dispute),
    );
  }

  closeBatch(): Entry[] {
    const batch = this.unreported.all();
    for (const { id } of batch) this.unreported.delete(id);
    return batch;
  }

  private change(payment: Payment, changes: Partial<Payment>): Payment {
    const changed = Math.max(nowInSeconds(), payment.changed + this.habits.secondsBetweenChanges);
    return this.payments.save({ ...payment, ...changes, changed });
  }

  private record({ payment, ...change }: News, gross = 0, fee = 0): Payment {
    const [id, news] = [this.habits.newId("entry"), { ...change, payment: withoutRefunds(payment) }];
    if (gross) this.unreported.set(id, { id, news, gross, fee });
    this.tell(news);
    return payment;
  }
}
