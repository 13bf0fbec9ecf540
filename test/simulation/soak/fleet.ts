import { fork } from "node:child_process";
import { once } from "node:events";

const INSTANCES = 3;

export class Killed extends Error {}

/** The processes that run the handlers. Each invocation goes to any of them. */
export class Fleet {
  aheadMs = 0;
  #ready = [];
  #invocations = 0;

  static async start(cleanup, environment, chance) {
    const fleet = Object.assign(new Fleet(), { cleanup, environment, chance });
    await Promise.all(Array.from({ length: INSTANCES }, () => fleet.#add()));
    return fleet;
  }

  invoke(name, event, timeoutMs) {
    const [{ child, waiting }, id] = [this.chance.oneOf(this.#ready), ++this.#invocations];
    return new Promise((resolve, reject) => {
      waiting.set(id, { resolve, reject });
      child.send({ id, name, event, timeoutMs, aheadMs: this.aheadMs }, () => {});
    });
  }

  /** Kills the oldest in the middle of whatever it does, and returns when another has taken its place. */
  async killOne() {
    this.#ready.shift().child.kill("SIGKILL");
    await this.#add();
  }

  async killAll() {
    for (let killed = 0; killed < INSTANCES; killed++) await this.killOne();
  }

  async #add() {
    const child = fork(new URL("instance.ts", import.meta.url), {
      env: { ...process.env, SETTINGS: JSON.stringify(this.environment) },
    });
    const waiting = new Map();
    this.cleanup.add(() => child.kill("SIGKILL"));
    await once(child, "message");

    child.on("message", ({ id, result, failure }) => {
      const { resolve, reject } = waiting.get(id);
      waiting.delete(id);
      if (failure) reject(Object.assign(new Error(), failure));
      else resolve(result);
    });
    child.on("close", () => {
      for (const { reject } of waiting.values()) reject(new Killed());
    });
    this.#ready.push({ child, waiting });
  }
}
