import { describe } from "../../platform/log.ts";
import type { Pass } from "../../platform/throttling/circuit-breaker.ts";
import type { Budget } from "../../platform/time.ts";
import type { NoNews, Psp } from "../../psp/port.ts";
import { callPsp, type PspServices } from "../psp-calls.ts";

/** A charge or refund whose outcome we do not know. */
export interface Doubt {
  pspAccount: string;
  pspReference: string | null;
  isFirstAttempt?: boolean;
  msSinceFirstAttempt: number;
}

type Call<Outcome> = (psp: Psp, deadline: number) => Promise<Outcome>;

const KEY_LIFETIME_MARGIN_MS = 3_600_000;
// From then on a person may declare that nothing moved: see doubt_limit() in SQL.
const DOUBT_LIMIT_MS = 23 * 3_600_000;

/** Asks the PSP first. Finding nothing proves nothing, so then the same request goes out under the same key. */
export async function pursue<Outcome extends { kind: string }>(
  services: PspServices,
  doubt: Doubt,
  budget: Budget,
  { find, send }: { find: Call<Outcome>; send: Call<Outcome> },
): Promise<Outcome | NoNews> {
  const psp = await services.psps(doubt.pspAccount).catch((error) => services.log.error("No PSP", describe(error)));
  if (!psp) return { kind: "not_received", cause: "its credentials could not be read" };

  const attempt = async (call: Call<Outcome>): Promise<Outcome | NoNews> => {
    const pass = await services.breaker(doubt.pspAccount);
    if (!pass) return { kind: "not_received", cause: "the circuit breaker is open" };
    // Lookups are rationed apart from charges, so a failed one is no reason to stop taking payments.
    const lenient: Pass = { ...pass, report: (isHealthy) => (isHealthy ? pass.report(true) : pass.release()) };
    return callPsp(services, call === find ? lenient : pass, budget, (deadline) => call(psp, deadline));
  };

  if (doubt.pspReference) return attempt(find);
  if (doubt.isFirstAttempt) return attempt(send);

  const found = await attempt(find);
  // To a PSP that has forgotten the key, the same request is a new one.
  const maySendAgain = doubt.msSinceFirstAttempt < Math.min(psp.keyLifetimeMs - KEY_LIFETIME_MARGIN_MS, DOUBT_LIMIT_MS);
  return maySendAgain && (found.kind === "not_found" || found.kind === "unknown") ? attempt(send) : found;
}
