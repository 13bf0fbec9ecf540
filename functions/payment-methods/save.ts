import { v7 as uuid } from "uuid";
import { chooseAccount } from "../access/checkout.ts";
import { invalidField, keyProblem, Problem } from "../contract/errors.ts";
import type { Idempotency } from "../contract/fields.ts";
import type { MethodRequest } from "../contract/merchant-api/payment-methods.ts";
import type { Merchant, PaymentMethod } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp, type PspServices } from "../psp/calls.ts";
import { pspCustomerOf } from "./customers.ts";
import { recordOutcome } from "./settle.ts";

/** As for a payment: claim, call the PSP, record. A repeat gets the method as it is by then. */
export async function saveMethod(
  services: PspServices,
  merchant: Merchant,
  { customerId, pspAccount: wished, ...request }: MethodRequest,
  idempotency: Idempotency | undefined,
  budget: Budget,
): Promise<{ method: PaymentMethod; isReplay: boolean }> {
  const { db, psps, breaker } = services;
  const [methodId, merchantId] = [uuid(), merchant.id];

  async function claim(target?: { pspAccount: string; pspCustomer: string }): Promise<PaymentMethod | undefined> {
    const asked = {
      id: methodId,
      merchantId,
      customerId,
      pspRequest: JSON.stringify(request),
      ...target,
      ...idempotency,
    };
    const { outcome, method } = await call(db, "claim_method", {
      ...asked,
      leaseMs: budget.getRemainingTimeInMillis(),
    });
    if (outcome === "key_reused") throw keyProblem(outcome);
    return (method as PaymentMethod | null) ?? undefined;
  }
  async function refuseUnlessRepeat(problem: Problem): Promise<{ method: PaymentMethod; isReplay: boolean }> {
    const method = await claim();
    return method ? { method, isReplay: true } : Promise.reject(problem);
  }

  const pspAccount = await chooseAccount(db, merchant, { pspAccount: wished, currency: request.currency });
  if (typeof pspAccount !== "string") return refuseUnlessRepeat(invalidField(pspAccount.field, pspAccount.reason));
  const psp = await psps(pspAccount);
  const objection = psp.objectionTo({ amount: 0, currency: "EUR", ...request });
  if (objection) return refuseUnlessRepeat(invalidField(objection.field, objection.reason));

  const customer = await pspCustomerOf(services, { merchantId, customerId, pspAccount }, budget);
  const permit = customer && (await breaker(pspAccount));
  if (!customer || !permit)
    return refuseUnlessRepeat(new Problem("psp_unavailable", "Nothing was saved. Repeat the same request."));

  const earlier = await claim({ pspAccount, pspCustomer: customer });
  if (earlier) return permit.release().then(() => ({ method: earlier, isReplay: true }));

  const make = (deadline: number) => psp.saveMethod({ ...request, methodId, customer }, deadline);
  const outcome = await callPsp(services, permit, budget, { call: "save", isRetry: false, make });
  return { method: await recordOutcome(db, methodId, outcome, budget, true), isReplay: false };
}
