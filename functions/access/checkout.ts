// Which PSP account a merchant's payment goes to. A token belongs to the PSP whose component made it, so an outage
// changes only what the merchant is advised to check out with, and never where a payment is sent.

import type { CheckoutAccount, Merchant } from "../contract/resources.ts";
import { nameOf } from "../contract/vocabulary.ts";
import type { Queryable } from "../platform/database.ts";
import { isBreakerOpen } from "../platform/throttling/circuit-breaker.ts";
import type { Counters } from "../platform/throttling/counters.ts";
import { connectedPsp, type PspServices } from "../psp/calls.ts";
import type { Objection } from "../psp/port.ts";
import { findMerchant, listPspAccounts } from "./accounts.ts";

type Wish = { pspAccount?: string; currency?: string };

function accountsFor({ pspAccounts }: Merchant, currency: string | undefined): string[] {
  return pspAccounts
    .filter((account) => typeof account === "string" || !currency || account.currencies.includes(currency))
    .map(nameOf);
}

export async function adviseAccounts(
  { db, psps }: PspServices,
  counters: Counters,
  merchant: Merchant,
  currency: string | undefined,
): Promise<CheckoutAccount[]> {
  const paused = (await listPspAccounts(db)).filter(({ isPaused }) => isPaused).map(({ name }) => name);
  const accounts = accountsFor(merchant, currency).map(async (name) => {
    // A slip in one account's credentials must not hide the others.
    const provider = (await connectedPsp(psps, name).catch(() => undefined))?.provider ?? null;
    return {
      name,
      provider,
      isAvailable: provider !== null && !paused.includes(name) && !(await isBreakerOpen(counters, name)),
    };
  });
  return (await Promise.all(accounts)).sort((left, right) => Number(right.isAvailable) - Number(left.isAvailable));
}

/** `merchant` may be some seconds old, so it is read again before a refusal. */
export async function chooseAccount(
  db: Queryable,
  merchant: Merchant,
  { pspAccount, currency }: Wish,
): Promise<string | Objection> {
  const choiceOf = (known: Merchant): string | undefined =>
    accountsFor(known, currency).find((name) => name === (pspAccount ?? name));
  const chosen = choiceOf(merchant) ?? choiceOf(await findMerchant(db, merchant.id));
  if (chosen) return chosen;
  return pspAccount
    ? {
        field: "pspAccount",
        reason: `is not an account that you may use${currency ? ` for ${currency}` : ""}; see GET /v1/psp-accounts`,
      }
    : { field: "currency", reason: "is taken by none of your PSP accounts" };
}
