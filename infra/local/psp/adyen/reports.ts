import { csvOf } from "../dialect.ts";
import type { Table, Tables } from "../journal.ts";
import { inMajorUnits } from "../money.ts";
import { clockText, type Entry, nowInSeconds } from "../records.ts";

interface Row {
  type: string;
  currency: string;
  net: number;
  at: number;
  gross?: number;
  payment?: { id: string; ourId: string | undefined };
  reference: string;
  ourReference?: string;
}

const HEADER = [
  ...[
    "Company Account",
    "Merchant Account",
    "Psp Reference",
    "Merchant Reference",
    "Payment Method",
    "Creation Date",
    "TimeZone",
    "Type",
    "Modification Reference",
  ],
  ...[
    "Gross Currency",
    "Gross Debit (GC)",
    "Gross Credit (GC)",
    "Exchange Rate",
    "Net Currency",
    "Net Debit (NC)",
    "Net Credit (NC)",
  ],
  ...[
    "Commission (NC)",
    "Markup (NC)",
    "Scheme Fees (NC)",
    "Interchange (NC)",
    "Payment Method Variant",
    "Modification Merchant Reference",
    "Batch Number",
  ],
];

const REFUND_TYPES = { succeeded: "Refunded", stalled: "RefundFailed", returned: "RefundedReversed" };

/** Writes the settlement details report of one batch after another. */
export class SettlementDetails {
  private readonly state: Table<{ number: number; debts: Row[] }>;

  constructor(
    tables: Tables,
    private readonly merchantAccount: string,
  ) {
    this.state = tables("batches");
  }

  /** Each currency ends in a payout or, if the merchant owes money, in a transfer to the next batch. */
  write(entries: Entry[]): { number: number; csv: string } {
    const { number, debts } = this.state.get("next") ?? { number: 1, debts: [] };
    const rows = [...debts, ...entries.map(rowOf)];

    const balances = new Map<string, number>();
    for (const { currency, net } of rows) balances.set(currency, (balances.get(currency) ?? 0) + net);
    const closing = [...balances].map(([currency, balance]): Row => {
      const end = { currency, net: -balance, at: nowInSeconds() };
      return balance < 0
        ? {
            ...end,
            type: "Balancetransfer",
            reference: "Balancetransfer",
            ourReference: `Balancetransfer to batch ${number + 1}`,
          }
        : { ...end, type: "MerchantPayout", reference: `TX${number}XT batch ${number}, ${this.merchantAccount}` };
    });

    const carried = closing
      .filter(({ net }) => net > 0)
      .map((row) => ({ ...row, net: -row.net, ourReference: `Balancetransfer from batch ${number}` }));
    this.state.set("next", { number: number + 1, debts: carried });
    return { number, csv: csvOf([HEADER, ...[...rows, ...closing].map((row) => this.cellsOf(row, number))]) };
  }

  private cellsOf(
    { type, currency, net, at, gross, payment, reference, ourReference }: Row,
    batch: number,
  ): (string | number | undefined)[] {
    const major = (amount: number): string => inMajorUnits(amount, currency);
    const sides = (amount: number): string[] => (amount < 0 ? [major(-amount), ""] : ["", major(amount)]);
    return [
      ...[
        "Simulated",
        this.merchantAccount,
        payment?.id,
        payment?.ourId,
        payment && "visa",
        clockText(at + 3_600),
        "CET",
        type,
        reference,
      ],
      ...(gross === undefined ? ["", "", "", ""] : [currency, ...sides(gross), 1]),
      ...[
        currency,
        ...sides(net),
        gross === undefined ? "" : major(gross - net),
        "",
        "",
        "",
        payment && "visaclassic",
        ourReference,
        batch,
      ],
    ];
  }
}

function rowOf({ news, gross, fee }: Entry): Row {
  const { id, ourId, currency, changed, chargeId } = news.payment;
  const row = { currency, gross, net: gross - fee, at: changed, payment: { id, ourId } };

  if (news.type === "refund")
    return {
      ...row,
      type: REFUND_TYPES[news.refund.status],
      reference: news.refund.id,
      ourReference: news.refund.ourId,
    };
  if (news.type !== "dispute") return { ...row, type: gross > 0 ? "Settled" : "CaptureFailed", reference: chargeId };
  const debit = news.before?.status === "won" ? "SecondChargeback" : "Chargeback";
  return { ...row, type: gross > 0 ? "ChargebackReversed" : debit, reference: news.dispute.id };
}
