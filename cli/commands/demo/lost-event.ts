import { connect } from "../../../examples/order-service/connect.ts";
import { consume, type Message } from "../../../examples/order-service/consumer.ts";
import { subscribe } from "../../../examples/order-service/local/subscription.ts";
import type { Cleanup } from "../../../infra/local/cleanup.ts";
import type { LocalMerchant, LocalSettings } from "../../../infra/local/home.ts";
import { isPaymentEvent, readEvent } from "../../../sdk/index.ts";
import { pollUntil } from "../../client.ts";
import { money, print } from "../../output.ts";
import { line, PATIENCE_MS, reconcile } from "./calls.ts";

const ORDER = { id: "ORD-1003", amount: 2_500, currency: "EUR" };
const HOUR_MS = 3_600_000;

/** `databaseUrl` is an empty database, for the order service. */
export async function healOrder(cleanup: Cleanup, system: LocalSettings, databaseUrl: string): Promise<void> {
  print("\n7. The order service loses an event, and reconciliation heals the order");
  const { id: merchantId, apiKey } = system.merchants[0] as LocalMerchant;
  const orders = await connect({ databaseUrl, apiUrl: system.apiUrl, apiKey, merchantId });
  cleanup.add(orders.close);
  const subscription = await subscribe(system.aws, merchantId);

  async function receive(fate: "lost" | "replayed"): Promise<void> {
    const consumer = (messages: Message[]): ReturnType<typeof consume> => {
      for (const event of messages.map(({ body }) => readEvent(body)).filter(isPaymentEvent)) {
        line(fate, `${event.type} #${event.sequence}, id ${event.eventId}`);
      }
      return consume(orders, fate === "lost" ? [] : messages);
    };
    await pollUntil(() => subscription.deliver(consumer, 1), PATIENCE_MS);
    await orders.report();
    line("the order reports", `${(await orders.find(ORDER.id))?.status}`);
  }

  async function reconcileAfter(hours: number, label: string): Promise<void> {
    const breaks = await reconcile(system, new Date(Date.now() + hours * HOUR_MS));
    for (const { orderId, reason, status } of breaks) if (orderId === ORDER.id) line(label, `${reason} ${status}`);
  }

  await orders.place(ORDER);
  const { outcome } = await orders.checkout(ORDER.id, { source: "tok_visa", idempotencyKey: "pay-1003" });
  line(`${ORDER.id}, ${money(ORDER.amount, ORDER.currency)}`, `payment ${outcome}`);
  await receive("lost");
  await reconcileAfter(1, "a run, an hour later");
  await receive("replayed");
  await reconcileAfter(2, "the next run");
}
