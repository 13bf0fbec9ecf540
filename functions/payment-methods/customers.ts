import { randomUUID } from "node:crypto";
import { maybeScalar } from "../platform/database.ts";
import type { Budget } from "../platform/time.ts";
import { callPsp, type PspServices } from "../psp/calls.ts";

export interface Customer {
  merchantId: string;
  customerId: string;
  pspAccount: string;
}

/** The PSP's reference for a merchant's customer, made on first use. Undefined if the PSP cannot make one now. */
export async function pspCustomerOf(
  services: PspServices,
  customer: Customer,
  budget: Budget,
): Promise<string | undefined> {
  const { db } = services;
  const key = [customer.merchantId, customer.customerId, customer.pspAccount];
  const known = (): Promise<string | undefined> =>
    maybeScalar(
      db,
      "SELECT reference FROM psp_customers WHERE (merchant_id, customer_id, psp_account) = ($1, $2, $3)",
      key,
    );

  const earlier = await known();
  const created = earlier ? undefined : await create(services, customer, budget);
  if (!created) return earlier;
  await db.query("INSERT INTO psp_customers VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", [...key, created]);
  return known();
}

async function create(
  services: PspServices,
  { merchantId, customerId, pspAccount }: Customer,
  budget: Budget,
): Promise<string | undefined> {
  const { createCustomer } = await services.psps(pspAccount);
  if (!createCustomer) return randomUUID();

  const permit = await services.permits.now(pspAccount, merchantId);
  const make = (deadline: number) => createCustomer(customerId, deadline);
  const outcome = permit && (await callPsp(services, permit, budget, { call: "save", isRetry: false, make }));
  return outcome?.kind === "created" ? outcome.reference : undefined;
}
