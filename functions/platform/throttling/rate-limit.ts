import type { Counters } from "./counters.ts";

export async function isWithinRate(
  counters: Counters,
  merchantId: string,
  requestsPerSecond: number,
): Promise<boolean> {
  return (await counters.add(`requests:${merchantId}`, 1)) <= requestsPerSecond;
}
