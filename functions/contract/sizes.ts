// What follows from the most payments a second that a deployment expects. docs/performance.md has the costs behind each.
import type { FunctionName, QueueName } from "./topology.ts";

export const USUAL_PEAK = 200;
export const HIGHEST_PEAK = 5_000;

export interface Sizes {
  /** The most instances of each queue's consumer. */
  consumers: Record<QueueName, number>;
  /** Of the functions that one instance must carry alone. Lambda gives a whole core at 1,769 MB. */
  memoryMb: Partial<Record<FunctionName, number>>;
  messagesInRelayPass: number;
  deliveriesInFlight: number;
  chargesRecoveredAtOnce: number;
  /** In ACU. A cluster that is too small scales up too slowly for a sale. */
  capacity: { min: number; max: number };
}

function within(least: number, most: number, wanted: number): number {
  return Math.min(most, Math.max(least, Math.ceil(wanted)));
}

export function sizesFor(peak: number): Sizes {
  const memory = within(256, 1_769, peak);
  return {
    consumers: {
      refunds: within(10, 1_000, peak),
      "settlement-files": 2,
      deliveries: within(100, 1_000, peak / 10),
      "delivery-results": within(10, 100, peak / 100),
    },
    memoryMb: { relay: memory, dispatcher: memory, recovery: Math.max(512, memory) },
    messagesInRelayPass: within(400, 2_000, peak / 4),
    deliveriesInFlight: within(200, 5_000, peak),
    chargesRecoveredAtOnce: within(50, 500, peak / 4),
    capacity: { min: within(1, 256, peak / 200) / 2, max: within(64, 256, peak / 40) },
  };
}
