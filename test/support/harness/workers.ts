import { deliverNext } from "../../../infra/local/triggers.ts";
import { DatabaseHarness } from "./database.ts";

/** Runs the functions that a schedule or a queue would. */
export class WorkerHarness extends DatabaseHarness {
  async recoverAfter(interval = "1 minute") {
    await this.passTime(interval);
    await this.lambdas.invoke("recovery", {});
  }

  /** With no time to spare, a relay makes exactly one pass. */
  relayOnce() {
    return this.lambdas.invoke("relay", {}, 0);
  }

  async relayAll() {
    for (let pass = 0; await this.count("outbox WHERE feed_position IS NULL"); pass++) {
      if (pass === 50) throw new Error("The outbox does not drain");
      await this.sql("UPDATE outbox SET retry_at = NULL");
      await this.relayOnce();
    }
  }

  async drain(queue) {
    while (await deliverNext(this.lambdas, this.aws.queues, queue));
  }

  async sendRefunds() {
    await this.relayAll();
    await this.drain("refunds");
  }

  async dispatchOnce() {
    await this.relayAll();
    await this.lambdas.invoke("dispatcher", {}, 0);
  }

  /** One attempt at each webhook to a merchant that is due after this time. */
  async callEndpoints(after) {
    if (after) await this.passTime(after);
    await this.dispatchOnce();
    await this.drain("deliveries");
    await this.drain("delivery-results");
  }

  /** Hands the worker a refund's command, as SQS does when it redelivers one. */
  deliverCommand({ refundId }, timeoutMs) {
    return this.lambdas.invoke("refund-worker", { Records: [{ body: JSON.stringify({ refundId }) }] }, timeoutMs);
  }
}
