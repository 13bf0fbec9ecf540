import { isDeepStrictEqual } from "node:util";
import { inIsoMinorUnits } from "../../infra/local/psp/stripe-money.ts";

const KEY_RETENTION_MS = 72 * 3_600_000;

export class Violation extends Error {
  constructor(message, orderId) {
    super(orderId ? `${orderId}: ${message}` : message);
    this.orderId = orderId;
  }
}

/** What each type of event says of the state that it carries. */
const MEANINGS = {
  PaymentCaptured: ({ payment }) => payment.status === "CAPTURED" && payment.capturedAmount === payment.amount,
  PaymentFailed: ({ payment }) => payment.status === "FAILED" && payment.capturedAmount === 0,
  PaymentReversed: ({ payment }) => payment.capturedAmount === 0,
  UnexpectedCharge: ({ payment }) => payment.status === "FAILED" && payment.capturedAmount > 0,
  RefundRequested: ({ refund }) => refund.status === "PENDING",
  RefundSucceeded: ({ refund }) => refund.status === "SUCCEEDED",
  RefundFailed: ({ refund }) => refund.status === "FAILED",
  // It also comes, just before the closing, for a dispute that was over when we first heard of it.
  DisputeOpened: ({ dispute }) => Boolean(dispute),
  DisputeClosed: ({ dispute }) => ["WON", "LOST", "CLOSED"].includes(dispute.status),
};

const DISPUTE_ENDS = { won: "WON", lost: "LOST", warning_closed: "CLOSED" };

const sum = (movements) => movements.reduce((total, { amount }) => total + amount, 0);
const entry = (map, key, create) => map.get(key) ?? map.set(key, create()).get(key);

/** Knows only what outsiders know: the PSP's books, the clients' answers, and what a subscriber received. */
export class Judge {
  /** The PSP's intents, and the payments that a client was told are captured, oldest first. */
  intents = [];
  paid = [];
  declarations = 0;
  #intentsByOrder = new Map();
  #excused = new Set();
  #takenBack = new Set();
  #told = [];
  #lastPublished = new Map();
  #lastNews = new Map();
  #subscriber = new Map();
  #settled = new Map();
  #violations = [];

  constructor(books) {
    this.books = books;
  }

  /** Remembered, not thrown, because the caller may be deep inside a handler or a server. */
  require(condition, message, orderId) {
    if (!condition) this.#violations.push(new Violation(message, orderId));
  }

  throwIfViolated() {
    const [first, ...others] = this.#violations;
    if (first) throw Object.assign(first, { others });
  }

  /** The PSP charged this payment of its own accord. */
  excuse(paymentId) {
    this.#excused.add(paymentId);
  }

  sawTakeBack({ intent }) {
    this.#takenBack.add(intent.metadata.cuadre_payment_id);
  }

  sawBatch(batch) {
    for (const { gross, fee, intent } of batch) {
      for (const [account, amount] of Object.entries({ "fees:stripe": fee, bank: gross - fee })) {
        const name = `${account} ${intent.currency.toUpperCase()}`;
        this.#settled.set(name, (this.#settled.get(name) ?? 0) + inIsoMinorUnits(amount, intent.currency));
      }
    }
  }

  wasCharged({ id }) {
    return this.books.movements(id).charges.length > 0 || this.#takenBack.has(id);
  }

