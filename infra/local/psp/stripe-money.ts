// Written apart from the adapter's table, so that one mistake cannot sit on both sides.
const NO_DECIMALS = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf".split(" ");
const THREE_DECIMALS = "bhd iqd jod kwd lyd omr tnd".split(" ");
const WHOLE_UNITS_IN_HUNDREDTHS = ["isk", "ugx"];

/** The smallest amount that moves, as Stripe writes amounts. */
export function smallestStep(currency: string): number {
  if (WHOLE_UNITS_IN_HUNDREDTHS.includes(currency)) return 100;
  return THREE_DECIMALS.includes(currency) ? 10 : 1;
}

export function inIsoMinorUnits(amount: number, currency: string): number {
  if (WHOLE_UNITS_IN_HUNDREDTHS.includes(currency)) return amount / 100;
  return currency === "mga" ? amount * 100 : amount;
}

export function inMajorUnits(amount: number, currency: string): string {
  if (NO_DECIMALS.includes(currency)) return String(amount);
  const decimals = THREE_DECIMALS.includes(currency) ? 3 : 2;
  return (amount / 10 ** decimals).toFixed(decimals);
}
