import { setTimeout as sleep } from "node:timers/promises";
import { callSet } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { describe, type Log } from "../platform/log.ts";
import type { SqlSetFunctions } from "../platform/signatures.generated.ts";
import type { Budget } from "../platform/time.ts";
import type { Parcel } from "./messages.ts";
import { signer } from "./signing.ts";

export interface DispatchServices {
  db: Queryable;
  log: Log;
  /** To one endpoint. */
  mostInFlight: number;
  readKey(): Promise<string>;
  enqueue(parcel: Parcel): Promise<void>;
}

type Due = SqlSetFunctions["lease_due_deliveries"]["gives"];

// Time to wait in the queue, for the longest attempt, and for its receipt to come back.
const LEASE_MS = 60_000;
const TIME_IN_QUEUE_MS = 30_000;
const MOST_WHILE_FAILING = 10;
const REQUESTS_PER_PARCEL = 50;
// Under a third of what SQS has always taken, as escapes can triple it.
const BYTES_PER_PARCEL = 75_000;
const POLL_MS = 150;
const TIME_FOR_A_PASS_MS = 10_000;

/** Signs and queues what is due, for as long as the invocation lasts. */
export async function dispatch(services: DispatchServices, budget: Budget): Promise<void> {
  const hasTime = (): boolean => budget.getRemainingTimeInMillis() > TIME_FOR_A_PASS_MS;
  const logFailure = (error: unknown): void => services.log.error("A pass failed", describe(error));
  do {
    const queued = await dispatchOnce(services).catch(logFailure);
    if (!queued && hasTime()) await sleep(POLL_MS);
  } while (hasTime());
}

async function dispatchOnce({ db, mostInFlight, readKey, enqueue }: DispatchServices): Promise<number> {
  const key = await readKey();
  const due = await callSet(db, "lease_due_deliveries", {
    leaseMs: LEASE_MS,
    mostInFlight,
    mostWhileFailing: MOST_WHILE_FAILING,
  });
  await Promise.all(inParcels(due).map((deliveries) => enqueue(parcelOf(deliveries, key))));
  return due.length;
}

/** They come by endpoint. */
function inParcels(due: Due[]): Due[][] {
  const parcels: Due[][] = [];
  let bytes = 0;
  for (const delivery of due) {
    const [last, size] = [parcels.at(-1), Buffer.byteLength(delivery.body)];
    const fits =
      last?.[0]?.endpointId === delivery.endpointId &&
      last.length < REQUESTS_PER_PARCEL &&
      bytes + size <= BYTES_PER_PARCEL;
    if (fits) last.push(delivery);
    else parcels.push([delivery]);
    bytes = size + (fits ? bytes : 0);
  }
  return parcels;
}

function parcelOf(deliveries: Due[], key: string): Parcel {
  const { endpointId, url, secretVersions } = deliveries[0] as Due;
  const sign = signer(key, endpointId, secretVersions);
  const requests = deliveries.map(({ outboxId, number, eventId, body }) => ({
    outboxId,
    number,
    headers: sign(eventId, body),
    body,
  }));
  return { endpointId, url, expiresAt: Date.now() + TIME_IN_QUEUE_MS, requests };
}
