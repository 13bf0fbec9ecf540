import { describe } from "../../platform/log.ts";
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
    return callPsp(services, pass, budget, (deadline) => call(psp, deadline));
  };

  if (doubt.pspReference) return attempt(find);
  if (doubt.isFirstAttempt) return attempt(send);

  const found = await attempt(find);
  // To a PSP that has forgotten the key, the same request is a new one.
  const isKeyRemembered = doubt.msSinceFirstAttempt < psp.keyLifetimeMs - KEY_LIFETIME_MARGIN_MS;
  return isKeyRemembered && (found.kind === "not_found" || found.kind === "unknown") ? attempt(send) : found;
}
