import { column } from "../../functions/platform/database.ts";
import { surprises } from "../../infra/local/psp/controls.ts";

const SOURCES = [
  ...Array(11).fill("tok_visa"),
  ...Array(3).fill("tok_br"),
  "tok_chargeDeclined",
  "tok_chargeDeclined",
  "tok_chargeDeclined",
  ...Array(4).fill("tok_threeDSecure2Required"),
  "tok_sim_unsupported",
  "tok_refundFail",
  "tok_createDispute",
];

const OWN_REFUSALS = [
  "blocked",
  "rejected_in_review",
  "review_expired",
  "cancelled",
  "released",
  "processing_error",
  "declared_not_charged",
  "superseded",
  "expired",
];

/** Merchants' backends, which retry as they should and also as they should not. */
export class Merchants {
  #payments = [];
  #refunds = [];
  #operations = [];
  #cards = [];
  #keys = 0;
  #orders = 0;

  constructor(world) {
    this.world = world;
  }

  async pay() {
    const { chance, settings, shop } = this.world;
    const order = {
      orderId: `order-${++this.#orders}`,
      amount: chance.between(1, 500) * 100,
      currency: chance.oneOf(["EUR", "EUR", "JPY", "KWD", "UGX"]),
    };
    const merchant = chance.oneOf(settings.merchants);
    if (merchant.id === shop.merchantId) await shop.place(order);
    return this.#payUnderNewKey(merchant, order);
  }

  /** A bot's burst from one address. */
  async testCards() {
    const { chance, settings } = this.world;
    const [merchant, customerIp] = [settings.merchants[chance.between(1, 2)], `203.0.113.${chance.between(1, 250)}`];
    for (let tries = 0; tries < 10; tries++) {
      const body = {
        orderId: `order-${++this.#orders}`,
        amount: 5_000,
        currency: "EUR",
        source: "tok_chargeDeclined",
        customerIp,
        capture: true,
      };
      await this.#sendFirst([], { merchant, orderId: body.orderId, action: "pay", url: "/v1/payments", body });
    }
  }

  payAgainUnderNewKey() {
    const earlier = this.world.chance.recent(this.#payments);
    return earlier && this.#payUnderNewKey(earlier.merchant, earlier.body);
  }

  refund() {
    const { chance, judge } = this.world;
    const paid = chance.recent(judge.known);
    return paid && this.#sendAbout(paid, "refunds", chance.fraction() < 0.2 ? {} : this.#partOf(paid));
  }

  /** The order service ships only what is paid in full. */
  capture() {
    const { chance, judge, shop } = this.world;
    const hold = chance.recent(judge.holds);
    return (
      hold &&
      this.#sendAbout(
        hold,
        "capture",
        hold.merchant.id === shop.merchantId || chance.fraction() < 0.5 ? {} : this.#partOf(hold),
      )
    );
  }

  cancel() {
    const { chance, judge } = this.world;
    const payment = chance.recent(chance.oneOf([judge.known, judge.holds, judge.challenged]));
    if (payment) judge.sawWishToCancel(payment);
    return payment && this.#sendAbout(payment, "cancel", {});
  }

  /** A customer follows an action that the merchant was given, however long ago, and may come back to the shop. */
  authenticate() {
    const { chance, judge, psps } = this.world;
    const payment = chance.recent(judge.challenged);
    if (!payment) return;
    const [found, result] = [psps.find(payment.id), chance.oneOf(["approve", "approve", "fail"])];
    if (!surprises[result](...found)) return;
    chance.note(`the customer of ${payment.orderId} does this: ${result}`);
    judge.checkOrder(payment.orderId);
    return chance.fraction() < 0.7 && this.#sendAbout(payment, "details", { details: found[0].returnQuery(found[1]) });
  }

  retryOperation() {
    return this.#send(this.world.chance.recent(this.#operations));
  }

