import { setTimeout as sleep } from "node:timers/promises";
import type { PspCall } from "../contract/console.ts";
import type { Log } from "../platform/log.ts";
import { circuitBreaker } from "../platform/throttling/circuit-breaker.ts";
import type { Counters } from "../platform/throttling/counters.ts";
import { pacer, type Turn } from "../platform/throttling/pace.ts";

/** Leave to make one call. A PSP that throttles is slowed down for, and is not taken to be failing. */
export interface Permit {
  report(health: "healthy" | "failing" | "throttling"): Promise<unknown>;
  /** For a call that was not made after all. */
  release(): Promise<unknown>;
}

/** There is none while the account's breaker is open, or if the PSP throttles and has had its fill. */
export interface Permits {
  /** For a call that a customer waits for. */
  now(account: string, merchantId: string): Promise<Permit | undefined>;
  /** For a refund, or for recovery. It waits a little for its turn, and gives way to those that customers wait for. */
  soon(account: string, call: PspCall): Promise<Permit | undefined>;
}

/** It takes a share like a merchant, so that what has begun can end. */
export const FOLLOW_UPS = "(captures and cancels)";

const PAUSE_MS = 100;
const MOST_PAUSES = 20;
export const LONGEST_WAIT_MS = PAUSE_MS * MOST_PAUSES;
const A_SECOND_WHILE_GIVING_WAY = 1;

export function permits(counters: Counters, log: Log): Permits {
  const breaker = circuitBreaker(counters, log);
  const { takeTurn, isPaced } = pacer(counters);

  async function permit(account: string, asked: Promise<Turn | undefined>): Promise<Permit | undefined> {
    const [turn, pass] = await Promise.all([asked, breaker(account)]);
    if (!pass) return undefined;
    if (!turn) {
      log.measure({ PaceRefusals: 1 });
      await pass.release();
      return undefined;
    }
    return {
      release: pass.release,
      report: (health) =>
        health === "throttling"
          ? Promise.all([turn.wasThrottled(), pass.release()])
          : pass.report(health === "healthy"),
    };
  }

  /** A PSP limits each kind of call apart, so each has a lane. */
  async function awaitTurn(account: string, call: PspCall): Promise<Turn | undefined> {
    for (let pauses = 0; ; pauses++) {
      const givesWay =
        (await isPaced(account)) && (await counters.add(`giving-way:${account}`, 1)) > A_SECOND_WHILE_GIVING_WAY;
      const turn = givesWay ? undefined : await takeTurn(`${account}:${call}`, "");
      if (turn || givesWay || pauses === MOST_PAUSES) return turn;
      await sleep(PAUSE_MS);
    }
  }

  return {
    now: (account, merchantId) => permit(account, takeTurn(account, merchantId)),
    soon: async (account, call) => permit(account, Promise.resolve(await awaitTurn(account, call))),
  };
}
