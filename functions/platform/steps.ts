import { type Database, scalar } from "./database.ts";
import type { Budget } from "./time.ts";

const TIME_FOR_A_STEP_MS = 120_000;

/** Commits one step of long work after another, until `sql` says that none is left or time is short. */
export async function repeatSteps(db: Database, budget: Budget, sql: string, values?: unknown[]): Promise<void> {
  const step = (): Promise<boolean> => db.transaction((transaction) => scalar(transaction, sql, values));
  while ((await step()) && budget.getRemainingTimeInMillis() > TIME_FOR_A_STEP_MS);
}
