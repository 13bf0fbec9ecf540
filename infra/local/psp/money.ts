// Written apart from the adapters' tables, so that one mistake cannot sit on both sides.
const NO_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");
const THREE_DECIMALS = "BHD IQD JOD KWD LYD OMR TND".split(" ");

export function isoDecimals(currency: string): number {
  if (NO_DECIMALS.includes(currency)) return 0;
  return THREE_DECIMALS.includes(currency) ? 3 : 2;
}

export function inMajorUnits(amount: number, currency: string): string {
  return (amount / 10 ** isoDecimals(currency)).toFixed(isoDecimals(currency));
}

/** How a dialect writes amounts. */
export class Units {
  /** `hundredths` are whole currencies that it writes with two decimals, and `whole` the reverse. */
  constructor(
    private readonly hundredths: string[],
    private readonly whole: string[],
  ) {}

  write(amount: number, currency: string): number {
    if (this.hundredths.includes(currency)) return amount * 100;
    return this.whole.includes(currency) ? amount / 100 : amount;
  }

  /** Undefined unless it is an amount that can move. */
  read(written: number, currency: string): number | undefined {
    const amount = this.hundredths.includes(currency) ? written / 100 : written * this.step(currency);
    return Number.isSafeInteger(written) && Number.isSafeInteger(amount) && amount > 0 ? amount : undefined;
  }

  /** The smallest amount that it can write. */
  step(currency: string): number {
    return this.whole.includes(currency) ? 100 : 1;
  }
}
