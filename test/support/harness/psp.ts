import { createHmac, randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { expect, vi } from "vitest";
import { localSecrets } from "../../../infra/local/home.ts";
import { WorkerHarness } from "./workers.ts";

/** Plays the PSP: its books, what it does unasked, and its webhooks. */
export class PspHarness extends WorkerHarness {
  /** The simulator's own books. */
  async books(payment) {
    return (await fetch(`${this.settings.pspUrl}/_sim/books?paymentId=${payment?.id ?? ""}`)).json();
  }

  /** What our ledger says the PSP holds for a payment, and what the PSP's own books say. */
  async bothBalances(payment) {
    const { charges, refunds, disputes } = await this.books(payment);
    const sum = (movements) => movements.reduce((total, { amount }) => total + amount, 0);
    const [{ ours }] = await this.sql(
      "SELECT coalesce(sum(amount), 0)::bigint AS ours FROM psp_movements WHERE payment_id = $1",
      [payment.id],
    );
    return [ours, sum(charges) - sum(refunds) - sum(disputes)];
  }

  /** The payment as the PSP has it. */
  atPsp({ id, pspAccount }) {
    return this.simulator.accounts[pspAccount].acquirer.books.paymentsWith(id)[0];
  }

  setFaults(faults) {
    return fetch(`${this.settings.pspUrl}/_sim/faults`, { method: "PUT", body: JSON.stringify(faults) });
  }

  /** Waits for the simulator's webhook of this type. */
  webhook(type) {
    return vi.waitUntil(() => this.mailbox.calls.find(({ body }) => typeOf(body) === type), {
      timeout: 30_000,
    });
  }

  /** An event of the test's own making, signed as Stripe would. */
  signedWebhook(type, object, { secondsAgo = 0, secret = localSecrets(this.home).stripe.webhookSecret } = {}) {
    const body = JSON.stringify({
      id: `evt_${randomUUID()}`,
      type,
      created: Math.floor(Date.now() / 1000),
      data: { object },
    });
    const time = Math.floor(Date.now() / 1000) - secondsAgo;
    const signature = createHmac("sha256", secret).update(`${time}.${body}`).digest("hex");
    return {
      method: "POST",
      url: "/v1/webhooks/stripe",
      headers: { "stripe-signature": `t=${time},v1=${signature}` },
      body,
    };
  }

  /** Has the PSP do something behind our back, and returns its webhook, not yet delivered. */
  async surprise(payment, name, body = {}) {
    const response = await fetch(`${this.settings.pspUrl}/_sim/payments/${payment.id}/${name}`, {
      method: "POST",
      body: JSON.stringify(body),
    });
    const object = await response.json();
    if (!response.ok) throw new Error(object.message);
    const tellsOfIt = ({ body }) => isDeepStrictEqual(JSON.parse(body), object);
    return vi.waitUntil(() => this.mailbox.calls.find(tellsOfIt), { timeout: 30_000, interval: 10 });
  }

  async hearOf(payment, name, body) {
    await this.deliver(await this.surprise(payment, name, body));
  }

  deliver(webhook) {
    return this.mailbox.send(webhook);
  }

  /** Delivers every webhook that the simulator has for us, and that this has not delivered before. */
  async hearAll() {
    const accounts = Object.values(this.simulator.accounts);
    await vi.waitUntil(() => accounts.every(({ acquirer }) => acquirer.webhooks.waiting.all().length === 0), {
      timeout: 30_000,
      interval: 10,
    });
    for (const webhook of this.mailbox.calls.splice(0)) expect((await this.deliver(webhook)).status).toBe(200);
  }

  /** Lets the worker and the webhooks finish what has been begun. */
  async settle() {
    for (const _ of [1, 2]) {
      await this.hearAll();
      await this.sendRefunds();
    }
    await this.hearAll();
  }

  /** Has the PSP close its batch, and offer the report by itself. */
  publishReport(account) {
    return fetch(`${this.settings.pspUrl}/_sim/reports/${account}/publish`, { method: "POST" });
  }

  async pspReport(account = "stripe") {
    return (await fetch(`${this.settings.pspUrl}/_sim/reports/${account}`, { method: "POST" })).text();
  }
}

function typeOf(webhookBody) {
  const { type, notificationItems } = JSON.parse(webhookBody);
  return type ?? notificationItems[0].NotificationRequestItem.eventCode;
}
