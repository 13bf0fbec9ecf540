import type { BankAccount } from "../contract/banks.ts";
import { invalidField } from "../contract/errors.ts";
import { column, type Queryable } from "../platform/database.ts";

export function listBankAccounts(db: Queryable): Promise<BankAccount[]> {
  return column(db, "SELECT release.bank_account_json(k) FROM bank_accounts k ORDER BY name");
}

export async function requireBankAccount(db: Queryable, name: string): Promise<void> {
  const names = (await listBankAccounts(db)).map((account) => account.name);
  if (names.includes(name)) return;
  throw invalidField(
    "bankAccount",
    names.length
      ? `must be one of the bank accounts: ${names.join(", ")}`
      : "must first be set up: cuadre banks set NAME",
  );
}

/** The names under which the linked PSP accounts pay in. */
export function payersInto(db: Queryable, bankAccount: string): Promise<string[]> {
  return column(
    db,
    `SELECT DISTINCT unnest(release.payers_of(a)) FROM bank_links JOIN psp_accounts a ON a.name = psp_account WHERE bank_account = $1`,
    [bankAccount],
  );
}
