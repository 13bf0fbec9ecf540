import { cached } from "../cache.ts";
import type { Counters } from "./counters.ts";

/** Leave to make one call. Tell it if that call was throttled. */
export interface Turn {
  wasThrottled(): Promise<unknown>;
}

export interface Pacer {
  takeTurn(lane: string, caller: string): Promise<Turn | undefined>;
  isPaced(lane: string): Promise<boolean>;
}

interface Pace {
  perSecond: number;
  callers: number;
}

const THROTTLES_TO_PACE = 5;
const PACED_SECONDS = 10;
// Calls beyond the pace, which also probe a limit that has risen from nothing.
const SLACK = 2;
// Those who have had less than their share go even if the lane is full, but together no faster than this much of its pace.
const HEADROOM = 1.25;
const REMEMBERED_MS = 50;

/**
 * Keeps a lane of calls to a limit that nobody has told us. Once five are throttled in a second, the lane goes a tenth slower than
 * it then could, with its calls spread evenly, and each caller first in line for an equal share. It speeds up, slowly and then
 * quickly, until a call is throttled again. Ten seconds after the last, it is free.
 */
export function pacer(counters: Counters): Pacer {
  const nameOf = (lane: string, second: number, name: string): string => `pace:${lane}:${second}:${name}`;

  const paceOf = cached(REMEMBERED_MS, async (lane): Promise<Pace | false> => {
    const throttledAt = await counters.read(`pace:${lane}`);
    if (!throttledAt) return false;

    const second = Math.floor(Date.now() / 1000);
    const measuredAt = Math.min(throttledAt, second - 1);
    const read = (name: string, at: number): Promise<number> => counters.read(nameOf(lane, at, name));
    const acceptedAt = (at: number): Promise<number> =>
      Promise.all([read("sent", at), read("throttled", at)]).then(([sent, throttled]) => sent - throttled);
    const [callers, accepted, acceptedBefore] = await Promise.all([
      read("callers", second - 1),
      acceptedAt(measuredAt),
      acceptedAt(measuredAt - 1),
    ]);
    // One bad second can at most halve it.
    const perSecond = 0.9 * Math.max(accepted, acceptedBefore / 2) + 3 ** (second - measuredAt - 2) - SLACK;
    return { perSecond: Math.max(0, perSecond), callers: Math.max(1, callers) };
  });

  async function takeTurn(lane: string, caller: string): Promise<Turn | undefined> {
    const pace = await paceOf(lane);
    const [second, elapsed] = [Math.floor(Date.now() / 1000), (Date.now() % 1000) / 1000];
    const add = (name: string): Promise<number> => counters.add(nameOf(lane, second, name), PACED_SECONDS + 3);
    const read = (name: string): Promise<number> => counters.read(nameOf(lane, second, name));

    if (pace) {
      const [sent, own, favoured] = await Promise.all([read("sent"), read(`by:${caller}`), read("favoured")]);
      const dueByNow = elapsed * pace.perSecond;
      const isFavoured = own < dueByNow / pace.callers + SLACK && favoured < HEADROOM * dueByNow + 2 * SLACK;
      const room = Math.ceil(dueByNow + SLACK - sent);
      // Many read the same count at once, and only as many of them may go as there is room for.
      if (!isFavoured && (room <= 0 || (await add(`after:${sent}`)) > room)) return undefined;
      const [turns] = await Promise.all([add(`by:${caller}`), add("sent"), isFavoured && add("favoured")]);
      if (turns === 1) await add("callers");
    } else {
      void add("sent"); // Not awaited, so that it costs the call no time.
    }

    return {
      wasThrottled: async () =>
        ((await add("throttled")) >= THROTTLES_TO_PACE || pace) &&
        counters.restart(`pace:${lane}`, PACED_SECONDS, second),
    };
  }

  return { takeTurn, isPaced: async (lane) => Boolean(await paceOf(lane)) };
}
