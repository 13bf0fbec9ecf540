import type { PaymentEvent } from "../../../functions/contract/events.ts";
import type { Payment, Refund } from "../../../functions/contract/resources.ts";
import type { LocalSettings } from "../../../infra/local/home.ts";
import { pollUntil } from "../../client.ts";
import { type Answer, asMerchant } from "../../local-calls.ts";
import { money, print, table } from "../../output.ts";
import { onceItLeaves, PATIENCE_MS, say, showBooks } from "./calls.ts";

export async function payAndRetry(system: LocalSettings): Promise<Payment> {
  const order = { orderId: "ORD-1001", amount: 100_000, currency: "VND", source: "tok_visa" };
  print("1. A payment");
  const first = await asMerchant<Payment>(system, "POST /payments", { key: "pay-1001", body: order });
  say(`${order.orderId}, ${money(order.amount, order.currency)}`, first);

  print("\n2. Its retries");
  say("the same key", await asMerchant(system, "POST /payments", { key: "pay-1001", body: order }));
  say("a new key", await asMerchant(system, "POST /payments", { key: "pay-1001-again", body: order }));
  await showBooks(system, first.body);
  return first.body;
}

export async function surviveTimeout(system: LocalSettings): Promise<void> {
  const order = { orderId: "ORD-1002", amount: 4_999, currency: "USD", source: "tok_sim_timeoutCharged" };
  print("\n3. The PSP charges, and never answers");
  const unknown = await asMerchant<Payment>(system, "POST /payments", { key: "pay-1002", body: order });
  say(`${order.orderId}, ${money(order.amount, order.currency)}`, unknown);

  say("after recovery", await onceItLeaves(system, `/payments/${unknown.body.id}`, "UNKNOWN"));
  await showBooks(system, unknown.body);
}

export async function raceRefunds(system: LocalSettings, payment: Payment): Promise<void> {
  print(`\n4. Two refunds of ${money(60_000, payment.currency)} race on ${payment.orderId}`);
  const refund = (key: string): Promise<Answer<Refund>> =>
    asMerchant(system, `POST /payments/${payment.id}/refunds`, { key, body: { amount: 60_000 } });
  const answers = await Promise.all([refund("refund-a"), refund("refund-b")]);
  for (const [index, answer] of answers.entries()) say(`refund ${index + 1}`, answer);

  for (const { body } of answers.filter(({ status }) => status === 202)) {
    say("after the worker", await onceItLeaves(system, `/refunds/${body.refundId}`, "PENDING"));
  }
  await showBooks(system, payment);
}

export async function showEvents(events: PaymentEvent[]): Promise<void> {
  print("\n5. What a subscriber of the bus received");
  await pollUntil(async () => events.find(({ type }) => type === "RefundSucceeded"), PATIENCE_MS);
  print(table(events.map(({ payment, sequence, type }) => [` ${payment.orderId}`, `#${sequence}`, type])));
}
