const NEXT_DISPUTE_STATUSES = {
  warning_needs_response: ["warning_closed", "needs_response"],
  needs_response: ["under_review", "lost"],
  under_review: ["won", "lost"],
  lost: ["won"],
};

/** What the PSP does behind our back. */
export function surprisesOf({ chance, judge, psp: { books, surprises } }) {
  const disputed = [];
  const takenBack = [];

  const on = (ids, what, act) => () => {
    const payment = books.payments.get(chance.recent(ids));
    if (payment && act(payment)) chance.note(`the PSP ${what} ${payment.intent.metadata.order_id}`);
  };
  const share = ({ intent }, tenths) => Math.ceil((intent.amount * chance.between(1, tenths)) / 1000) * 100;

  function chargeAfterAll(payment) {
    const { intent } = payment;
    if (intent.amount_received) return false;
    // A retry that the PSP had announced is one that Cuadre must be ready for. Anything else is beyond its control.
    if (intent.status !== "processing") judge.excuse(intent.metadata.cuadre_payment_id);
    surprises.chargeAfterAll(payment);
    judge.checkOrder(intent.metadata.order_id);
    return true;
  }

  return {
    refundInDashboard: on(judge.intents, "refunds part of", (payment) =>
      surprises.refundInDashboard(payment, share(payment, 7)),
    ),

    openDispute: on(judge.intents, "opens a dispute on", (payment) => {
      if (!payment.intent.amount_received) return false;
      surprises.openDispute(payment, share(payment, 12), chance.oneOf(["needs_response", "warning_needs_response"]));
      return disputed.push(payment.intent.id);
    }),

    moveDispute: on(disputed, "moves the dispute of", (payment) => {
      const next = NEXT_DISPUTE_STATUSES[payment.disputes.at(-1).status];
      return next && surprises.moveLatestDispute(payment, chance.oneOf(next));
    }),

    takeCaptureBack: on(judge.intents, "takes back the capture of", (payment) => {
      if (!payment.intent.amount_received) return false;
      judge.sawTakeBack(payment);
      takenBack.push(payment.intent.id);
      return surprises.takeCaptureBack(payment, chance.fraction() < 0.5);
    }),

    captureAgain: on(takenBack, "captures again for", chargeAfterAll),

    chargeDeclined: on(judge.intents, "charges after all for", chargeAfterAll),

    finishAnnouncedRetries() {
      for (const id of takenBack)
        if (books.payments.get(id).intent.status === "processing") chargeAfterAll(books.payments.get(id));
    },
  };
}
