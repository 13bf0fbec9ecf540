import { setTimeout as sleep } from "node:timers/promises";
import { sizesFor } from "../../functions/contract/sizes.ts";
import { type QueueName, queues, type Schedule, schedules } from "../../functions/contract/topology.ts";
import { describe } from "../../functions/platform/log.ts";
import type { Queues } from "./aws/queues.ts";
import type { Cleanup } from "./cleanup.ts";
import type { Lambdas } from "./lambdas.ts";
import type { System } from "./system.ts";

const LOCAL_MINUTE_MS = 500;
const MOST_POLLERS = 25;
const DAY_MS = 86_400_000;

/** Hands one message to the queue's consumer, as Lambda's poller does. False if none came. */
export function deliverNext(lambdas: Lambdas, sqs: Queues, name: QueueName, waitSeconds = 0): Promise<boolean> {
  return sqs.consume(name, waitSeconds, (event) => lambdas.invoke(queues[name].consumer, event));
}

/** Starts what acts by itself: the schedules, the queues' pollers, and the PSP's webhooks. */
export function startTriggers(cleanup: Cleanup, { lambdas, aws, psp, settings }: System): void {
  const stopped = new AbortController();
  cleanup.add(() => stopped.abort());
  psp.startActing(`${settings.apiUrl}/v1/webhooks`);

  async function repeat(name: string, work: () => Promise<unknown>, schedule?: Schedule): Promise<void> {
    while (!stopped.signal.aborted) {
      await sleep(schedule ? msUntilNext(schedule) : 0, undefined, { ref: false });
      if (stopped.signal.aborted) return;
      await work().catch(async (error) => {
        if (!stopped.signal.aborted) lambdas.runtime.log.error(`${name} failed`, describe(error));
        await sleep(LOCAL_MINUTE_MS);
      });
    }
  }

  for (const [name, schedule] of Object.entries(schedules)) {
    void repeat(name, () => lambdas.invoke(schedule.target, schedule.input ?? {}), schedule);
  }
  const { consumers } = sizesFor(lambdas.runtime.config.PEAK_PER_SECOND);
  for (const name of Object.keys(queues) as QueueName[]) {
    for (let poller = 0; poller < Math.min(consumers[name], MOST_POLLERS); poller++) {
      void repeat(name, () => deliverNext(lambdas, aws.queues, name, 1));
    }
  }
}

function msUntilNext({ dailyAtUtcHour }: Schedule): number {
  if (dailyAtUtcHour === undefined) return LOCAL_MINUTE_MS;
  return DAY_MS - ((Date.now() - dailyAtUtcHour * 3_600_000) % DAY_MS);
}
