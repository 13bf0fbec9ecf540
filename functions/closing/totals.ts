// The sums of a pack. Whoever writes it and whoever verifies it work them out from the same rows.
import type { Row } from "../platform/csv.ts";
import type { ListedFile, PackFacts } from "./manifest.ts";

export type DailyTotal = Record<"date" | "account" | "currency", string> & Record<"debit" | "credit", bigint | string>;
export type AccountBalance = Record<"account" | "currency", string> &
  Record<"opening" | "debits" | "credits" | "closing", bigint>;

/** A table's number of rows, and the sum of each column of amounts. */
export class ControlTotals {
  private rows = 0;
  private readonly sums: [column: string, Map<string, bigint>][];

  constructor(amounts: string[]) {
    this.sums = amounts.map((column) => [column, new Map()]);
  }

  add(row: Row): void {
    this.rows++;
    for (const [column, sums] of this.sums) {
      const [amount = null, currency] = [row[column], String(row.currency)];
      if (amount !== null) sums.set(currency, (sums.get(currency) ?? 0n) + BigInt(amount));
    }
  }

  listed(): Pick<ListedFile, "rows" | "totals"> {
    const asText = (sums: Map<string, bigint>) => Object.fromEntries([...sums].map(([code, sum]) => [code, `${sum}`]));
    return { rows: this.rows, totals: Object.fromEntries(this.sums.map(([column, sums]) => [column, asText(sums)])) };
  }
}

export class DailyTotals {
  private readonly totals = new Map<string, DailyTotal & Record<"debit" | "credit", bigint>>();

  /** `transfer` is a row of the journal. */
  add({ effective_date, debit_account, credit_account, currency, amount }: Row): void {
    const [date, code, moved] = [String(effective_date), String(currency), BigInt(amount ?? 0)];
    this.of(date, String(debit_account), code).debit += moved;
    this.of(date, String(credit_account), code).credit += moved;
  }

  rows(): DailyTotal[] {
    return inKeyOrder(this.totals).map((total) => ({ ...total, debit: `${total.debit}`, credit: `${total.credit}` }));
  }

  private of(date: string, account: string, currency: string): Record<"debit" | "credit", bigint> {
    const key = `${date} ${currency} ${account}`;
    const total = this.totals.get(key) ?? { date, account, currency, debit: 0n, credit: 0n };
    this.totals.set(key, total);
    return total;
  }
}

export function balancesOf(opening: PackFacts["opening"], days: DailyTotal[]): AccountBalance[] {
  const balances = new Map<string, AccountBalance>();
  function of(account: string, currency: string): AccountBalance {
    const key = `${currency} ${account}`;
    const balance = balances.get(key) ?? { account, currency, opening: 0n, debits: 0n, credits: 0n, closing: 0n };
    balances.set(key, balance);
    return balance;
  }
  for (const { account, currency, balance } of opening) of(account, currency).opening = BigInt(balance);
  for (const { account, currency, debit, credit } of days) {
    of(account, currency).debits += BigInt(debit);
    of(account, currency).credits += BigInt(credit);
  }
  return inKeyOrder(balances).map((row) => ({ ...row, closing: row.opening + row.debits - row.credits }));
}

/** The ledger's own closing balances were not worked out from the journal, so the two check each other. */
export function endsAt(balances: AccountBalance[], closing: PackFacts["closing"]): boolean {
  const sorted = (lines: string[]): string => lines.sort().join();
  return (
    sorted(balances.filter((row) => row.closing).map((row) => `${row.account} ${row.currency} ${row.closing}`)) ===
    sorted(closing.map((row) => `${row.account} ${row.currency} ${row.balance}`))
  );
}

export function kindOf(account: string): string {
  return account.replace(/:.*/, "");
}

export function withCodes<Item extends { account: string }>(
  rows: Item[],
  codes: Record<string, string>,
): (Item & Row)[] {
  return rows.map((row) => ({ ...row, account_code: codes[row.account] ?? codes[kindOf(row.account)] ?? null }));
}

function inKeyOrder<Value>(map: Map<string, Value>): Value[] {
  return [...map].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, value]) => value);
}
