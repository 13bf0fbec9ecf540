const SOURCES = [
  ...Array(14).fill("tok_visa"),
  "tok_chargeDeclined",
  "tok_chargeDeclined",
  "tok_chargeDeclined",
  "tok_refundFail",
  "tok_createDispute",
];

/** Merchants' backends, which retry as they should and also as they should not. */
export class Merchants {
  #payments = [];
  #refunds = [];
  #keys = 0;

  constructor(world) {
    this.world = world;
  }

  async pay() {
    const { chance, settings, shop } = this.world;
    const order = {
      orderId: `order-${this.#keys + 1}`,
      amount: chance.between(1, 500) * 100,
      currency: chance.oneOf(["EUR", "EUR", "JPY", "KWD", "UGX"]),
    };
    const merchant = chance.oneOf(settings.merchants);
    if (merchant.id === shop.merchantId) await shop.place(order);
    return this.#payUnderNewKey(merchant, order);
  }

  payAgainUnderNewKey() {
    const earlier = this.world.chance.recent(this.#payments);
    return earlier && this.#payUnderNewKey(earlier.merchant, earlier.body);
  }

  refund() {
    const { chance, judge } = this.world;
    const paid = chance.recent(judge.paid);
    if (!paid) return;
    const body = chance.fraction() < 0.2 ? {} : { amount: chance.between(1, paid.amount / 100) * 100 };
    const request = { merchant: paid.merchant, orderId: paid.orderId, url: `/v1/payments/${paid.id}/refunds`, body };
    return this.#sendFirst(this.#refunds, request);
  }

  retryPayment() {
    return this.#send(this.world.chance.recent(this.#payments));
  }

  retryRefund() {
    return this.#send(this.world.chance.recent(this.#refunds));
  }

  #payUnderNewKey(merchant, order) {
    const body = { ...order, source: this.world.chance.oneOf(SOURCES) };
    return this.#sendFirst(this.#payments, { merchant, orderId: order.orderId, url: "/v1/payments", body });
  }

  #sendFirst(sent, request) {
    sent.push({ ...request, key: `key-${++this.#keys}`, firstSentAt: Date.now() });
    return this.#send(sent.at(-1));
  }

  async #send(request) {
    if (!request) return;
    const { chance, judge } = this.world;
    const { merchant, orderId, url, key, body } = request;
    const label = `${url.endsWith("refunds") ? "refund" : "pay"} ${orderId} with ${key}`;
    chance.note(`${label}: ${JSON.stringify(body)}`);

    const headers = { authorization: `Bearer ${merchant.apiKey}`, "idempotency-key": key };
    await this.world.request({ url, headers, body: JSON.stringify(body) }, (answer) => {
      chance.note(`  ${label} got ${answer.status} ${answer.body.code ?? answer.body.status}`);
      judge.sawAnswer(request, answer);
    });
  }
}
