import { randomUUID } from "node:crypto";
import type { Table, Tables } from "./journal.ts";
import type { News } from "./records.ts";

export interface Delivery {
  id: string;
  body: string;
  dueAt: number;
  news?: News;
}

// Just after the answer to the call that caused it.
const SOON_MS = 50;
const RETRY_AFTER_MS = 2_000;
const DELIVERIES_AT_ONCE = 10;

/** Posts an account's events, and tries each again until it is acknowledged. */
export class Webhooks {
  /** Nothing is sent until it is set. */
  url: string | undefined;
  readonly waiting: Table<Delivery>;
  private scheduled: Delivery[] | undefined;

  constructor(
    tables: Tables,
    private readonly sign: (body: string) => Record<string, string>,
  ) {
    this.waiting = tables("webhooks");
  }

  schedule(event: object, news?: News): void {
    const delivery = { id: randomUUID(), body: JSON.stringify(event, null, 2), dueAt: Date.now() + SOON_MS, news };
    this.waiting.set(delivery.id, delivery);
    this.scheduled?.push(delivery);
  }

  /** What `act` returns, and the deliveries that it schedules. */
  watch<Result>(act: () => Result): [Result, Delivery[]] {
    const scheduled: Delivery[] = [];
    this.scheduled = scheduled;
    try {
      return [act(), scheduled];
    } finally {
      this.scheduled = undefined;
    }
  }

  postpone(delivery: Delivery, delayMs: number): void {
    this.waiting.set(delivery.id, { ...delivery, dueAt: Date.now() + delayMs });
  }

  async deliverDue(): Promise<void> {
    const due = this.waiting.all().filter(({ dueAt }) => dueAt <= Date.now());
    while (this.url && due.length)
      await Promise.all(due.splice(0, DELIVERIES_AT_ONCE).map((delivery) => this.deliver(delivery)));
  }

  headersFor({ body }: Delivery): Record<string, string> {
    return { "content-type": "application/json", ...this.sign(body) };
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
    else this.postpone(delivery, RETRY_AFTER_MS);
  }
}
