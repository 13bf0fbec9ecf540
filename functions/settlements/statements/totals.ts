import type { Figures, StatementEntry, Statements } from "./statement.ts";

export interface StatementTotals extends Figures {
  account: string | null;
  currency: string;
  /** The closing balance, less the opening balance and the entries. Null without both balances. */
  remainder: number | null;
}

type Sums = Pick<Figures, "entries" | "credits" | "debits">;

export function noSums(): Sums {
  return { entries: 0, credits: 0, debits: 0 };
}

export function addEntry(sums: Sums, { amount }: StatementEntry): void {
  sums.entries += 1;
  sums[amount < 0 ? "debits" : "credits"] += Math.abs(amount);
}

/** Lists each page on its own, which shows where a remainder lies. */
export async function totalsOfStatements({
  format,
  batches,
}: Statements): Promise<{ format: Statements["format"]; statements: StatementTotals[] }> {
  const statements: StatementTotals[] = [];
  let sums = noSums();
  for await (const items of batches) {
    for (const item of items) {
      if (item.kind === "entry") {
        addEntry(sums, item);
        continue;
      }
      const { account, currency, pages = [{ ...item, ...sums }] } = item;
      for (const { opening, closing, entries, credits, debits } of pages) {
        const remainder = opening === null || closing === null ? null : closing - opening - credits + debits;
        statements.push({ account, currency, opening, closing, entries, credits, debits, remainder });
      }
      sums = noSums();
    }
  }
  return { format, statements };
}
