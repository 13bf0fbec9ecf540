import { v7 as uuid } from "uuid";
import { chooseAccount } from "../access/checkout.ts";
import { crowded, invalidField, keyProblem, Problem } from "../contract/errors.ts";
import type { Idempotency } from "../contract/fields.ts";
import type { MethodRequest } from "../contract/merchant-api/payment-methods.ts";
import type { Merchant, PaymentMethod } from "../contract/resources.ts";
import { call } from "../platform/calls.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp } from "../psp/calls.ts";
import { type CheckoutServices, identify, inTurn } from "../risk/visitors.ts";
import { pspCustomerOf } from "./customers.ts";
import { recordOutcome } from "./settle.ts";

interface Saved {
  method: PaymentMethod;
  isReplay: boolean;
}

/** As for a payment: claim, call the PSP, record. A repeat gets the method as it is by then. */
export async function saveMethod(
  services: CheckoutServices,
  merchant: Merchant,
  asked: MethodRequest,
  idempotency: Idempotency | undefined,
  budget: Budget,
): Promise<Saved> {
  const { db, psps, permits } = services;
  const { customerId, deviceId, pspAccount: wished, ...request } = asked;
  const [methodId, merchantId] = [uuid(), merchant.id];
  const identity = await identify(services.riskKey, merchantId, asked);

  /** Yields the answer, if the PSP is not to be called. */
  async function claim(target?: { pspAccount: string; pspCustomer: string }): Promise<Saved | undefined> {
    const claimed = {
      id: methodId,
      merchantId,
      customerId,
      pspRequest: JSON.stringify(request),
      ...identity,
      ...target,
      ...idempotency,
    };
    const { outcome, method } = await inTurn(() =>
      call(db, "claim_method", { ...claimed, leaseMs: budget.getRemainingTimeInMillis() }),
    );
    if (outcome === "key_reused") throw keyProblem(outcome);
    if (outcome === "crowded") throw crowded();
    return method ? { method: method as PaymentMethod, isReplay: outcome === "replayed" } : undefined;
  }
  const refuseUnlessRepeat = async (problem: Problem): Promise<Saved> => (await claim()) ?? Promise.reject(problem);

  const pspAccount = await chooseAccount(db, merchant, { pspAccount: wished, currency: request.currency });
  if (typeof pspAccount !== "string") return refuseUnlessRepeat(invalidField(pspAccount.field, pspAccount.reason));
  const psp = await psps(pspAccount);
  const objection = psp.objectionTo({ amount: 0, currency: "EUR", ...request });
  if (objection) return refuseUnlessRepeat(invalidField(objection.field, objection.reason));

  const customer = await pspCustomerOf(services, { merchantId, customerId, pspAccount }, budget);
  const permit = customer && (await permits.now(pspAccount, merchantId));
  if (!customer || !permit)
    return refuseUnlessRepeat(new Problem("psp_unavailable", "Nothing was saved. Repeat the same request."));

  const answer = await claim({ pspAccount, pspCustomer: customer });
  if (answer) return permit.release().then(() => answer);

  const make = (deadline: number) => psp.saveMethod({ ...request, methodId, customer }, deadline);
  const outcome = await callPsp(services, permit, budget, { call: "save", isRetry: false, make });
  return { method: await recordOutcome(db, methodId, outcome, budget, true), isReplay: false };
}
