export interface Money {
  /** In the currency's ISO 4217 minor unit. */
  amount: number;
  currency: string;
}

const CURRENCIES_BY_EXPONENT: Record<number, string> = {
  0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
  2: `AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CNY COP
      CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HRK HTG HUF IDR ILS
      INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN
      NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN
      SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD UYU UZS VED VES WST XCD XCG YER ZAR ZMW ZWG`,
  3: "BHD IQD JOD KWD LYD OMR TND",
};

const EXPONENTS: ReadonlyMap<string, number> = new Map(
  Object.entries(CURRENCIES_BY_EXPONENT).flatMap(([exponent, codes]) =>
    codes.split(/\s+/).map((code) => [code, Number(exponent)] as const),
  ),
);

export function isCurrency(code: string): boolean {
  return EXPONENTS.has(code);
}

export function exponentOf(currency: string): number {
  const exponent = EXPONENTS.get(currency);
  if (exponent === undefined) throw new RangeError(`${currency} is not an ISO 4217 currency`);
  return exponent;
}

/** 1250 KWD becomes "1.250". */
export function toDecimal({ amount, currency }: { amount: number | bigint; currency: string }): string {
  const exponent = exponentOf(currency);
  const digits = String(amount)
    .replace("-", "")
    .padStart(exponent + 1, "0");
  const point = digits.length - exponent;
  return `${amount < 0 ? "-" : ""}${digits.slice(0, point)}${exponent ? "." : ""}${digits.slice(point)}`;
}

/** 123450 EUR becomes "1,234.50". */
export function withThousands(money: { amount: number | bigint; currency: string }): string {
  return toDecimal(money).replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));
}