  #partOf({ amount }) {
    return { amount: this.world.chance.between(1, amount / 100) * 100 };
  }

  #sendAbout({ id, merchant, orderId }, action, body) {
    const request = { merchant, orderId, action, url: `/v1/payments/${id}/${action}`, body };
    return this.#sendFirst(action === "refunds" ? this.#refunds : this.#operations, request);
  }

  retryPayment() {
    return this.#send(this.world.chance.recent(this.#payments));
  }

  retryRefund() {
    return this.#send(this.world.chance.recent(this.#refunds));
  }

  async saveCard() {
    const { chance, settings } = this.world;
    const merchant = chance.oneOf(settings.merchants);
    const body = { customerId: `customer-${chance.between(1, 20)}`, ...(await this.#checkOut(merchant)) };
    chance.note(`${merchant.id} saves ${body.source}`);
    const headers = { authorization: `Bearer ${merchant.apiKey}`, "idempotency-key": `key-${++this.#keys}` };
    for (const _ of [1, 2]) {
      await this.world.request({ url: "/v1/payment-methods", headers, body: JSON.stringify(body) }, (answer) => {
        if (answer.body.status === "ACTIVE")
          this.#cards.push({ merchant, id: answer.body.id, customerId: body.customerId });
      });
    }
  }

  /** Each token that a PSP keeps is one saved method, at that PSP. */
  async judgeSavedCards() {
    const { owner, psps, judge } = this.world;
    const ours = await owner.query(
      `SELECT psp_account, token, status, id IN (SELECT method_id FROM payments WHERE status = 'IN_REVIEW' AND saves_for IS NOT NULL) AS awaits_review
         FROM payment_methods WHERE status NOT IN ('FAILED', 'REMOVED')`,
    );
    judge.require(
      ours.every(({ status, awaits_review }) => status === (awaits_review ? "PROCESSING" : "ACTIVE")),
      "a saved method is still undecided",
    );
    const untold = await column(
      owner,
      `SELECT id FROM payments WHERE method_brand IS NULL OR (is_hold AND hold_expires_at IS NULL)
       UNION SELECT payment_id FROM audit_log WHERE (actor, action) = ('reconciliation', 'captured')`,
    );
    for (const { name, vault, books } of psps.accounts) {
      const tokens = ours.filter(({ psp_account }) => psp_account === name).map(({ token }) => token);
      // Its token is never told if a hold ends before we hear of it, or if only a file tells of a charge.
      // Its card may be known all the same, from a try that failed or from the hold's end.
      const ended = judge.charged
        .flatMap((id) => books.paymentsWith(id))
        .filter(
          ({ saves, token, ourId }) =>
            saves && untold.includes(ourId) && vault.stored.get(token) && !tokens.includes(token),
        );
      const kept = vault.stored.all().length - ended.length;
      const agrees = tokens.length === kept && tokens.every((token) => vault.stored.get(token));
      judge.require(agrees, `we have ${tokens.length} saved methods at ${name}, which has ${kept}`);
    }
  }

  /** Mostly with the account that is advised, and now and then with another, as on a page that was loaded earlier. */
  async #checkOut({ apiKey, pspAccount: first }) {
    const { chance } = this.world;
    let accounts = [first];
    await this.world.request(
      { method: "GET", url: "/v1/psp-accounts", headers: { authorization: `Bearer ${apiKey}` } },
      ({ body }) => {
        accounts = body.data?.map(({ name }) => name) ?? accounts;
      },
    );
    const pspAccount = accounts.at(chance.fraction() < 0.6 ? 0 : -1);
    // A Payment Element gives a confirmation token.
    const prefix = pspAccount === "stripe" ? chance.oneOf(["tok_", "ctoken_", "pm_card_"]) : "tok_";
    return {
      pspAccount,
      source: chance.oneOf(SOURCES).replace("tok_", prefix),
      returnUrl: "https://shop.example/back",
    };
  }

  async #payUnderNewKey(merchant, { orderId, amount, currency }) {
    const { chance } = this.world;
    const [card, luck] = [chance.recent(this.#cards.filter((saved) => saved.merchant === merchant)), chance.fraction()];
    const how =
      card && luck < 0.12
        ? { source: card.id, customerId: card.customerId, offSession: true, recurring: "subscription" }
        : {
            ...(await this.#checkOut(merchant)),
            ...(luck > 0.8 && { save: true, customerId: `customer-${chance.between(1, 20)}` }),
          };
    const body = { orderId, amount, currency, ...how, capture: chance.fraction() < 0.75 };
    return this.#sendFirst(this.#payments, {
      merchant,
      orderId,
      action: "pay",
      url: "/v1/payments",
      body,
    });
  }

  #sendFirst(sent, request) {
    sent.push({ ...request, key: `key-${++this.#keys}`, firstSentAt: Date.now() });
    return this.#send(sent.at(-1));
  }

  async #send(request) {
    if (!request) return;
    const { chance, judge } = this.world;
    const { merchant, orderId, action, url, key, body } = request;
    const label = `${action} ${orderId} with ${key}`;
    chance.note(
      `${label}: ${JSON.stringify({ ...body, source: body.offSession ? "saved" : body.source, details: undefined, returnUrl: undefined })}`,
    );

    const headers = { authorization: `Bearer ${merchant.apiKey}`, "idempotency-key": key };
    await this.world.request({ url, headers, body: JSON.stringify(body) }, (answer) => {
      chance.note(`  ${label} got ${answer.status} ${answer.body.code ?? answer.body.status}`);
      judge.sawAnswer(request, answer);
      // A late answer tells of a capture that the PSP has since taken back and declined.
      const isExplained =
        OWN_REFUSALS.includes(answer.body.declineCode) || judge.amountTakenBack(answer.body.paymentId);
      judge.require(
        !(body.offSession && answer.status === 402) || isExplained,
        "a good saved card was declined",
        orderId,
      );
      const { paymentMethod, customerId } = answer.body;
      if (body.save && answer.status === 201 && paymentMethod?.id)
        this.#cards.push({ merchant, id: paymentMethod.id, customerId });
    });
  }
}
