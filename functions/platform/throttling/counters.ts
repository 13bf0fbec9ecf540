import { Valkey } from "iovalkey";
import { type RateLimiterAbstract, RateLimiterMemory, RateLimiterRedis } from "rate-limiter-flexible";
import { describe, type Log } from "../log.ts";

/** Numbers that expire. They never fail: without Valkey, each instance counts on its own. */
export interface Counters {
  /** Adds one, and returns the sum. A new counter lasts this long. */
  add(name: string, seconds: number): Promise<number>;
  read(name: string): Promise<number>;
  /** Sets it to one, for this long. */
  restart(name: string, seconds: number): Promise<unknown>;
  clear(name: string): Promise<unknown>;
  close(): void;
}

// The limiters only count; what a count means is decided by their users.
const OPTIONS = { keyPrefix: "cuadre", points: Number.MAX_SAFE_INTEGER, duration: 1 };

export function openCounters(url: string | undefined, log: Log): Counters {
  const memory = new RateLimiterMemory(OPTIONS);
  if (!url) return countersOn(memory, () => {});

  // A payment must never wait for Valkey, so nothing is queued or repeated.
  const storeClient = new Valkey(url, { commandTimeout: 100, enableOfflineQueue: false, maxRetriesPerRequest: 0 });
  const warnOnce = (): unknown =>
    storeClient.once("error", (error) => log.warn("Valkey is not available", describe(error)));
  storeClient.on("error", () => {}).on("ready", warnOnce);
  warnOnce();

  const shared = new RateLimiterRedis({
    ...OPTIONS,
    storeClient,
    insuranceLimiter: memory,
    rejectIfRedisNotReady: true,
  });
  return countersOn(shared, () => storeClient.disconnect());
}

function countersOn(store: RateLimiterAbstract, close: () => void): Counters {
  return {
    add: async (name, customDuration) => (await store.penalty(name, 1, { customDuration })).consumedPoints,
    async read(name) {
      // Memory is swept by timers, which stand still while a Lambda is frozen.
      const counter = await store.get(name);
      return counter && counter.msBeforeNext > 0 ? counter.consumedPoints : 0;
    },
    restart: (name, seconds) => store.set(name, 1, seconds),
    clear: (name) => store.delete(name),
    close,
  };
}
