import type { Valkey } from "iovalkey";
import type { RateLimiterAbstract } from "rate-limiter-flexible";
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import RateLimiterRedis from "rate-limiter-flexible/lib/RateLimiterRedis.js";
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
  let store: RateLimiterAbstract = memory;
  const connecting = url
    ? connect(url, log).then((storeClient) => {
        store = new RateLimiterRedis({
          ...OPTIONS,
          storeClient,
          insuranceLimiter: memory,
          rejectIfRedisNotReady: true,
        });
        return storeClient;
      })
    : undefined;

  return {
    add: async (name, customDuration) => (await store.penalty(name, 1, { customDuration })).consumedPoints,
    async read(name) {
      // Memory is swept by timers, which stand still while a Lambda is frozen.
      const counter = await store.get(name);
      return counter && counter.msBeforeNext > 0 ? counter.consumedPoints : 0;
    },
    restart: (name, seconds) => store.set(name, 1, seconds),
    clear: (name) => store.delete(name),
    close: () => void connecting?.then((client) => client.disconnect()),
  };
}

/** A payment must never wait for Valkey, so nothing is queued or repeated, and its client loads after the handler. */
async function connect(url: string, log: Log): Promise<Valkey> {
  const { Valkey: Client } = await import("iovalkey");
  const client = new Client(url, { commandTimeout: 100, enableOfflineQueue: false, maxRetriesPerRequest: 0 });
  const warnOnce = (): unknown => client.once("error", (error) => log.warn("Valkey is not available", describe(error)));
  warnOnce();
  return client.on("error", () => {}).on("ready", warnOnce);
}
