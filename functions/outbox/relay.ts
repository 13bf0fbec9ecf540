import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { call, callSet } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import { describe, type Log } from "../platform/log.ts";
import type { Message, Publisher } from "../platform/publisher.ts";
import type { Channel } from "../platform/signatures.generated.ts";
import { type Budget, beforeDeadline } from "../platform/time.ts";

const DESTINATIONS: Channel[] = ["events", "refunds"];

export interface RelayServices {
  db: Queryable;
  log: Log;
  messagesInPass: number;
  publishers: Record<Channel, Publisher>;
}

/** One call to a destination. `accepted` is set once it has ended. */
interface Publication {
  ids: number[];
  accepted?: number[];
  ended: Promise<unknown>;
}

const MESSAGES_PER_CALL = 10;
const LEASE_MS = 10_000;
const POLL_MS = 150;
const PATIENCE_MS = 200;

/** Publishes for as long as the invocation lasts. While another relay holds the lease, this one stands by. */
export async function relay(services: RelayServices, budget: Budget): Promise<void> {
  const holder = randomUUID();
  const underWay = new Set<Publication>();
  const hasTime = (): boolean => budget.getRemainingTimeInMillis() > LEASE_MS;

  async function pass(): Promise<number> {
    const started = await startPublications(services, holder, underWay);
    // A slow call is left to a later pass, unless this is the last, or as many are slow as a pass can start.
    const slow = underWay.size - started.length;
    if (hasTime() && slow * MESSAGES_PER_CALL < services.messagesInPass)
      await beforeDeadline(Date.now() + PATIENCE_MS, allEnded(started)).catch(() => {});
    else await allEnded([...underWay]);
    return markEnded(services, holder, underWay);
  }

  do {
    // A failover must not end the relay: the next one may be a minute away.
    const sent = await pass().catch((error) => services.log.error("A pass failed", describe(error)));
    if (!sent && hasTime()) await sleep(POLL_MS);
  } while (hasTime());

  await allEnded([...underWay]);
  await markEnded(services, holder, underWay);
  await services.db.query("UPDATE relay_lease SET holder = NULL, expires_at = '-infinity' WHERE holder = $1", [holder]);
}

function allEnded(publications: Publication[]): Promise<unknown> {
  return Promise.all(publications.map(({ ended }) => ended));
}

/** Only the oldest unsent message of a stream is ever taken, so all can be in flight at once. */
async function startPublications(
  services: RelayServices,
  holder: string,
  underWay: Set<Publication>,
): Promise<Publication[]> {
  const { db, messagesInPass: limit } = services;
  const taken = await callSet(db, "take_unsent_if_leased", { holder, leaseMs: LEASE_MS, limit });
  const busy = new Set([...underWay].flatMap(({ ids }) => ids));

  return DESTINATIONS.flatMap((destination) =>
    inCalls(taken.filter((message) => message.destination === destination && !busy.has(message.id))).map((batch) => {
      const ended = acceptedIds(services, destination, batch).then((accepted) =>
        Object.assign(publication, { accepted }),
      );
      const publication: Publication = { ids: batch.map(({ id }) => id), ended };
      underWay.add(publication);
      return publication;
    }),
  );
}

/** Returns how many messages were sent. */
async function markEnded({ db }: RelayServices, holder: string, underWay: Set<Publication>): Promise<number> {
  const ended = [...underWay].filter(({ accepted }) => accepted);
  if (ended.length === 0) return 0;
  for (const publication of ended) underWay.delete(publication);

  const sent = ended.flatMap(({ accepted = [] }) => accepted);
  const refused = ended.flatMap(({ ids, accepted = [] }) => ids.filter((id) => !accepted.includes(id)));
  return (await call(db, "mark_sent_if_leased", { holder, sent, refused })) ? sent.length : 0;
}

function inCalls(messages: Message[]): Message[][] {
  return Array.from({ length: Math.ceil(messages.length / MESSAGES_PER_CALL) }, (_, batch) =>
    messages.slice(batch * MESSAGES_PER_CALL, (batch + 1) * MESSAGES_PER_CALL),
  );
}

async function acceptedIds(
  { log, publishers }: RelayServices,
  destination: Channel,
  batch: Message[],
): Promise<number[]> {
  try {
    const refusals = await publishers[destination](batch);
    if (refusals.some(Boolean))
      log.warn("Some messages were refused, and will be sent again", { destination, refusals });
    return batch.filter((_, index) => refusals[index] === null).map(({ id }) => id);
  } catch (error) {
    log.error("Publishing failed, and will be tried again", { destination, ...describe(error) });
    return [];
  }
}
