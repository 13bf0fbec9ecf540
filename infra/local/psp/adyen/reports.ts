import { stringify } from "csv-stringify/sync";
import type { Bank } from "../bank.ts";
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

const debit = (amount: number, currency: string): string => (amount < 0 ? inMajorUnits(-amount, currency) : "");
const credit = (amount: number, currency: string): string => (amount < 0 ? "" : inMajorUnits(amount, currency));

const COLUMNS: Record<string, (row: Row, batch: { number: number; merchantAccount: string }) => unknown> = {
  "Company Account": () => "Simulated",
  "Merchant Account": (_, { merchantAccount }) => merchantAccount,
  "Psp Reference": ({ payment }) => payment?.id,
  "Merchant Reference": ({ payment }) => payment?.ourId,
  "Payment Method": ({ payment }) => payment && "visa",
  "Creation Date": ({ at }) => clockText(at + 3_600),
  TimeZone: () => "CET",
  Type: ({ type }) => type,
  "Modification Reference": ({ reference }) => reference,
  "Gross Currency": ({ gross, currency }) => gross && currency,
  "Gross Debit (GC)": ({ gross, currency }) => gross && debit(gross, currency),
  "Gross Credit (GC)": ({ gross, currency }) => gross && credit(gross, currency),
  "Exchange Rate": ({ gross }) => gross && 1,
  "Net Currency": ({ currency }) => currency,
  "Net Debit (NC)": ({ net, currency }) => debit(net, currency),
  "Net Credit (NC)": ({ net, currency }) => credit(net, currency),
  "Commission (NC)": ({ gross, net, currency }) => gross && inMajorUnits(gross - net, currency),
  "Markup (NC)": () => "",
  "Scheme Fees (NC)": () => "",
  "Interchange (NC)": () => "",
  "Payment Method Variant": ({ payment }) => payment && "visaclassic",
  "Modification Merchant Reference": ({ ourReference }) => ourReference,
  "Batch Number": (_, { number }) => number,
};

const REFUND_TYPES = { succeeded: "Refunded", stalled: "RefundFailed", returned: "RefundedReversed" };

/** Writes the settlement details report of one batch after another. */
export class SettlementDetails {
  private readonly state: Table<{ number: number; debts: Row[] }>;

  constructor(
    tables: Tables,
    private readonly merchantAccount: string,
    private readonly bank: Bank,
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

    for (const { net, currency, reference: text } of closing.filter(({ net }) => net < 0)) {
      this.bank.receive({ payer: "Adyen N.V.", text, amount: -net, currency });
    }

    const carried = closing
      .filter(({ net }) => net > 0)
      .map((row) => ({ ...row, net: -row.net, ourReference: `Balancetransfer from batch ${number}` }));
    this.state.set("next", { number: number + 1, debts: carried });
    const batch = { number, merchantAccount: this.merchantAccount };
    const cells = [...rows, ...closing].map((row) => Object.values(COLUMNS).map((cell) => cell(row, batch)));
    return { number, csv: stringify([Object.keys(COLUMNS), ...cells]) };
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
  const withdrawal = news.before?.status === "won" ? "SecondChargeback" : "Chargeback";
  return { ...row, type: gross > 0 ? "ChargebackReversed" : withdrawal, reference: news.dispute.id };
}
