import type { PspCall } from "../contract/console.ts";
import { NoCredentials } from "../contract/errors.ts";
import type { Database } from "../platform/database.ts";
import type { Log } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import type { Permit, Permits } from "./permits.ts";
import type { Explained, Psp, PspAccounts } from "./port.ts";

/** What the capabilities that talk to a PSP need. */
export interface PspServices {
  db: Database;
  log: Log;
  psps: PspAccounts;
  permits: Permits;
  pspTimeoutMs: number;
}

export const TIME_TO_RECORD_MS = 2_000;

/** One call, by its deadline. */
export interface Call<Outcome> {
  call: PspCall;
  isRetry: boolean;
  make(deadline: number): Promise<Outcome>;
}

/** Ends in time for its outcome to be recorded. Any clear answer, a decline too, shows the breaker a healthy PSP. */
export async function callPsp<Outcome extends Explained & { kind: string; isHealthy?: boolean }>(
  { log, pspTimeoutMs }: PspServices,
  permit: Permit,
  budget: Budget,
  { make, call, isRetry }: Call<Outcome>,
): Promise<Outcome> {
  const startedAt = Date.now();
  const outcome = await make(startedAt + Math.min(pspTimeoutMs, budget.getRemainingTimeInMillis() - TIME_TO_RECORD_MS));
  const isAnswered = outcome.kind !== "unknown" && outcome.kind !== "not_received";
  const isHealthy = outcome.isHealthy || isAnswered;
  log.measure({ PspLatency: Date.now() - startedAt, PspFailures: isHealthy ? 0 : 1 });
  await permit.report(isHealthy ? "healthy" : isThrottling(outcome) ? "throttling" : "failing");

  const isOrdinary = isAnswered && !isRetry && !outcome.error;
  return isOrdinary ? outcome : { ...outcome, calls: [{ ...outcome.error, call, isRetry, result: outcome.kind }] };
}

function isThrottling({ error }: Explained): boolean {
  return error?.httpStatus === 429 || error?.code === "rate_limit";
}

/** Undefined for an account with no credentials, which takes only the files that people bring. */
export function connectedPsp(psps: PspAccounts, account: string): Promise<Psp | undefined> {
  return psps(account).catch((error) => (error instanceof NoCredentials ? undefined : Promise.reject(error)));
}
