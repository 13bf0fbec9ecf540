import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { listen } from "../../infra/local/http.ts";

/** The second merchant's webhook endpoint, and the queues on the way to it. */
export class Endpoint {
  #received = new Set();
  #parcels = [];
  #receipts = [];
  #fault;

  static async open(cleanup, world) {
    const endpoint = Object.assign(new Endpoint(), { world, merchant: world.settings.merchants[1] });
    const server = await listen(0, (request, response) => endpoint.#serve(request, response));
    cleanup.add(server.close);
    return Object.assign(endpoint, await endpoint.#ask("", { url: server.url }));
  }

  async deliver() {
    const { chance, invoke, aws } = this.world;
    chance.note("dispatcher");
    await invoke("dispatcher", {});
    while (await aws.queues.consume("deliveries", 0, async (event) => this.#parcels.push(event)));
    const firstOf = ({ Records: [{ body }] }) => JSON.parse(body).requests[0].outboxId;

    for (const parcel of this.#parcels.splice(0).sort((left, right) => firstOf(left) - firstOf(right))) {
      if (chance.strikes("queue message dropped")) continue;
      if (chance.strikes("queue message duplicated")) this.#parcels.push(parcel);
      this.#fault = ["endpoint down", "endpoint's answer lost"].find((fault) => chance.strikes(fault));
      await invoke("sender", parcel);
      while (await aws.queues.consume("delivery-results", 0, async (event) => this.#receipts.push(event)));
    }
    while (this.#receipts.length) {
      const receipt = chance.takeNext(this.#receipts, "queue message");
      if (!chance.strikes("sender died after its call")) await invoke("dispatcher", receipt);
    }
  }

  resendGivenUp() {
    return this.#ask(`/${this.id}/resend`, { since: new Date(0) });
  }

  async catchUp() {
    await this.resendGivenUp();
    for (let before = -1; before < this.#received.size; ) {
      before = this.#received.size;
      await this.deliver();
    }
  }

  async judge() {
    const { owner, judge } = this.world;
    const events = await owner.query("SELECT body FROM outbox WHERE merchant_id = $1", [this.merchant.id]);
    for (const { body } of events)
      judge.require(
        this.#received.has(body.eventId),
        `a ${body.type} never reached the endpoint`,
        body.payment.orderId,
      );
  }

  async #serve(request, response) {
    const body = await text(request);
    if (this.#fault === "endpoint down") return void response.writeHead(503).end();
    const event = new Webhook(this.secret).verify(body, request.headers);
    this.world.judge.require(event.merchantId === this.merchant.id, "an endpoint got another merchant's event");
    this.#received.add(request.headers["webhook-id"]);
    response.writeHead(this.#fault ? 504 : 204).end();
  }

  async #ask(path, body) {
    let answer;
    const headers = { authorization: `Bearer ${this.merchant.apiKey}` };
    await this.world.request({ url: `/v1/webhook-endpoints${path}`, headers, body: JSON.stringify(body) }, (given) => {
      answer = given.body;
    });
    return answer;
  }
}
