import { isDeepStrictEqual } from "node:util";
import { awaitsCustomer } from "../../infra/local/psp/controls.ts";

const KEY_RETENTION_MS = 72 * 3_600_000;

export class Violation extends Error {
  constructor(message, orderId) {
    super(orderId ? `${orderId}: ${message}` : message);
    this.orderId = orderId;
  }
}

/** What each type of event says of the state that it carries. */
const MEANINGS = {
  PaymentCaptured: ({ payment }) => payment.status === "CAPTURED" && payment.capturedAmount > 0,
  PaymentAuthorized: ({ payment }) => payment.status === "AUTHORIZED" && payment.capturedAmount === 0,
  PaymentInReview: ({ payment }) => payment.status === "IN_REVIEW" && payment.capturedAmount === 0,
  PaymentRequiresAction: ({ payment }) => payment.status === "REQUIRES_ACTION" && !payment.nextAction,
  PaymentCancelled: ({ payment }) => payment.status === "CANCELLED" && payment.capturedAmount === 0,
  PaymentFailed: ({ payment }) => payment.status === "FAILED" && payment.capturedAmount === 0,
  PaymentMethodSaved: ({ payment }) => Boolean(payment.paymentMethod.id),
  PaymentReversed: ({ payment }) => payment.capturedAmount === 0,
  UnexpectedCharge: ({ payment }) => ["FAILED", "CANCELLED"].includes(payment.status) && payment.capturedAmount > 0,
  RefundRequested: ({ refund }) => refund.status === "PENDING",
  RefundSucceeded: ({ refund }) => refund.status === "SUCCEEDED",
  RefundFailed: ({ refund }) => refund.status === "FAILED",
  // It also comes, just before the closing, for a dispute that was over when we first heard of it.
  DisputeOpened: ({ dispute }) => Boolean(dispute),
  DisputeClosed: ({ dispute }) => ["WON", "LOST", "CLOSED"].includes(dispute.status),
};

const DISPUTE_ENDS = { won: ["WON"], lost: ["LOST"], warning_closed: ["CLOSED"] };

/** The breaks that this payment needs a person for. */
function reasonsFor({ status, capturedAmount, refundedAmount, disputedAmount }) {
  const kept = { FAILED: capturedAmount, CANCELLED: capturedAmount - refundedAmount - disputedAmount }[status];
  return [kept > 0 && "STATUS_MISMATCH", refundedAmount > capturedAmount && "AMOUNT_MISMATCH"].filter(Boolean);
}

const sum = (movements) => movements.reduce((total, { amount }) => total + amount, 0);
const entry = (map, key, create) => map.get(key) ?? map.set(key, create()).get(key);

/** Knows only what outsiders know: the PSP's books, the clients' answers, and what a subscriber received. */
export class Judge {
  /** Oldest first: our ids for the PSPs' payments; the payments that a client knows of; and two kinds of those. */
  charged = [];
  known = [];
  holds = [];
  challenged = [];
  declarations = 0;
  reviews = 0;
  #rejected = new Set();
  #idsByOrder = new Map();
  #knownIds = new Set();
  #withAction = new Set();
  #excused = new Set();
  #unwanted = new Set();
  #takenBack = new Map();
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

  isExcused(paymentId) {
    return this.#excused.has(paymentId);
  }

  sawRejection({ id }) {
    this.#rejected.add(id);
  }

  wasRejected(paymentId) {
    return this.#rejected.has(paymentId);
  }

  sawTakeBack({ ourId, captured }) {
    this.#takenBack.set(ourId, captured);
  }

  amountTakenBack(ourId) {
    return this.#takenBack.get(ourId);
  }

  sawWishToCancel({ id }) {
    this.#unwanted.add(id);
  }

  sawBatch(account, batch) {
    for (const { gross, fee, news } of batch) {
      for (const [name, amount] of Object.entries({ [`fees:${account}`]: fee, "bank:main": gross - fee })) {
        const key = `${name} ${news.payment.currency}`;
        this.#settled.set(key, (this.#settled.get(key) ?? 0) + amount);
      }
    }
  }

