import { setTimeout as sleep } from "node:timers/promises";
import { scalar } from "../../functions/platform/database.ts";

const HOUR_MS = 3_600_000;

/** The faults that befall the whole system, and the end of those that linger. */
export class Upheavals {
  #outage;

  constructor(world) {
    this.world = world;
  }

  async strike() {
    const { chance, network, advance } = this.world;
    if (this.#outage && --this.#outage.stepsLeft === 0) await this.#endOutage();

    if (!this.#outage && chance.strikes("database restarted")) {
      await this.#beginOutage("NOLOGIN", "LOGIN");
      // A server that the user named is not ours to crash.
      if (!process.env.DATABASE_URL) await this.#crashServer();
    }
    if (!this.#outage && chance.strikes("database read-only")) {
      await this.#beginOutage("SET default_transaction_read_only = on", "RESET default_transaction_read_only");
    }
    if (chance.strikes("PSP outage")) {
      network.downUntil = Date.now() + chance.between(10, 40) * 1000;
      network.downAccounts = chance.oneOf([["stripe"], ["stripe", "adyen"]]);
    }
    if (chance.strikes("time jumped past key retention")) {
      // No request stays on a network for days.
      while (network.inFlight.length) await this.landRequest();
      await advance(73 * HOUR_MS);
    }
  }

  async landRequest() {
    const land = this.world.network.inFlight.shift();
    if (land) this.world.chance.note("a slow request lands");
    await land?.();
  }

  async wakeWorker() {
    const { chance, stage, advance } = this.world;
    const [worker] = stage.paused.splice(chance.between(0, stage.paused.length - 1), 1);
    if (!worker) return;

    // A relay's lease is ten seconds. Every other ends with its invocation.
    const leaseEnd = worker.deadline + (worker.label === "relay" ? 10_000 : 0);
    if (Date.now() <= leaseEnd && chance.strikes("worker woken after its lease", worker.label)) {
      await advance(leaseEnd - Date.now() + 1);
      await this.world.invoke(worker.label === "relay" ? "relay" : "recovery", {});
    }
    await stage.wake(worker);
  }

  async calmDown() {
    const { chance, network, stage } = this.world;
    chance.isCalm = true;
    network.downUntil = 0;
    await this.#endOutage();
    while (stage.paused.length) await this.wakeWorker();
    while (network.inFlight.length) await this.landRequest();
  }

  /** To its clients, a server that restarts or fails over drops every connection, and then refuses them or their writes. */
  async #beginOutage(change, undo) {
    const { chance, owner, logins } = this.world;
    for (const login of logins) await owner.query(`ALTER ROLE ${login} ${change}`);
    await owner.query("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = ANY ($1)", [
      logins,
    ]);
    this.#outage = { undo, stepsLeft: chance.between(2, 8) };
  }

  /** When one of its processes is killed, PostgreSQL ends them all and recovers from its log. */
  async #crashServer() {
    const { owner } = this.world;
    const backend = () => scalar(owner, "SELECT pg_backend_pid()");
    const killed = await backend();
    process.kill(killed, "SIGKILL");
    do await sleep(100);
    while ((await backend().catch(() => killed)) === killed);
  }

  async #endOutage() {
    const { owner, logins } = this.world;
    if (this.#outage) for (const login of logins) await owner.query(`ALTER ROLE ${login} ${this.#outage.undo}`);
    this.#outage = undefined;
  }
}
