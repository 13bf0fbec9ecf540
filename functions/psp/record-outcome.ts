import { setTimeout as sleep } from "node:timers/promises";
import { limits } from "../contract/limits.ts";
import { isUnavailable, type Queryable, storableJson } from "../platform/database.ts";
import type { Budget } from "../platform/time.ts";
import type { ChargeOutcome, MethodOutcome } from "./port.ts";

// Short, so that a connection gone silent leaves time for another.
const TRY_MS = 2_000;
const PAUSE_MS = 200;

/**
 * The database, for recording what a PSP has answered: a failover is waited out for as long as the invocation lasts.
 * A try whose answer was lost may have committed. That is harmless, except for `not_received`, which frees the record
 * for another call, and must not be recorded again once that call has begun.
 */
export function persistently(db: Queryable, outcome: { kind: string }, budget: Budget): Queryable {
  async function query<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    try {
      return await db.query(text, values, TRY_MS);
    } catch (error) {
      if (!isUnavailable(error) || budget.getRemainingTimeInMillis() < 2 * PAUSE_MS) throw error;
      await sleep(PAUSE_MS);
      return query(text, values);
    }
  }
  return outcome.kind === "not_received" ? db : { query };
}

export function outcomeJson(outcome: ChargeOutcome | MethodOutcome): string {
  if (outcome.kind !== "action_required") return storableJson(outcome);
  return storableJson(
    { ...outcome, pspReference: outcome.pspReference?.slice(0, limits.textLength) },
    limits.actionLength,
  );
}
