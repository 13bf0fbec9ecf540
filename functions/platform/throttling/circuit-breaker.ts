import type { Log } from "../log.ts";
import type { Counters } from "./counters.ts";

/** Leave to make one call. */
interface Pass {
  report(isHealthy: boolean): Promise<unknown>;
  /** For a call that was not made after all. */
  release(): Promise<unknown>;
}

/** No pass while the account's breaker is open. */
type CircuitBreaker = (account: string) => Promise<Pass | undefined>;

const FAILURES_TO_OPEN = 10;
const WINDOW_SECONDS = 20;
const PAUSE_SECONDS = 5;
// Longer than any PSP call, so that two probes never overlap.
const PROBE_SECONDS = 12;
const FORGET_AFTER_SECONDS = 600;

/**
 * A failure starts a window. The breaker opens when that holds ten failures, and no more successes than failures.
 * After a pause one call may probe, and its success closes the breaker.
 */
export function circuitBreaker(counters: Counters, log: Log): CircuitBreaker {
  return async (account) => {
    const [isOpen, turn, failures, successes] = ["open", "turn", "failures", "successes"].map((name) =>
      counterOf(account, name),
    ) as [string, string, string, string];

    // The turn is taken first, so that nobody sees an open breaker with a free turn.
    const open = (): Promise<unknown> =>
      counters.restart(turn, PAUSE_SECONDS).then(() => counters.restart(isOpen, FORGET_AFTER_SECONDS));

    async function close(): Promise<void> {
      await Promise.all([isOpen, failures, successes].map(counters.clear));
      log.warn("The circuit breaker closed", { account });
    }

    async function countFailure(): Promise<void> {
      const failed = await counters.add(failures, WINDOW_SECONDS);
      if (failed === 1) await counters.clear(successes);
      if (failed < FAILURES_TO_OPEN || failed < (await counters.read(successes)) || (await counters.read(isOpen)))
        return;
      await open();
      log.error("The circuit breaker opened", { account });
    }

    const [opened, failed] = await Promise.all([counters.read(isOpen), counters.read(failures)]);
    if (!opened) {
      return {
        report: async (isHealthy) => (isHealthy ? failed && counters.add(successes, WINDOW_SECONDS) : countFailure()),
        release: async () => {},
      };
    }

    if ((await counters.add(turn, PROBE_SECONDS)) > 1) {
      log.measure({ BreakerRefusals: 1 });
      return undefined;
    }
    return { report: (isHealthy) => (isHealthy ? close() : open()), release: () => counters.clear(turn) };
  };
}

/** Only looks, so it takes no probe's turn. */
export async function isBreakerOpen(counters: Counters, account: string): Promise<boolean> {
  return (await counters.read(counterOf(account, "open"))) > 0;
}

function counterOf(account: string, name: string): string {
  return `breaker:${account}:${name}`;
}
