import { hash } from "node:crypto";
import type { DetailsRequest } from "../contract/merchant-api/payments.ts";
import type { PaymentMethod } from "../contract/resources.ts";
import { call, callSet } from "../platform/calls.ts";
import type { Queryable } from "../platform/database.ts";
import type { Budget } from "../platform/time.ts";
import type { PspServices } from "../psp/calls.ts";
import { type Calls, lookUpOrResend, type UnknownOutcome } from "../psp/look-up-or-resend.ts";
import type { MethodOutcome, Psp, SaveOrder } from "../psp/port.ts";
import { outcomeJson, persistently } from "../psp/record-outcome.ts";

/** A method, with all that a call to its PSP needs. */
export interface MethodWork extends UnknownOutcome, Pick<PaymentMethod, "status"> {
  methodId: string;
  customer: string;
  token: string | null;
  mayBeForgotten: boolean;
  pspReference: string | null;
  /** Null once the PSP is known to have it. */
  request: Omit<SaveOrder, "methodId" | "customer"> | null;
}

const METHODS_AT_ONCE = 10;

export function recordOutcome(
  db: Queryable,
  id: string,
  outcome: MethodOutcome,
  budget: Budget,
  isOnlyCall = false,
): Promise<PaymentMethod> {
  const recording = { id, outcome: outcomeJson(outcome), isOnlyCall };
  return call(persistently(db, outcome, budget), "record_method_outcome", recording) as Promise<PaymentMethod>;
}

/** Takes the next step with the PSP: passing on the details, asking, sending it again, or having its token forgotten. */
export async function settleMethod(
  services: PspServices,
  work: MethodWork,
  budget: Budget,
  details: DetailsRequest | null = null,
): Promise<PaymentMethod> {
  const outcome = await lookUpOrResend(services, work, budget, (psp) => callsToSettle(psp, work, details));
  return recordOutcome(services.db, work.methodId, outcome, budget);
}

/** Returns how many were due. */
export async function recoverMethods(services: PspServices, leaseMs: number, budget: Budget): Promise<number> {
  const due = (await callSet(services.db, "lease_overdue_methods", {
    limit: METHODS_AT_ONCE,
    leaseMs,
  })) as MethodWork[];
  await Promise.all(due.map((work) => settleMethod(services, work, budget)));
  return due.length;
}

function callsToSettle(psp: Psp, work: MethodWork, details: DetailsRequest | null): Calls<MethodOutcome> {
  const { methodId, customer, token, pspReference, request, status } = work;
  const sending = (make: (deadline: number) => Promise<MethodOutcome>) =>
    ({ send: { call: "save", isRetry: true, make } }) as const;

  if (status === "REMOVED" || status === "FAILED") {
    return token && work.mayBeForgotten
      ? { ...sending((deadline) => psp.forgetMethod({ token, customer }, deadline)), isHarmless: true }
      : {};
  }
  if (request) return sending((deadline) => psp.saveMethod({ ...request, methodId, customer }, deadline));

  const operation = {
    paymentId: methodId,
    pspReference,
    operationId: hash("sha256", JSON.stringify([methodId, details])),
  };
  // A PSP with no lookup can only be sent details.
  return details || psp.findCharge ? { find: (deadline) => psp.finishSaving(operation, details, deadline) } : {};
}
