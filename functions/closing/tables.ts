import { JOURNAL_COLUMNS } from "../ledger/journal.ts";

export interface Table {
  columns: string[];
  /** Those of the columns that hold money, in the row's currency. */
  amounts: string[];
}

function table(before: string, amounts: string, after = ""): Table {
  const names = (list: string): string[] => list.split(" ").filter(Boolean);
  return { columns: names(`${before} ${amounts} ${after}`), amounts: names(amounts) };
}

export const JOURNAL: Table = { columns: ["effective_date", ...JOURNAL_COLUMNS], amounts: ["amount"] };
export const BALANCES = table("account account_code currency", "opening debits credits closing");
export const DAILY_TOTALS = table("date account account_code currency", "debit credit");

/** Their rows are noted as the month is locked; see sql/pack.sql. */
export const NOTED_TABLES: Record<string, Table> = {
  "payouts.csv": table(
    "psp_account reference date batch currency",
    "charges refunds chargebacks fees other payout returned_to_psp received written_off in_transit",
    "bank_account bank_dates matched_by",
  ),
  "unsettled.csv": table("psp_account state kind date order_id reference currency", "amount"),
  "breaks.csv": table(
    "id date psp_account reason kind order_id reference currency",
    "at_stake written_off",
    "outcome decided_by approved_by decided_at explanation",
  ),
};

/** A long month's journal goes on in journal-2.csv, and so on. */
export function journalName(number: number): string {
  return number === 1 ? "journal.csv" : `journal-${number}.csv`;
}

export function isJournal({ name }: { name: string }): boolean {
  return /^journal(-\d+)?\.csv$/.test(name);
}
