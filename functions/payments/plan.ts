import { chooseAccount } from "../access/checkout.ts";
import { isMethodId, type PaymentRequest } from "../contract/merchant-api/payments.ts";
import type { Merchant } from "../contract/resources.ts";
import { pspCustomerOf } from "../payment-methods/customers.ts";
import { findMethod } from "../payment-methods/queries.ts";
import type { Budget } from "../platform/time.ts";
import type { PspServices } from "../psp/calls.ts";
import type { Objection, Psp, PspRequest } from "../psp/port.ts";

/** Where a payment goes, and what the PSP is told. */
interface Route {
  pspAccount: string;
  request: PspRequest;
  methodId?: string;
}

/** It cannot be sent: for the objection, or else for now. */
interface Obstacle {
  pspAccount?: string;
  objection?: Objection;
}

export type Plan = (Route & { psp: Psp }) | Obstacle;

const NO_SUCH_METHOD: Objection = { field: "source", reason: "is not an active payment method of this customer" };

/** An ordinary payment is planned with no round trip. */
export async function planCharge(
  services: PspServices,
  merchant: Merchant,
  asked: PaymentRequest,
  budget: Budget,
): Promise<Plan> {
  const { orderId, part, amount, currency, metadata, deviceId, customerId = "", pspAccount: _, ...request } = asked;
  const route = await (isMethodId(request.source) ? toSavedMethod : toChosenAccount)(
    services,
    merchant,
    asked,
    request,
  );
  if (!("request" in route)) return route;

  const { pspAccount } = route;
  const psp = await services.psps(pspAccount);
  const objection = psp.objectionTo({ ...route.request, amount, currency });
  if (objection) return { pspAccount, objection };
  if (!request.save) return { ...route, psp };

  const customer = await pspCustomerOf(services, { merchantId: merchant.id, customerId, pspAccount }, budget);
  return customer ? { pspAccount, psp, request: { ...request, customer } } : { pspAccount };
}

async function toChosenAccount(
  { db }: PspServices,
  merchant: Merchant,
  asked: PaymentRequest,
  request: PspRequest,
): Promise<Route | Obstacle> {
  const chosen = await chooseAccount(db, merchant, asked);
  return typeof chosen === "string" ? { pspAccount: chosen, request } : { objection: chosen };
}

/** It is charged on the account that holds it, whichever accounts the merchant uses now. */
async function toSavedMethod(
  { db }: PspServices,
  merchant: Merchant,
  asked: PaymentRequest,
  request: PspRequest,
): Promise<Route | Obstacle> {
  const method = await findMethod(db, merchant.id, String(asked.source));
  if (method?.shown.status !== "ACTIVE" || method.shown.customerId !== asked.customerId)
    return { objection: NO_SUCH_METHOD };

  const { methodId, pspAccount, customer, token } = method.work;
  if (asked.pspAccount && asked.pspAccount !== pspAccount) {
    return {
      pspAccount,
      objection: { field: "pspAccount", reason: `must be left out, or be ${pspAccount}, which holds this method` },
    };
  }
  return {
    pspAccount,
    methodId,
    request: { ...request, source: token ?? "", customer, savedType: method.type ?? undefined },
  };
}
