import { type AccountBalance, kindOf } from "./totals.ts";

export interface Step {
  label: string;
  amount: bigint;
}

export interface MonthBridge {
  currency: string;
  /** Each adds to the one before, and together they come to `toBank`. */
  steps: Step[];
  toBank: Step;
}

const LABELS: Record<string, string> = {
  fees: "Fees",
  conversion: "Currency conversion",
  adjustments: "Adjustments",
  other_system: "An older system's payments",
  write_offs: "Written off",
  reserve: "Change in reserves",
  carried: "Change in what PSPs owe",
  psp: "Change in what PSPs owe",
  in_transit: "Change in transit",
};

/** From the month's sales to what reached the bank. It always adds up, as every debit has its credit. */
export function bridgesOf(balances: AccountBalance[]): MonthBridge[] {
  const moved = balances.filter(({ debits, credits }) => debits || credits);
  return [...new Set(moved.map(({ currency }) => currency))].map((currency) => {
    const sum = (kind: string, side: "debits" | "credits"): bigint =>
      moved
        .filter((row) => row.currency === currency && kindOf(row.account) === kind)
        .reduce((total, row) => total + row[side], 0n);

    const steps = new Map([
      ["Sales, and money that came back", sum("merchant", "credits")],
      ["Refunds and chargebacks", -sum("merchant", "debits")],
    ]);
    for (const [kind, label] of Object.entries(LABELS)) {
      steps.set(label, (steps.get(label) ?? 0n) + sum(kind, "credits") - sum(kind, "debits"));
    }
    return {
      currency,
      steps: [...steps].map(([label, amount]) => ({ label, amount })).filter(({ amount }) => amount),
      toBank: { label: "To the bank", amount: sum("bank", "debits") - sum("bank", "credits") },
    };
  });
}
