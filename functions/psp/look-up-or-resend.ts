import { describe } from "../platform/log.ts";
import type { Budget } from "../platform/time.ts";
import { type Call, callPsp, type PspServices } from "./calls.ts";
import type { Permit } from "./permits.ts";
import type { Explained, NoResult, Psp } from "./port.ts";

/** A call whose outcome we do not know. */
export interface UnknownOutcome {
  pspAccount: string;
  msSinceFirstAttempt: number;
}

/** Without `find` there is nothing to ask, or no way to. Without `send` the PSP is known to have the request. */
export interface Calls<Outcome> {
  find?: Call<Outcome>["make"];
  send?: Call<Outcome>;
  /** Sending it twice can do no harm, even to a PSP that has forgotten the key. */
  isHarmless?: boolean;
}

const KEY_LIFETIME_MARGIN_MS = 3_600_000;
// From then on a person may declare that nothing moved: see unknown_outcome_limit() in SQL.
const RESEND_LIMIT_MS = 23 * 3_600_000;

/** Asks the PSP first. Finding nothing proves nothing, so then the same request goes out under the same key. */
export async function lookUpOrResend<Outcome extends Explained & { kind: string }>(
  services: PspServices,
  unknown: UnknownOutcome,
  budget: Budget,
  callsTo: (psp: Psp) => Calls<Outcome>,
): Promise<Outcome | (NoResult & Explained)> {
  const psp = await services.psps(unknown.pspAccount).catch((error) => services.log.error("No PSP", describe(error)));
  if (!psp) return { kind: "not_received", cause: "its credentials could not be read" };
  const { find, send, isHarmless } = callsTo(psp);

  async function attempt(wanted: Call<Outcome>): Promise<Outcome | (NoResult & Explained)> {
    const { call, isRetry } = wanted;
    const permit = await services.permits.soon(unknown.pspAccount, call);
    return permit
      ? callPsp(services, call === "lookup" ? lenient(permit) : permit, budget, wanted)
      : {
          kind: "not_received",
          cause: "the PSP is failing or throttling",
          calls: [{ call, isRetry, result: "paused" }],
        };
  }

  const nothing: NoResult & Explained = { kind: "not_found" };
  const found = find ? await attempt({ call: "lookup", isRetry: true, make: find }) : nothing;
  // To a PSP that has forgotten the key, the same request is a new one.
  const maySendAgain =
    isHarmless || unknown.msSinceFirstAttempt < Math.min(psp.keyLifetimeMs - KEY_LIFETIME_MARGIN_MS, RESEND_LIMIT_MS);
  if (!maySendAgain || !send || (found.kind !== "not_found" && found.kind !== "unknown")) return found;
  const sent = await attempt(send);
  return found.calls ? { ...sent, calls: [...found.calls, ...(sent.calls ?? [])] } : sent;
}

/** Lookups are rationed apart from charges, so a failed one is no reason to stop taking payments. */
function lenient(permit: Permit): Permit {
  return { ...permit, report: (health) => (health === "failing" ? permit.release() : permit.report(health)) };
}
