const rule = (name, when, then) => ({ name, when, then });

// The second and third shop's. Amounts run from 100 to 50,000.
const RULES = [
  rule("tiny", { amount: { atMost: 3_000 } }, "block"),
  rule("large", { amount: { atLeast: 38_000 } }, "review"),
  rule("foreign", { cardCountry: { in: ["BR"] }, amount: { atLeast: 20_000 } }, "block"),
  rule("yen", { currency: { in: ["JPY"] }, amount: { atMost: 12_000 } }, "authenticate"),
];

/** Rules, and support at the review queue. It knows by itself what they must stop. */
export class Risk {
  #approved = new Set();
  #reviewed = new Map();

  constructor(world, background) {
    this.world = world;
    this.operate = (...request) => background.operate(...request);
  }

  async setRules(rules = RULES) {
    for (const id of ["shop-2", "shop-3"]) await this.operate("PUT", `/merchants/${id}/risk-rules`, { rules });
  }

  /** Now and then a colleague, whose page is out of date, decides one again. */
  async review() {
    const { chance } = this.world;
    const waiting = ((await this.operate("GET", "/reviews"))?.data ?? []).map(({ payment }) => payment);
    const payment = chance.recent(chance.fraction() < 0.75 ? waiting : [...this.#reviewed.values()]);
    if (!payment) return;
    this.#reviewed.set(payment.id, payment);

    const decision = chance.oneOf(["approve", "approve", "reject"]);
    chance.note(`support would ${decision} ${payment.orderId}`);
    if (decision === "approve") this.#approved.add(payment.id);
    const answer = await this.operate("POST", `/payments/${payment.id}/${decision}`, { reason: "Looked at it" });
    if (decision === "reject" && answer?.id) this.world.judge.sawRejection(payment);
  }

  /** By the PSP's books. Returns how many payments were blocked, and how many came to review. */
  async judge({ payments }) {
    const { judge, psps, owner } = this.world;
    const ruled = await owner.query("SELECT id FROM payments WHERE merchant_id <> 'shop-1'");
    for (const { id, orderId, amount, declineCode } of ruled.map(({ id }) => payments.get(id))) {
      const [sent] = psps.paymentsWith(id);
      judge.require(amount > 3_000 || !sent, "a blocked payment reached the PSP", orderId);
      if (!sent?.captures || judge.isExcused(id)) continue;
      // Adyen tells of the card only while that is turned on.
      const isForeign = sent.card === "br" && amount >= 20_000 && !psps.isAtAdyen(id);
      judge.require(!isForeign && declineCode !== "blocked", "a blocked payment was captured", orderId);
      judge.require(!judge.wasRejected(id), "a rejected payment was captured", orderId);
      judge.require(amount < 38_000 || this.#approved.has(id), "a payment was captured with no approval", orderId);
    }
    const blocks = [...payments.values()].filter(({ declineCode }) => declineCode === "blocked").length;
    return { blocks, reviews: judge.reviews };
  }
}