  mayTakeMoney(payment) {
    const [dialect] = this.books.find(payment.ourId);
    return (
      ["captured", "held", "retrying"].includes(payment.state) ||
      (this.#withAction.has(payment.ourId) && awaitsCustomer(dialect, payment))
    );
  }

  wasCharged({ id }) {
    return this.books.movements(id).charges.length > 0 || this.#takenBack.has(id);
  }

  sawCharge(paymentId) {
    const [{ orderId } = {}] = paymentId ? this.books.paymentsWith(paymentId) : [];
    if (!orderId) return;
    const ids = entry(this.#idsByOrder, orderId, () => new Set());
    if (!ids.has(paymentId)) this.charged.push(paymentId);
    ids.add(paymentId);
    this.checkOrder(orderId);
  }

  /** A hold counts, and so does an authentication that can still be finished. A cancelled charge stops once it is sent back. */
  checkOrder(orderId) {
    const isSentBack = ({ ourId, captures, refunds, disputes }) =>
      this.#unwanted.has(ourId) && captures && (refunds.length || disputes.length || this.#takenBack.has(ourId));
    const live = [...this.#idsByOrder.get(orderId)]
      .flatMap((id) => this.books.paymentsWith(id))
      .filter((payment) => this.mayTakeMoney(payment) && !this.#excused.has(payment.ourId) && !isSentBack(payment));
    this.require(live.length <= 1, `the PSP has ${live.length} live payments for it`, orderId);
  }

  sawAnswer(request, { status, text, body }) {
    const { orderId, action, merchant } = request;
    this.require(
      [200, 201, 202, 402, 409, 503].includes(status) ||
        (status === 429 && (request.body.customerIp || request.body.customerId)),
      `a sound request got ${status} ${body.code}`,
      orderId,
    );

    const isFinal = [200, 201, 402].includes(status) || Boolean(body.refundId);
    if (isFinal && request.answer && Date.now() - request.firstSentAt < KEY_RETENTION_MS) {
      this.require(text === request.answer.text, `${request.key} got two different answers`, orderId);
    }
    if (body.refundId && request.answer) {
      this.require(body.refundId === request.answer.body.refundId, `${request.key} made two refunds`, orderId);
    }
    if (body.id && !this.#knownIds.has(body.id)) {
      this.#knownIds.add(body.id);
      for (const list of request.body.capture ? [this.known] : [this.known, this.holds])
        list.push({ ...body, merchant });
    }
    if (body.nextAction && !this.#withAction.has(body.id)) {
      this.#withAction.add(body.id);
      this.challenged.push({ ...body, merchant });
    }
    if (isFinal) request.answer ??= { text, body };
    this.#told.push({ orderId, action, status, body });
  }

  sawPublished(event) {
    const { sequence, type, payment, refund, dispute } = event;
    this.require(MEANINGS[type](event), `a ${type} event does not fit the state that it carries`, payment.orderId);

    const last = this.#lastPublished.get(payment.id) ?? 0;
    this.require(sequence <= last + 1, `event ${sequence} left before event ${last + 1}`, payment.orderId);
    this.#lastPublished.set(payment.id, Math.max(last, sequence));
    if (sequence > last && type === "PaymentInReview") this.reviews += 1;
    if (sequence > last && (refund || dispute))
      this.#lastNews.set(refund?.refundId ?? dispute.pspReference ?? `${payment.id} ${dispute.amount}`, event);

    // With a failure code it was accepted long ago, and is pending again because the PSP may retry it.
    if (type === "RefundRequested" && refund.origin === "API" && !refund.pspFailureCode) {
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

    for (const id of this.charged)
      this.require(payments.has(id), "the PSP has a payment that we have not", this.books.find(id)[1].orderId);
    this.#checkBooks(balances);
    for (const { kind, orderId } of unsettled) this.require(false, `a ${kind} is listed as unsettled`, orderId);

    const flagged = new Set(breaks.map(({ refundId, paymentId }) => refundId ?? paymentId));
    for (const { id, refundId, status, orderId } of [...payments.values(), ...refunds.values()]) {
      const isDecided = ["IN_REVIEW", "AUTHORIZED", "CAPTURED", "FAILED", "CANCELLED", "SUCCEEDED"].includes(status);
      this.require(isDecided || flagged.has(refundId ?? id), `still ${status}, with no break`, orderId);
    }
    for (const { reason, kind, paymentId, orderId, detail } of breaks) {
      const isUnreviewed = this.#excused.has(paymentId) && detail?.includes("nobody had approved it");
      const isCaused =
        isUnreviewed || (kind === "CHARGE" && reasonsFor(payments.get(paymentId) ?? {}).includes(reason));
      this.require(isCaused, `a ${reason} break stays, though nothing differs: ${detail}`, orderId);
    }
    for (const payment of payments.values()) {
      const reasons = reasonsFor(payment);
      this.require(!reasons.length || flagged.has(payment.id), `${reasons} has no break`, payment.orderId);
    }
  }

  /** Every batch has been paid out, or its debt carried on, so nothing may be left at the PSP or in transit. */
  #checkBooks(balances) {
    const ours = new Map();
    for (const { account, currency, balance } of balances.filter(({ account }) => !account.startsWith("merchant:"))) {
      const name = `${account.replace(/^carried:.*/, "bank:main")} ${currency}`;
      ours.set(name, (ours.get(name) ?? 0) + balance);
    }
    for (const name of new Set([...ours.keys(), ...this.#settled.keys()])) {
      const [booked, settled] = [ours.get(name) ?? 0, this.#settled.get(name) ?? 0];
      this.require(booked === settled, `the ledger has ${booked} in ${name}, and the PSP's files say ${settled}`);
    }
  }

  #checkStillTrue({ orderId, action, status, body }, payments, refunds) {
    if (body.refundId) {
      this.require(
        refunds.get(body.refundId)?.amount === body.amount,
        "an accepted refund is gone or has changed",
        orderId,
      );
    } else if (body.id || body.paymentId) {
      const payment = payments.get(body.id ?? body.paymentId);
      this.require(payment?.orderId === orderId, `a ${status} named a payment that this order does not have`, orderId);

      const [{ captures = 0, captured = 0 } = {}] = this.books.paymentsWith(payment?.id);
      const isAsTold = captured === body.capturedAmount || this.#takenBack.has(body.id);
      if (body.status === "CAPTURED")
        this.require(captures && isAsTold, "answered as captured, but not charged", orderId);
      if (status === 402 || body.status === "CANCELLED") {
        const isExplained = this.#excused.has(payment?.id) || this.#unwanted.has(payment?.id);
        this.require(!captured || isExplained, "answered as declined or cancelled, but charged", orderId);
      }
      if (action === "cancel" && status < 300)
        this.require(payment?.status !== "CAPTURED", "captured, though its cancel was accepted", orderId);
    }
  }

  #checkRefund({ refundId, paymentId, status, origin, pspReference }, orderId) {
    const made = this.books
      .paymentsWith(paymentId)
      .flatMap(({ refunds }) => refunds)
      .filter(({ id, ourId }) => (origin === "API" ? ourId === refundId : id === pspReference));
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
    const isExplained =
      status === "CAPTURED" || this.#excused.has(id) || (status === "CANCELLED" && this.#unwanted.has(id));
    this.require(isExplained || !charges.length, `${status}, but charged`, orderId);
    const isHeld = this.books.paymentsWith(id).some(({ state }) => state === "held");
    this.require(
      isHeld === ["AUTHORIZED", "IN_REVIEW"].includes(status),
      `${status}, but the PSP has ${isHeld ? "a" : "no"} hold`,
      orderId,
    );
  }

  #checkEvents(payment, feed) {
    for (const { id, status, amount } of this.books.paymentsWith(payment.id).flatMap(({ disputes }) => disputes)) {
      // One that a file booked has no name until its status next changes.
      const { type, dispute } = this.#lastNews.get(id) ?? this.#lastNews.get(`${payment.id} ${amount}`) ?? {};
      const end = DISPUTE_ENDS[status];
      const isTold = end ? type === "DisputeClosed" && end.includes(dispute.status) : type === "DisputeOpened";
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
