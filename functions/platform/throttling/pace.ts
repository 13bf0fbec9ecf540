import type { Counters } from "./counters.ts";

/** Leave to make one call. Tell it if that call was throttled. */
export interface Turn {
  wasThrottled(): Promise<unknown>;
}

const THROTTLES_TO_PACE = 5;
const PACED_SECONDS = 10;
// Calls beyond the pace, which also probe a limit that has risen from nothing.
const SLACK = 2;
// How far those who have had less than their share may take the lane beyond its pace.
const HEADROOM = 1.25;

/**
 * Keeps a lane of calls to a limit that nobody has told us. Once five are throttled in a second, the lane goes a tenth slower than
 * it then could, with its calls spread evenly, and each caller first in line for an equal share. It speeds up, slowly and then
 * quickly, until a call is throttled again. Ten seconds after the last, it is free.
 */
export async function takeTurn(counters: Counters, lane: string, caller: string): Promise<Turn | undefined> {
  const throttledAt = await lastThrottled(counters, lane);
  const [second, elapsed] = [Math.floor(Date.now() / 1000), (Date.now() % 1000) / 1000];
  const add = (name: string): Promise<number> => counters.add(`pace:${lane}:${second}:${name}`, PACED_SECONDS + 3);
  const read = (name: string, at = second): Promise<number> => counters.read(`pace:${lane}:${at}:${name}`);
  const acceptedAt = (at: number): Promise<number> =>
    Promise.all([read("sent", at), read("throttled", at)]).then(([sent, throttled]) => sent - throttled);

  if (throttledAt) {
    const measuredAt = Math.min(throttledAt, second - 1);
    const [sent, own, callers, accepted, acceptedBefore] = await Promise.all([
      read("sent"),
      read(`by:${caller}`),
      read("callers", second - 1),
      acceptedAt(measuredAt),
      acceptedAt(measuredAt - 1),
    ]);
    // One bad second can at most halve it.
    const perSecond = 0.9 * Math.max(accepted, acceptedBefore / 2) + 3 ** (second - measuredAt - 2) - SLACK;
    const dueByNow = elapsed * Math.max(0, perSecond);
    const isBelowShare = own < dueByNow / Math.max(1, callers) + SLACK;
    if (sent >= (isBelowShare ? HEADROOM * dueByNow + 2 * SLACK : dueByNow + SLACK)) return undefined;
    if ((await add(`by:${caller}`)) === 1) await add("callers");
  }

  // Not awaited, so that it costs the call no time.
  void add("sent");
  return {
    wasThrottled: async () =>
      ((await add("throttled")) >= THROTTLES_TO_PACE || throttledAt) &&
      counters.restart(`pace:${lane}`, PACED_SECONDS, second),
  };
}

/** In epoch seconds. Zero if the lane is not paced. */
export function lastThrottled(counters: Counters, lane: string): Promise<number> {
  return counters.read(`pace:${lane}`);
}
