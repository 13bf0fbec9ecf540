import type { Counters } from "./counters.ts";

/** Leave to make one call. Tell it if that call was throttled. */
export interface Turn {
  wasThrottled(): Promise<unknown>;
}

const THROTTLES_TO_PACE = 5;
const PACED_SECONDS = 10;
const KEPT_SECONDS = 3;
// Calls beyond the pace, which also probe a limit that has risen from nothing.
const SLACK = 2;

/**
 * Keeps a lane of calls to a limit that nobody has told us. Once five are throttled in a second, each second gets a tenth less
 * than the last one had accepted, or a little more if none was throttled, spread evenly. Each caller is sure of an equal share.
 * Ten seconds after the last throttled call, the lane is free again.
 */
export async function takeTurn(counters: Counters, lane: string, caller: string): Promise<Turn | undefined> {
  const isSlowed = await isPaced(counters, lane);
  const [second, elapsed] = [Math.floor(Date.now() / 1000), (Date.now() % 1000) / 1000];
  const add = (name: string): Promise<number> => counters.add(`pace:${lane}:${second}:${name}`, KEPT_SECONDS);
  const read = (name: string, ago = 0): Promise<number> => counters.read(`pace:${lane}:${second - ago}:${name}`);

  if (isSlowed) {
    const [sent, own, sentBefore, throttledBefore, callers] = await Promise.all([
      read("sent"),
      read(`by:${caller}`),
      read("sent", 1),
      read("throttled", 1),
      read("callers", 1),
    ]);
    const accepted = sentBefore - throttledBefore;
    const dueByNow = elapsed * Math.max(0, throttledBefore ? 0.9 * accepted - SLACK : 1.05 * accepted);
    if (sent >= dueByNow + SLACK && own >= dueByNow / Math.max(1, callers) + SLACK) return undefined;
    if ((await add(`by:${caller}`)) === 1) await add("callers");
  }

  // Not awaited, so that it costs the call no time.
  void add("sent");
  return {
    wasThrottled: async () =>
      ((await add("throttled")) >= THROTTLES_TO_PACE || isSlowed) && counters.restart(`pace:${lane}`, PACED_SECONDS),
  };
}

export async function isPaced(counters: Counters, lane: string): Promise<boolean> {
  return (await counters.read(`pace:${lane}`)) > 0;
}
