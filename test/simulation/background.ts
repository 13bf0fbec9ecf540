import { Finance } from "./finance.ts";

/** What AWS, the PSP's webhook sender, finance and an operator do around the service. */
export class Background {
  #commands = [];
  #arrivals = [];
  #events = [];
  #finance;

  constructor(world) {
    this.world = world;
    this.#finance = new Finance(world, (...request) => this.operate(...request));
    const { aws, chance, judge } = world;
    aws.bus.screen = () => (chance.strikes("event dropped by the bus") ? "InternalFailure" : undefined);
    aws.bus.subscribers.push(({ Detail }) => {
      const event = JSON.parse(Detail);
      if (!event.payment) return;
      judge.sawPublished(event);
      this.#events.push(event);
    });
  }

  async deliverWebhooks(limit = 3) {
    for (const account of this.world.psps.accounts) await this.#deliverWebhooksOf(account, limit);
  }

  async #deliverWebhooksOf({ name, dialect, webhooks }, limit) {
    const { chance } = this.world;
    dialect.acquirer.carryOutDuePlans();

    const deliveries = webhooks.waiting.all();
    for (let left = limit; left > 0 && deliveries.length; left--) {
      const delivery = chance.takeNext(deliveries, "webhook");
      const { type = "refusal", payment, refund, dispute } = delivery.news ?? {};
      chance.note(`webhook of ${name}: ${type} ${(refund ?? dispute)?.status ?? ""} ${payment?.orderId ?? ""}`);

      if (chance.strikes("webhook dropped")) {
        // For good, if it only repeats what we can ask for. The rest the PSP sends again, as real ones do for days.
        const canBeAsked =
          ["declined", "held", "captured", "cancelled"].includes(type) ||
          (refund?.ourId && refund.status === "succeeded");
        if (name === "stripe" && canBeAsked) webhooks.waiting.delete(delivery.id);
        continue;
      }
      const request = { url: `/v1/webhooks/${name}`, headers: webhooks.headersFor(delivery), body: delivery.body };
      await this.world.request(request, ({ status }) => {
        if (status === 200 && !chance.strikes("webhook duplicated")) webhooks.waiting.delete(delivery.id);
      });
    }
  }

  async relay() {
    const { chance, invoke } = this.world;
    chance.note("relay");
    await invoke("relay", {});
    await this.#receive("refunds", this.#commands);
    this.deliverEvents();
  }

  deliverEvents() {
    const { chance, judge, shop } = this.world;
    for (let left = this.#events.length; left > 0; left--) {
      const event = chance.takeNext(this.#events, "event");
      judge.subscriberGets(event);
      shop.receive(event);
      if (chance.strikes("event duplicated")) this.#events.push(event);
    }
  }

  async workOnRefunds(limit = 2) {
    const { chance } = this.world;
    for (let left = Math.min(limit, this.#commands.length); left > 0; left--) {
      const message = chance.takeNext(this.#commands, "queue message");
      if (!chance.strikes("queue message dropped")) await this.#deliver("refund-worker", message, this.#commands);
    }
  }

  recover() {
    this.world.chance.note("recovery");
    return this.world.invoke("recovery", {});
  }

  async reconcile() {
    await this.#finance.uploadReports();
    await this.#finance.uploadStatements();
    await this.#finance.resendRefusedStatements();
    await this.loadAndReconcile();
  }

  async loadAndReconcile() {
    await this.#receive("settlement-files", this.#arrivals);
    for (const arrival of this.#arrivals.splice(0)) await this.#deliver("ingest", arrival, this.#arrivals);
    await this.#finance.takeBackMistakes();
    for (const _ of [1, 2, 3]) await this.world.invoke("ingest", {});
    await this.#finance.matchEqualPayouts();
    await this.operate("POST", "/reconciliations", {});
    await this.world.invoke("reconcile", {});
  }

  /** An honest operator, who looks in the PSP's dashboard before saying that nothing moved. */
  async settleDoubts() {
    const { chance, judge, psps } = this.world;
    const page = await this.operate("GET", "/breaks?status=OPEN&reason=UNRESOLVED_OUTCOME&limit=200");

    for (const { id, paymentId, refundId, orderId } of (page?.data ?? []).sort((left, right) =>
      left.orderId.localeCompare(right.orderId),
    )) {
      const hasMoved = psps
        .paymentsWith(paymentId)
        .some((payment) =>
          refundId ? payment.refunds.some(({ ourId }) => ourId === refundId) : judge.mayTakeMoney(payment),
        );
      const isHeld = !refundId && psps.find(paymentId)?.[1].state === "held";
      const wasToBeCaptured =
        isHeld && (await this.operate("GET", `/breaks/${id}`))?.evidence?.payments[0].pendingOperation === "CAPTURE";
      if (hasMoved && !wasToBeCaptured) continue;
      chance.note(`an operator declares that nothing moved for ${orderId}`);
      const answer = await this.operate("POST", `/breaks/${id}/declare-not-moved`, { reason: "Not in the dashboard" });
      if (answer?.status === "RESOLVED") judge.declarations += 1;
    }
  }

  /** Support's part: `action` on the open breaks of this reason. */
  async workBreaks(reason, action) {
    const page = await this.operate("GET", `/breaks?status=OPEN&reason=${reason}&limit=200`);
    const inOrder = (page?.data ?? []).sort((left, right) => left.orderId.localeCompare(right.orderId));
    for (const { id, orderId } of inOrder) {
      this.world.chance.note(`support asks for a ${action} of ${orderId}`);
      await this.operate("POST", `/breaks/${id}/${action}`, {});
    }
  }

  async operate(method, path, body) {
    let page;
    const headers = { authorization: `Bearer ${this.world.settings.operatorKey}` };
    await this.world.request({ method, url: `/v1/ops${path}`, headers, body: JSON.stringify(body) }, (answer) => {
      page = answer.body;
    });
    return page;
  }

  async #receive(queue, messages) {
    while (await this.world.aws.queues.consume(queue, 0, async (event) => messages.push(event)));
  }

  /** As SQS has it: a message comes back unless its consumer finished, even while that one is only paused. */
  async #deliver(consumer, message, queue) {
    const { chance, invoke } = this.world;
    chance.note(consumer);
    let isHandled = false;
    await invoke(consumer, message, () => {
      isHandled = true;
    });
    if (!isHandled || chance.strikes("queue message duplicated")) queue.push(message);
  }
}
