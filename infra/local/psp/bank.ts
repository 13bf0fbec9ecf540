import type { Table, Tables } from "./journal.ts";
import { inMajorUnits } from "./money.ts";
import { clockText, nowInSeconds } from "./records.ts";

export const IBAN = "NL02SIMU0123456789";

export interface Deposit {
  payer: string;
  text: string;
  /** Negative if the PSP draws money. */
  amount: number;
  currency: string;
}

/** The merchant's account, which both PSPs pay into, in any currency. */
export class Bank {
  private readonly unstated: Table<(Deposit & { at: number })[]>;
  private readonly balances: Table<{ currency: string; amount: number; at: number; serial?: number }>;

  constructor(tables: Tables) {
    this.unstated = tables("unstated");
    this.balances = tables("balances");
  }

  receive(deposit: Deposit): void {
    if (deposit.amount)
      this.unstated.set("all", [...(this.unstated.get("all") ?? []), { ...deposit, at: nowInSeconds() }]);
  }

  /** A camt.053.001.02 of what came since the last one, with a statement for each currency. */
  statement(): string {
    const [deposits, now] = [this.unstated.get("all") ?? [], nowInSeconds()];
    const currencies = new Set(["EUR", ...[...this.balances.all(), ...deposits].map(({ currency }) => currency)]);
    this.unstated.set("all", []);

    const statements = [...currencies].map((currency) => {
      const own = deposits.filter((deposit) => deposit.currency === currency);
      const opening = this.balances.get(currency) ?? { currency, amount: 0, at: own[0]?.at ?? now };
      const closing = { currency, amount: own.reduce((sum, { amount }) => sum + amount, opening.amount), at: now };
      // A balance can come back within a day, and then only the numbers put the statements in order.
      const serial = (this.balances.get(currency)?.serial ?? 0) + 1;
      this.balances.set(currency, { ...closing, serial });
      return [
        `<Stmt><Id>${now}-${currency}</Id><ElctrncSeqNb>${serial}</ElctrncSeqNb><CreDtTm>${timeOf(now)}</CreDtTm>`,
        `<Acct><Id><IBAN>${IBAN}</IBAN></Id><Ccy>${currency}</Ccy></Acct>`,
        ...[balance("OPBD", opening), balance("CLBD", closing), ...own.map(entry)],
        "</Stmt>",
      ].join("\n");
    });
    return `<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt>
<GrpHdr><MsgId>${now}</MsgId><CreDtTm>${timeOf(now)}</CreDtTm></GrpHdr>
${statements.join("\n")}
</BkToCstmrStmt></Document>
`;
  }
}

type Dated = { amount: number; currency: string; at: number };

const timeOf = (seconds: number): string => `${clockText(seconds).replace(" ", "T")}Z`;
const dayOf = (seconds: number): string => `<Dt>${clockText(seconds).slice(0, 10)}</Dt>`;

function signed({ amount, currency }: Dated): string {
  return `<Amt Ccy="${currency}">${inMajorUnits(Math.abs(amount), currency)}</Amt><CdtDbtInd>${amount < 0 ? "DBIT" : "CRDT"}</CdtDbtInd>`;
}

function balance(type: string, figure: Dated): string {
  return `<Bal><Tp><CdOrPrtry><Cd>${type}</Cd></CdOrPrtry></Tp>${signed(figure)}<Dt>${dayOf(figure.at)}</Dt></Bal>`;
}

function entry(deposit: Deposit & Dated): string {
  const [day, party] = [dayOf(deposit.at), deposit.amount < 0 ? "Cdtr" : "Dbtr"];
  return (
    `<Ntry>${signed(deposit)}<Sts>BOOK</Sts><BookgDt>${day}</BookgDt><ValDt>${day}</ValDt><BkTxCd/><NtryDtls><TxDtls>` +
    `<RltdPties><${party}><Nm>${deposit.payer}</Nm></${party}></RltdPties><RmtInf><Ustrd>${deposit.text}</Ustrd></RmtInf>` +
    "</TxDtls></NtryDtls></Ntry>"
  );
}
