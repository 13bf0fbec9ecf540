import { storableJson } from "../../platform/database.ts";
import type { Budget } from "../../platform/time.ts";
import type { ChargeOrder, ChargeOutcome } from "../../psp/port.ts";
import { flagOutcomeIfUndecided } from "../breaks/breaks.ts";
import { maySendAgain, type PspServices, pspDeadline } from "../psp-calls.ts";

export interface OverdueCharge extends ChargeOrder {
  pspAccount: string;
  pspReference: string | null;
  ageMs: number;
}

export async function recoverCharge(services: PspServices, charge: OverdueCharge, budget: Budget): Promise<void> {
  const outcome = await settle(services, charge, budget);
  await services.db.query("SELECT record_charge_outcome($1, $2)", [charge.paymentId, storableJson(outcome)]);
}

/** Asks first. "Not found" proves nothing, so then the same request goes out again under the same key. */
async function settle(services: PspServices, charge: OverdueCharge, budget: Budget): Promise<ChargeOutcome> {
  const psp = await services.psps(charge.pspAccount);
  const found = await psp.findCharge(charge.paymentId, charge.pspReference, pspDeadline(services, budget));
  if (found.kind !== "unknown") return found;

  if (!maySendAgain(psp, charge.ageMs)) {
    await flagOutcomeIfUndecided(services.db, charge.paymentId);
    return found;
  }
  return charge.pspReference ? found : psp.charge(charge, pspDeadline(services, budget));
}
