import { chooseAccount } from "../access/checkout.ts";
import { isMethodId, type PaymentRequest } from "../contract/merchant-api/payments.ts";
import type { Merchant } from "../contract/resources.ts";
import { pspCustomerOf } from "../payment-methods/customers.ts";
import { findMethod } from "../payment-methods/queries.ts";
import type { Budget } from "../platform/time.ts";
import type { PspServices } from "../psp/calls.ts";
import type { Objection, PspRequest } from "../psp/port.ts";

/** Where a payment goes, and what the PSP is told. With no request it cannot be sent: for the objection, or else for now. */
export interface Plan {
  pspAccount: string;
  request?: PspRequest;
  objection?: Objection;
  methodId?: string;
}

const NO_SUCH_METHOD: Objection = { field: "source", reason: "is not an active payment method of this customer" };

/** An ordinary payment is planned with no round trip. */
export async function planCharge(
  services: PspServices,
  merchant: Merchant,
  asked: PaymentRequest,
  budget: Budget,
): Promise<Plan> {
  const { orderId, part, amount, currency, metadata, customerId = "", pspAccount: wished, ...request } = asked;
  const plan = isMethodId(request.source)
    ? await withSavedMethod(services, merchant, asked, request)
    : await chooseAccount(services.db, merchant, { pspAccount: wished, currency }).then(
        (chosen): Plan =>
          typeof chosen === "string" ? { pspAccount: chosen, request } : { pspAccount: "", objection: chosen },
      );
  if (!plan.request) return plan;

  const { pspAccount } = plan;
  const objection = (await services.psps(pspAccount)).objectionTo({ ...plan.request, amount, currency });
  if (objection) return { pspAccount, objection };
  if (!request.save) return plan;

  const customer = await pspCustomerOf(services, { merchantId: merchant.id, customerId, pspAccount }, budget);
  return { pspAccount, request: customer ? { ...request, customer } : undefined };
}

/** It is charged on the account that holds it, whichever accounts the merchant uses now. */
async function withSavedMethod(
  { db }: PspServices,
  merchant: Merchant,
  asked: PaymentRequest,
  request: PspRequest,
): Promise<Plan> {
  const method = await findMethod(db, merchant.id, String(asked.source));
  if (method?.shown.status !== "ACTIVE" || method.shown.customerId !== asked.customerId)
    return { pspAccount: "", objection: NO_SUCH_METHOD };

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
