import { type ReportLayout, type RowKind, rowDirections } from "../../contract/layouts.ts";
import { exponentOf, toDecimal } from "../../contract/money.ts";
import { simplify } from "../../contract/names.ts";
import { rememberingLast } from "../../platform/cache.ts";
import type { Row } from "../../settlements/tabular/row.ts";
import { amountIn, type Found, signedAmountIn, signedBy, unitOf } from "../../settlements/tabular/user-layout.ts";
import { type LineKind, type LineMoney, type LineType, movesPrincipal, signed } from "../report.ts";

export type Columns = Found<ReportLayout["columns"]>;

interface Candidate extends LineType {
  direction: (typeof rowDirections)[RowKind];
}

export const NEGATIVE_CHARGE = "is negative on a charge; a refund needs the type REFUND";

const UNRECOGNISED = candidateFor("UNRECOGNISED");
const FEE = candidateFor("FEE");

// Nothing of ours is compared with these, so one that is taken the wrong way round would go unnoticed.
const ONE_SIGN: Partial<Record<LineKind, string>> = {
  FEE: "a fee that comes back needs the type FEE_REVERSED",
  PAYOUT: "leave out a payout that came back, together with its return",
};

/** The kind and the amounts of one file's rows. Each row must add up. */
export class MoneyReader {
  private readonly candidatesFor: (pspType: string) => [Candidate, ...Candidate[]];
  private readonly isByType: boolean;

  constructor(
    private readonly layout: ReportLayout,
    readonly columns: Columns,
  ) {
    const candidates = new Map<string, [Candidate, ...Candidate[]]>();
    for (const [kind, names] of Object.entries(layout.types) as [RowKind, string[]][]) {
      for (const name of names.map(simplify))
        candidates.set(name, [candidateFor(kind), ...(candidates.get(name) ?? [])]);
    }
    this.candidatesFor = rememberingLast((pspType) => candidates.get(simplify(pspType)) ?? [UNRECOGNISED]);
    this.isByType = layout.signs === "by-type";
  }

  read(row: Row, pspType: string): LineType & LineMoney {
    const { layout, columns } = this;
    const netCurrency = row.currency(columns.currency);
    const written = signedAmountIn(row, layout, columns, netCurrency);
    const type = this.typeOf(row, pspType, written);
    const { kind, isReversal } = type;
    const takesTypesSign = this.isByType && (type.direction !== "either" || kind === "FEE");
    const gross = takesTypesSign ? signed(Math.abs(written), type) : written;
    const net = this.netOf(row, kind, gross, netCurrency, takesTypesSign && gross < 0);

    for (const column of layout.mustBeZero ?? []) {
      if (/[1-9]/.test(row.text(column) ?? "")) row.refuse(column, "is not zero, and the layout cannot book it");
    }
    const before = kind === "FEE" ? 0 : gross;
    const [amount, currency] = [Math.abs(gross), netCurrency];
    const money = { kind, isReversal, amount, currency, gross: before, fee: before - net, net, netCurrency };
    return movesPrincipal(kind) ? this.asTheCustomerSawIt(row, money) : money;
  }

  /** A file may write its fees as 5.00 or as -5.00. If it has both, one of them is not a cost. */
  checkSign(row: Row, firsts: Map<LineKind, { number: number; sign: number }>): void {
    const { layout, columns } = this;
    const [{ kind, isReversal }] = this.candidatesFor(row.required(columns.type));
    if (!ONE_SIGN[kind] || isReversal) return;
    const sign = Math.sign(signedAmountIn(row, layout, columns, row.currency(columns.currency)));
    if (sign === 0) return;
    const first = firsts.get(kind) ?? { number: row.number, sign };
    firsts.set(kind, first);
    if (sign !== first.sign) {
      row.refuse(
        this.amountColumn(sign),
        `has the opposite sign to the ${kind} in row ${first.number}; ${ONE_SIGN[kind]}`,
      );
    }
  }

  private typeOf(row: Row, pspType: string, written: number): Candidate {
    const candidates = this.candidatesFor(pspType);
    const [first] = candidates;
    if (this.isByType) {
      if (written < 0 && first.kind === "CHARGE" && !first.isReversal)
        row.refuse(this.amountColumn(-1), NEGATIVE_CHARGE);
      return first;
    }
    if (written === 0) return candidates.some(({ kind }) => movesPrincipal(kind)) ? FEE : first;

    const moved = written > 0 ? "in" : "out";
    return (
      candidates.find(({ direction }) => direction === moved) ??
      candidates.find(({ direction }) => direction === "either") ??
      row.refuse(
        this.amountColumn(written),
        `is money ${moved}, but the layout has the type "${pspType}" only as money ${first.direction}; ` +
          "check the layout's signs, or list the type under a second kind",
      )
    );
  }