  sawCharge(params) {
    const orderId = params.get("metadata[order_id]");
    const known = entry(this.#intentsByOrder, orderId, () => new Set());
    for (const { intent } of this.books.paymentsWith(params.get("metadata[cuadre_payment_id]"))) {
      if (!known.has(intent.id)) this.intents.push(intent.id);
      known.add(intent.id);
    }
    this.checkOrder(orderId);
  }

  checkOrder(orderId) {
    const charges = [...(this.#intentsByOrder.get(orderId) ?? [])]
      .map((id) => this.books.payments.get(id).intent)
      .filter(({ amount_received, metadata }) => amount_received && !this.#excused.has(metadata.cuadre_payment_id));
    this.require(charges.length <= 1, `charged ${charges.length} times`, orderId);
  }

  sawAnswer(request, { status, text, body }) {
    const { orderId } = request;
    this.require([201, 202, 402, 409, 503].includes(status), `a sound request got ${status} ${body.code}`, orderId);

    const isFinal = status === 201 || status === 402 || Boolean(body.refundId);
    if (isFinal && request.answer && Date.now() - request.firstSentAt < KEY_RETENTION_MS) {
      this.require(text === request.answer.text, `${request.key} got two different answers`, orderId);
    }
    if (body.refundId && request.answer) {
      this.require(body.refundId === request.answer.body.refundId, `${request.key} made two refunds`, orderId);
    }
    if (status === 201 && !request.answer) this.paid.push({ ...body, merchant: request.merchant });
    if (isFinal) request.answer ??= { text, body };
    this.#told.push({ orderId, status, body });
  }

  sawPublished(event) {
    const { sequence, type, payment, refund, dispute } = event;
    this.require(MEANINGS[type](event), `a ${type} event does not fit the state that it carries`, payment.orderId);

    const last = this.#lastPublished.get(payment.id) ?? 0;
    this.require(sequence <= last + 1, `event ${sequence} left before event ${last + 1}`, payment.orderId);
    this.#lastPublished.set(payment.id, Math.max(last, sequence));
    if (sequence > last && (refund || dispute)) this.#lastNews.set(refund?.refundId ?? dispute.pspReference, event);

    if (type === "RefundRequested" && refund.origin === "API") {
      const isCovered = payment.refundedAmount + payment.disputedAmount <= payment.capturedAmount;
      this.require(isCovered, "a refund was accepted beyond the capture", payment.orderId);
    }
  }

  /** Follows the documented rule, whatever the order and the repeats. */
  subscriberGets(event) {
    const seen = entry(this.#subscriber, event.payment.id, () => ({ eventIds: new Map(), latest: event }));
    const eventId = entry(seen.eventIds, event.sequence, () => event.eventId);
    this.require(eventId === event.eventId, `two events have the sequence ${event.sequence}`, event.payment.orderId);
    if (event.sequence >= seen.latest.sequence) seen.latest = event;
  }

  /** Once the faults have stopped and the system has settled. The arguments are what Cuadre says of itself. */
  deliverVerdict({ payments, refunds, feed, breaks: allBreaks, ledger, balances, unsettled }) {
    const breaks = allBreaks.filter(({ kind }) => kind !== "ORDER");
    for (const told of this.#told) this.#checkStillTrue(told, payments, refunds);
    for (const refund of refunds.values()) this.#checkRefund(refund, payments.get(refund.paymentId).orderId);
    for (const payment of payments.values()) {
      this.#checkMoney(payment, ledger.get(payment.id) ?? 0);
      this.#checkEvents(payment, [...(feed.get(payment.id) ?? [])]);
    }

    for (const id of this.intents) {
      const { cuadre_payment_id, order_id } = this.books.payments.get(id).intent.metadata;
      this.require(payments.has(cuadre_payment_id), "the PSP has a payment that we have not", order_id);
    }
    this.#checkBooks(balances);
    for (const { kind, orderId } of unsettled) this.require(false, `a ${kind} is listed as unsettled`, orderId);

    const flagged = new Set(breaks.map(({ refundId, paymentId }) => refundId ?? paymentId));
    for (const { id, refundId, status, orderId } of [...payments.values(), ...refunds.values()]) {
      const isDecided = ["CAPTURED", "FAILED", "SUCCEEDED"].includes(status);
      this.require(isDecided || flagged.has(refundId ?? id), `still ${status}, with no break`, orderId);
    }
    for (const { reason, kind, paymentId, orderId } of breaks) {
      const { status, capturedAmount, refundedAmount } = payments.get(paymentId) ?? {};
      const causes = {
        STATUS_MISMATCH: status === "FAILED" && capturedAmount > 0,
        AMOUNT_MISMATCH: refundedAmount > capturedAmount,
      };
      this.require(kind === "CHARGE" && causes[reason], `a ${reason} break stays, though nothing differs`, orderId);
    }
    for (const { id, status, capturedAmount, refundedAmount, orderId } of payments.values()) {
      const needsPerson = (status === "FAILED" && capturedAmount > 0) || refundedAmount > capturedAmount;
      this.require(
        !needsPerson || flagged.has(id),
        "failed but charged, or refunded beyond its capture, with no break",
        orderId,
      );
    }
  }

  /** Every batch has been paid out, so nothing may be left at the PSP. */
  #checkBooks(balances) {
    const ours = new Map(
      balances
        .filter(({ account }) => !account.startsWith("merchant:"))
        .map(({ account, currency, balance }) => [`${account} ${currency}`, balance]),
    );
    for (const name of new Set([...ours.keys(), ...this.#settled.keys()])) {
      const [booked, settled] = [ours.get(name) ?? 0, this.#settled.get(name) ?? 0];
      this.require(booked === settled, `the ledger has ${booked} in ${name}, and the PSP's files say ${settled}`);
    }
  }

  #checkStillTrue({ orderId, status, body }, payments, refunds) {
    if (body.refundId) {
      this.require(
        refunds.get(body.refundId)?.amount === body.amount,
        "an accepted refund is gone or has changed",
        orderId,
      );
    } else if (body.id || body.paymentId) {
      const payment = payments.get(body.id ?? body.paymentId);
      this.require(payment?.orderId === orderId, `a ${status} named a payment that this order does not have`, orderId);

      const isCharged = sum(this.books.movements(payment?.id).charges) === payment?.amount;
      if (status === 201)
        this.require(isCharged || this.#takenBack.has(payment?.id), "answered as captured, but not charged", orderId);
      if (status === 402)
        this.require(!isCharged || this.#excused.has(payment?.id), "answered as declined, but charged", orderId);
    }
  }

  #checkRefund({ refundId, paymentId, status, origin, pspReference }, orderId) {
    const made = this.books
      .paymentsWith(paymentId)
      .flatMap(({ refunds }) => refunds)
      .filter(({ id, metadata }) => (origin === "API" ? metadata.cuadre_refund_id === refundId : id === pspReference));
    this.require(made.length <= 1, `one refund was paid ${made.length} times`, orderId);

    const isPaid = made[0]?.status === "succeeded";
    const agrees = isPaid === (status === "SUCCEEDED");
    this.require(agrees, `a refund is ${status}, but the PSP has ${isPaid ? "" : "not "}paid it`, orderId);
    this.require(
      this.#lastNews.get(refundId)?.refund.status === status,
      "a refund's last event is out of date",
      orderId,
    );
  }

  #checkMoney({ id, orderId, status, capturedAmount, refundedAmount, disputedAmount }, booked) {
    const { charges, refunds, disputes } = this.books.movements(id);
    const ours = [capturedAmount, refundedAmount, disputedAmount, booked];
    const theirs = [sum(charges), sum(refunds), sum(disputes), sum(charges) - sum(refunds) - sum(disputes)];
    this.require(
      isDeepStrictEqual(ours, theirs),
      `captured, refunded, disputed and booked are ${ours}; at the PSP, ${theirs}`,
      orderId,
    );
    this.require(status === "CAPTURED" || !charges.length || this.#excused.has(id), `${status}, but charged`, orderId);
  }

  #checkEvents(payment, feed) {
    for (const { id, status } of this.books.paymentsWith(payment.id).flatMap(({ disputes }) => disputes)) {
      const { type, dispute } = this.#lastNews.get(id) ?? {};
      const end = DISPUTE_ENDS[status];
      const isTold = end ? type === "DisputeClosed" && dispute.status === end : type === "DisputeOpened";
      this.require(isTold, `a dispute is ${status}, but its last event is ${type}`, payment.orderId);
    }

    const { eventIds = new Map(), latest } = this.#subscriber.get(payment.id) ?? {};
    const received = Array.from({ length: latest?.sequence ?? 0 }, (_, index) => eventIds.get(index + 1));
    this.require(
      isDeepStrictEqual(received, feed),
      "the subscriber's events have a gap, or differ from the feed",
      payment.orderId,
    );

    const state = ({ status, capturedAmount, refundedAmount, disputedAmount } = {}) => [
      status,
      capturedAmount,
      refundedAmount,
      disputedAmount,
    ];
    const isCurrent = isDeepStrictEqual(state(latest?.payment), state(payment));
    this.require(
      isCurrent,
      `the subscriber believes ${state(latest?.payment)}, but it is ${state(payment)}`,
      payment.orderId,
    );
  }
}
