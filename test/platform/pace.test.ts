import { expect, onTestFinished, test, vi } from "vitest";
import { openCounters } from "../../functions/platform/throttling/counters.ts";
import { pacer } from "../../functions/platform/throttling/pace.ts";

/** For each second's [calls offered, the PSP's limit]: how many were sent, and how many of those were accepted. */
async function play(seconds, callerOf = () => "seller") {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const [{ takeTurn }, results] = [pacer(openCounters()), []];
  for (const [second, [offered, limit]] of seconds.entries()) {
    let sent = 0;
    for (let call = 0; call < offered; call++) {
      vi.setSystemTime(Date.UTC(2027, 0) + 1000 * (second + call / offered));
      const turn = await takeTurn("lane", callerOf(call));
      if (turn && ++sent > limit) await turn.wasThrottled();
    }
    results.push({ sent, accepted: Math.min(sent, limit) });
  }
  return results;
}

const meanOf = (results, name) => results.reduce((sum, result) => sum + result[name], 0) / results.length;

test.for([1, 40])("with %i merchants, the PSP gets about what it allows", async (merchants) => {
  const results = (await play(Array(25).fill([600, 25]), (call) => `shop-${call % merchants}`)).slice(1);
  expect(meanOf(results, "accepted")).toBeGreaterThan(0.8 * 25);
  expect(meanOf(results, "sent")).toBeLessThan(1.4 * 25);
});

test("a quiet second costs no pace, and one in which all is throttled costs about half", async () => {
  const quiet = await play([
    [200, 100],
    [200, 100],
    [0, 100],
    [200, 100],
  ]);
  const blip = await play([[200, 200], [200, 0], ...Array(7).fill([200, 200])]);
  expect(quiet.at(-1).accepted).toBeGreaterThan(80);
  expect([blip[2].accepted > 80, blip.at(-1).accepted]).toEqual([true, 200]);
});