  /** `isOutgoing` if the row's type gives the net its direction too. */
  private netOf(row: Row, kind: LineKind, gross: number, currency: string, isOutgoing: boolean): number {
    const { fee: feeColumn = "fee", net: netColumn = "net" } = this.columns;
    const statedFee = this.feeIn(row, currency);
    const statedNet = this.optionalAmount(row, "net", currency);
    // A fee's own row may repeat its amount as its fee.
    const fee = kind === "FEE" && Math.abs(statedFee ?? 0) === Math.abs(gross) ? 0 : statedFee;
    const net = statedNet === null ? gross - (fee ?? 0) : isOutgoing ? 0 - Math.abs(statedNet) : statedNet;

    // A file with no signs of its own may write its fees as deductions, which only the net tells from fees that come back.
    const cost = gross - net;
    if (fee !== null && cost !== fee && !(this.isByType && cost === Math.abs(fee))) {
      const hint = cost === -fee && !this.isByType ? "; check the layout's feeSigns" : "";
      row.refuse(
        netColumn,
        `is not the amount less the fee, which is ${toDecimal({ amount: gross - fee, currency })}${hint}`,
      );
    }
    if (kind === "CHARGE" && cost < 0 && (this.isByType || gross > 0)) {
      if (statedNet === null) {
        const isAsWritten = this.isByType && !this.layout.feeSigns;
        row.refuse(
          feeColumn,
          isAsWritten
            ? "is negative on a charge; add a net to show what it means"
            : "is a credit on a charge; check the layout's feeSigns",
        );
      }
      if (fee === null) row.refuse(netColumn, "is more than the charge's amount");
    }
    return net;
  }

  /** Positive for a cost. */
  private feeIn(row: Row, currency: string): number | null {
    const { layout, columns } = this;
    let fee = this.optionalAmount(row, "fee", currency);
    for (const column of layout.otherFees ?? []) {
      if (row.text(column)) fee = (fee ?? 0) + amountIn(row, layout, column, currency);
    }
    if (!fee) return fee;

    if (columns.feeCurrency && row.text(columns.feeCurrency) && row.currency(columns.feeCurrency) !== currency) {
      row.refuse(columns.feeCurrency, `is not the row's currency, ${currency}`);
    }
    if (typeof layout.feeSigns === "object") return -signedBy(layout.feeSigns, row, columns.fee ?? "fee", fee);
    return layout.feeSigns === "negative" ? -fee : fee;
  }

  private optionalAmount(row: Row, role: "fee" | "net", currency: string): number | null {
    const { layout, columns } = this;
    const column = columns[role];
    if (!column || !row.text(column)) return null;
    const amount = amountIn(row, layout, column, currency);

    // Where a column's name gives its unit, a whole number may be under the wrong name.
    const isMajorBesideMinor = unitOf(layout, column) === "major" && unitOf(layout, columns.amount ?? "") === "minor";
    if (amount && isMajorBesideMinor && exponentOf(currency) > 0 && !/[.,]/.test(row.required(column))) {
      const minor = [layout.columns[role] ?? []].flat().find((name) => unitOf(layout, name) === "minor");
      if (minor)
        row.refuse(column, `could be in major or minor units; beside ${columns.amount}, name the column ${minor}`);
    }
    return amount;
  }

  private asTheCustomerSawIt<Money extends LineMoney>(row: Row, settled: Money): Money {
    const { customerAmount, customerCurrency } = this.columns;
    if (!customerAmount || !customerCurrency || !row.text(customerAmount)) return settled;
    const currency = row.currency(customerCurrency);
    const amount = Math.abs(amountIn(row, this.layout, customerAmount, currency));
    if (currency === settled.currency && amount !== settled.amount) {
      row.refuse(customerAmount, `differs from the amount, ${toDecimal(settled)}, though both are in ${currency}`);
    }
    return { ...settled, amount, currency };
  }

  private amountColumn(sign: number): string {
    const { amount, debit = "", credit = "" } = this.columns;
    return amount ?? (sign < 0 ? debit : credit);
  }
}

function candidateFor(name: RowKind): Candidate {
  const [kind, reversed] = name.split("_");
  return { kind: kind as LineKind, isReversal: reversed !== undefined, direction: rowDirections[name] };
}
