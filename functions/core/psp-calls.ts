import type { Database } from "../platform/database.ts";
import type { Log } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import type { Psp, PspAccounts } from "../psp/port.ts";

/** What the capabilities that talk to a PSP need. */
export interface PspServices {
  db: Database;
  log: Log;
  psps: PspAccounts;
  pspTimeoutMs: number;
}

export const TIME_TO_RECORD_MS = 2_000;
const KEY_LIFETIME_MARGIN_MS = 3_600_000;

/** When a PSP call must end, for its outcome to be recorded within the invocation. */
export function pspDeadline({ pspTimeoutMs }: PspServices, budget: Budget): number {
  return Date.now() + Math.min(pspTimeoutMs, budget.getRemainingTimeInMillis() - TIME_TO_RECORD_MS);
}

/** To a PSP that has forgotten the key, the same request is a new one. */
export function maySendAgain(psp: Psp, msSinceFirstAttempt: number): boolean {
  return msSinceFirstAttempt < psp.keyLifetimeMs - KEY_LIFETIME_MARGIN_MS;
}
