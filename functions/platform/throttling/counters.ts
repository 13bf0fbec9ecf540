import { Cluster, Valkey } from "iovalkey";
import type { RateLimiterAbstract } from "rate-limiter-flexible";
import RateLimiterMemory from "rate-limiter-flexible/lib/RateLimiterMemory.js";
import RateLimiterRedis from "rate-limiter-flexible/lib/RateLimiterRedis.js";
import { describe, type Log } from "../log.ts";
import { beforeDeadline } from "../time.ts";

/** Numbers that expire. They never fail: without Valkey, each instance counts on its own. */
export interface Counters {
  /** Adds one, and returns the sum. A new counter lasts this long. */
  add(name: string, seconds: number): Promise<number>;
  read(name: string): Promise<number>;
  /** Sets it, by default to one, for this long. */
  restart(name: string, seconds: number, value?: number): Promise<unknown>;
  clear(name: string): Promise<unknown>;
  close(): void;
}

// The limiters only count; what a count means is decided by their users.
const OPTIONS = { keyPrefix: "cuadre", points: Number.MAX_SAFE_INTEGER, duration: 1 };

// For a whole command, with any redirection. A client's own timeout would also cut short its handshakes.
const PATIENCE_MS = 100;

/** An address that ends in `?cluster` is that of a cluster, which ElastiCache Serverless always is. */
export function openCounters(url: string | undefined, log: Log): Counters {
  const memory = new RateLimiterMemory(OPTIONS);
  const storeClient = url ? connect(url, log) : undefined;
  const shared = storeClient && new RateLimiterRedis({ ...OPTIONS, storeClient, rejectIfRedisNotReady: true });

  function ask<Result>(command: (store: RateLimiterAbstract) => Promise<Result>): Promise<Result> {
    if (!shared) return command(memory);
    return beforeDeadline(Date.now() + PATIENCE_MS, command(shared)).catch(() => command(memory));
  }

  return {
    add: async (name, customDuration) =>
      (await ask((store) => store.penalty(name, 1, { customDuration }))).consumedPoints,
    async read(name) {
      // Memory is swept by timers, which stand still while a Lambda is frozen.
      const counter = await ask((store) => store.get(name));
      return counter && counter.msBeforeNext > 0 ? counter.consumedPoints : 0;
    },
    restart: (name, seconds, value = 1) => ask((store) => store.set(name, value, seconds)),
    clear: (name) => ask((store) => store.delete(name)),
    close: () => storeClient?.disconnect(),
  };
}

/** A payment must never wait for Valkey, so nothing waits for a connection. */
function connect(url: string, log: Log): Valkey | Cluster {
  const { protocol, searchParams } = new URL(url);
  const client = searchParams.has("cluster")
    ? new Cluster([url], {
        enableOfflineQueue: false,
        clusterRetryStrategy: (tries) => Math.min(50 * tries, 2_000),
        // The certificate is for the host's name, so the client must not go by its address.
        dnsLookup: (host, found) => found(null, host),
        redisOptions: { tls: protocol === "rediss:" ? {} : undefined, maxRetriesPerRequest: 0 },
      })
    : new Valkey(url, { enableOfflineQueue: false, maxRetriesPerRequest: 0 });

  const warnOnce = (): unknown => client.once("error", (error) => log.warn("Valkey is not available", describe(error)));
  warnOnce();
  client.on("error", () => {});
  client.on("ready", warnOnce);
  return client;
}
