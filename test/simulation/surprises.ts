import { surprises } from "../../infra/local/psp/controls.ts";

const NEXT_DISPUTE_STATUSES = {
  warning_needs_response: ["warning_closed", "needs_response"],
  needs_response: ["under_review", "lost"],
  under_review: ["won", "lost"],
  lost: ["won"],
  won: ["lost"],
};

/** What the PSPs do behind our back. */
export function surprisesOf({ chance, judge, psps }) {
  const [disputed, takenBack, stalled] = [[], [], []];

  /** `requestFor` gives the surprise's request, or nothing if it should not happen to this payment. */
  function on(ids, name, requestFor = () => ({}), remembered = []) {
    return (id = chance.recent(ids)) => {
      const [dialect, payment] = psps.find(id) ?? [];
      const request = payment && requestFor(payment);
      if (!request || !surprises[name](dialect, payment, request)) return;
      chance.note(`the PSP does this to ${payment.orderId}: ${name} ${JSON.stringify(request)}`);
      remembered.push(id);
      judge.checkOrder(payment.orderId);
    };
  }
  const share = ({ amount }, tenths) => Math.ceil((amount * chance.between(1, tenths)) / 1000) * 100;

  function chargeAfterAll({ state, ourId }) {
    // A retry that the PSP had announced is one that Cuadre must be ready for. Anything else is beyond its control.
    if (state === "declined") judge.excuse(ourId);
    return ["declined", "retrying"].includes(state) && { amount: judge.amountTakenBack(ourId) };
  }
  const captureAgain = on(takenBack, "charge", chargeAfterAll);
  const retryRefund = on(stalled, "retry-refund");

  return {
    captureAgain,
    retryRefund,
    chargeDeclined: on(judge.charged, "charge", chargeAfterAll),
    refundInDashboard: on(judge.charged, "refund", (payment) => ({ amount: share(payment, 7) })),
    stallRefund: on(judge.charged, "stall-refund", ({ card }) => card !== "refundFail" && {}, stalled),
    expireHold: on(judge.charged, "expire"),

    openDispute: on(
      judge.charged,
      "dispute",
      (payment) => {
        const amount = share(payment, 12);
        // That card's own dispute may be yet to come.
        const planned = payment.card === "createDispute" ? [payment.captured, payment.amount] : [];
        // Adyen's later events need not tell two of one amount apart, which then takes a person.
        const isAmbiguous =
          psps.isAtAdyen(payment.ourId) &&
          [...payment.disputes.map((other) => other.amount), ...planned].includes(amount);
        return (
          payment.captured &&
          !isAmbiguous && {
            amount,
            status: chance.oneOf(["needs_response", "needs_response", "warning_needs_response", "lost"]),
          }
        );
      },
      disputed,
    ),

    moveDispute: on(disputed, "move-dispute", ({ ourId, disputes }) => {
      const { status } = disputes.at(-1);
      // Only Adyen has second chargebacks.
      const next = (status !== "won" || psps.isAtAdyen(ourId)) && NEXT_DISPUTE_STATUSES[status];
      return next && { status: chance.oneOf(next) };
    }),

    takeCaptureBack: on(
      judge.charged,
      "take-back",
      (payment) => {
        if (payment.captured) judge.sawTakeBack(payment);
        return { willRetry: chance.fraction() < 0.5 };
      },
      takenBack,
    ),

    /** The account starts with Adyen's defaults. */
    changeSettings() {
      if (!chance.strikes("PSP settings changed")) return;
      const { dialect } = psps.accounts.find(({ name }) => name === "adyen");
      const name = chance.oneOf(Object.keys(dialect.settings));
      dialect.settings = { ...dialect.settings, [name]: !dialect.settings[name] };
      chance.note(`Adyen's settings are now ${JSON.stringify(dialect.settings)}`);
    },

    finishAnnouncedRetries() {
      for (const id of takenBack) if (psps.find(id)[1].state === "retrying") captureAgain(id);
      for (const id of stalled) retryRefund(id);
    },
  };
}
