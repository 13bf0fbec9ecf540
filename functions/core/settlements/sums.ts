import { BadFile } from "../../platform/tabular/errors.ts";

/** Minor units, by currency or by part. */
export type Sums = Record<string, number>;

export function add(sums: Sums, name: string, amount: number): void {
  sums[name] = (sums[name] ?? 0) + amount;
  if (!Number.isSafeInteger(sums[name])) throw new BadFile(`The ${name} amounts are too large to add up exactly.`);
}
