import type { Reply } from "./dialect.ts";
import type { Table, Tables } from "./journal.ts";

/** What a call did at once, and what stands between that and its answer. */
export interface Execution extends Reply {
  delay?: () => Promise<unknown>;
}

export interface KeyRules {
  lifetimeMs: number;
  inUse: Reply;
  /** The answer to a key that comes again. */
  replay(first: Reply, isSameRequest: boolean): Reply;
}

export const never = (): Promise<never> => new Promise(() => {});

/** Once a call has begun to run, its reply is kept under its key, even a 500. */
export class Keys {
  private readonly kept: Table<{ request: string; reply: Reply; expiresAt: number }>;
  private readonly dropped: Table<true>;
  private readonly inUse = new Set<string>();

  constructor(
    tables: Tables,
    private readonly rules: KeyRules,
  ) {
    this.kept = tables("keys");
    this.dropped = tables("droppedKeys");
  }

  async once(key: string, request: string, execute: () => Execution): Promise<Reply> {
    const earlier = this.kept.get(key);
    if (this.inUse.has(key)) return this.rules.inUse;
    if (earlier && earlier.expiresAt > Date.now()) return this.rules.replay(earlier.reply, earlier.request === request);

    const { delay, ...reply } = execute();
    this.kept.set(key, { request, reply, expiresAt: Date.now() + this.rules.lifetimeMs });
    if (delay !== never) this.inUse.add(key);
    await delay?.();
    this.inUse.delete(key);
    return reply;
  }

  /** Never settles the first time that it sees a key. */
  async dropFirstCall(key: string): Promise<void> {
    if (this.dropped.get(key)) return;
    this.dropped.set(key, true);
    await never();
  }
}
