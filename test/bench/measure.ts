export function percentile(values, share) {
  return values.toSorted((left, right) => left - right)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => percentile(values, 0.5);

export async function secondsFor(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Each side's results. The sides take turns, in an order that flips, so that noise and drift fall on all alike. */
export async function interleave(rounds, sides) {
  const results = Object.fromEntries(Object.keys(sides).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const turns = Object.entries(sides);
    for (const [name, measure] of round % 2 ? turns.reverse() : turns) results[name].push(await measure());
  }
  return results;
}

/** Each side's median, after a round that only warms up. */
export async function medians(rounds, sides) {
  const results = await interleave(rounds + 1, sides);
  return Object.fromEntries(Object.entries(results).map(([name, values]) => [name, median(values.slice(1))]));
}

/** How many times a second `work` completes, with this many callers that each wait for their last call. */
export async function rateOf(work, { callers = 16, seconds = 1 } = {}) {
  const endsAt = performance.now() + seconds * 1000;
  let done = 0;
  async function call() {
    for (; performance.now() < endsAt; done++) await work();
  }
  const elapsed = await secondsFor(() => Promise.all(Array.from({ length: callers }, call)));
  return done / elapsed;
}
