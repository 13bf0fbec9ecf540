import type { PaymentEvent } from "../../functions/contract/events.ts";
import type { Cleanup } from "../../infra/local/cleanup.ts";
import { scratchDatabase, scratchDirectory, scratchServer } from "../../infra/local/scratch.ts";
import { startSystem } from "../../infra/local/system.ts";
import { startTriggers } from "../../infra/local/triggers.ts";
import { followToBank } from "./demo/bank.ts";
import { healOrder } from "./demo/lost-event.ts";
import { payAndRetry, raceRefunds, showEvents, surviveTimeout } from "./demo/payments.ts";
import { findDifference } from "./demo/settlement.ts";

export async function demo(cleanup: Cleanup): Promise<void> {
  const serverUrl = await scratchServer(cleanup);
  const databaseUrl = await scratchDatabase(cleanup, serverUrl);
  const environment = { PSP_TIMEOUT_MS: "1500", LOG_LEVEL: "ERROR" };
  const system = await startSystem(cleanup, {
    home: await scratchDirectory(cleanup),
    databaseUrl,
    port: 0,
    environment,
  });
  startTriggers(cleanup, system);
  const { settings, aws } = system;

  const events: PaymentEvent[] = [];
  aws.bus.subscribers.push(({ Detail = "" }) => events.push(JSON.parse(Detail)));

  const payment = await payAndRetry(settings);
  await surviveTimeout(settings);
  await raceRefunds(settings, payment);
  await showEvents(events);
  await findDifference(settings);
  await healOrder(cleanup, settings, await scratchDatabase(cleanup, serverUrl));
  await followToBank(settings);
}
