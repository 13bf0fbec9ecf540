import { call } from "../platform/calls.ts";
import { maybeScalar } from "../platform/database.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp, type PspServices } from "../psp/calls.ts";
import { FOLLOW_UPS } from "../psp/permits.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";
import type { PspWork } from "./psp-work.ts";

/**
 * Makes the capture or the cancel that the rules or a reviewer have decided on, rather than leave it to recovery.
 * If recovery makes it too, both use one key.
 */
export async function carryOutOperation(services: PspServices, id: string, budget: Budget): Promise<void> {
  const { db, psps, permits } = services;
  const sql = "SELECT release.psp_work(p) FROM payments p WHERE id = $1 AND is_screened AND operation IS NOT NULL";
  const work = await maybeScalar<PspWork>(db, sql, [id]);
  if (!work) return;

  const psp = await psps(work.pspAccount);
  const permit = await permits.now(work.pspAccount, FOLLOW_UPS);
  if (!permit) return;

  const name = work.operation === "CAPTURE" ? "capture" : "cancel";
  const outcome = await callPsp(services, permit, budget, {
    call: name,
    isRetry: false,
    make: (deadline) => psp[name](work, deadline),
  });
  await call(persistently(db, outcome, budget), "record_charge_outcome", { id, outcome: outcomeJson(outcome) });
}
