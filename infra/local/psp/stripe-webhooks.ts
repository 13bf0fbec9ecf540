import { createHmac } from "node:crypto";
import type { Journal, Table } from "./journal.ts";
import { newId, nowInSeconds } from "./stripe-objects.ts";

export interface Delivery {
  id: string;
  body: string;
  dueAt: number;
}

// Just after the answer to the call that caused it.
const SOON_MS = 50;
const RETRY_AFTER_MS = 2_000;
const DELIVERIES_AT_ONCE = 10;

/** Signs and posts events, and tries each again until it is acknowledged. */
export class StripeWebhooks {
  /** Nothing is sent until it is set. */
  url: string | undefined;
  readonly waiting: Table<Delivery>;

  constructor(
    journal: Journal,
    private readonly secret: string,
  ) {
    this.waiting = journal.table("webhooks");
  }

  schedule(type: string, object: object, delayMs = SOON_MS): Delivery {
    const id = newId("evt");
    const event = { id, object: "event", type, created: nowInSeconds(), livemode: false, data: { object } };
    const delivery = { id, body: JSON.stringify(event, null, 2), dueAt: Date.now() + delayMs };
    this.waiting.set(id, delivery);
    return delivery;
  }

  async deliverDue(): Promise<void> {
    const due = this.waiting.all().filter(({ dueAt }) => dueAt <= Date.now());
    while (this.url && due.length)
      await Promise.all(due.splice(0, DELIVERIES_AT_ONCE).map((delivery) => this.deliver(delivery)));
  }

  headersFor({ body }: Delivery): Record<string, string> {
    const time = nowInSeconds();
    const signature = createHmac("sha256", this.secret).update(`${time}.${body}`).digest("hex");
    return { "content-type": "application/json", "stripe-signature": `t=${time},v1=${signature}` };
  }

  async deliver(delivery: Delivery): Promise<void> {
    const isAcknowledged = await fetch(this.url ?? "", {
      method: "POST",
      headers: this.headersFor(delivery),
      body: delivery.body,
      signal: AbortSignal.timeout(10_000),
    })
      .then(async (response) => (await response.arrayBuffer()) && response.ok)
      .catch(() => false);

    if (isAcknowledged) this.waiting.delete(delivery.id);
    else this.waiting.set(delivery.id, { ...delivery, dueAt: Date.now() + RETRY_AFTER_MS });
  }
}
