// The elements of camt.053 that are read, under the paths that versions 02 to 08 give them.

export const SCOPES = ["header", "statement", "balance", "entry", "detail"] as const;

export type Scope = (typeof SCOPES)[number];

/** The texts of one scope's elements. An amount's currency is under its name and "Currency". */
export type Fields = Partial<Record<string, string>>;

export interface Element {
  children: Map<string, Element>;
  scope: Scope;
  opens?: Scope;
  field?: string;
}

const dates = (path: string): string[] => [`${path}/Dt`, `${path}/DtTm`];
const names = (...parties: string[]): string[] =>
  parties.flatMap((party) => [`RltdPties/${party}/Nm`, `RltdPties/${party}/Pty/Nm`]);

const LAYOUT: Record<Scope, { at: string; fields: Record<string, string[]> }> = {
  header: { at: "GrpHdr", fields: { isLastPage: ["MsgPgntn/LastPgInd"] } },
  statement: {
    at: "Stmt",
    fields: {
      account: ["Acct/Id/IBAN", "Acct/Id/Othr/Id"],
      currency: ["Acct/Ccy"],
      serial: ["ElctrncSeqNb"],
      legalSerial: ["LglSeqNb"],
      created: ["CreDtTm"],
      from: ["FrToDt/FrDtTm"],
      to: ["FrToDt/ToDtTm"],
      isLastPage: ["StmtPgntn/LastPgInd"],
    },
  },
  balance: {
    at: "Stmt/Bal",
    fields: {
      type: ["Tp/CdOrPrtry/Cd"],
      subtype: ["Tp/SubTp/Cd"],
      amount: ["Amt"],
      direction: ["CdtDbtInd"],
      date: dates("Dt"),
    },
  },
  entry: {
    at: "Stmt/Ntry",
    fields: {
      amount: ["Amt"],
      direction: ["CdtDbtInd"],
      isReversal: ["RvslInd"],
      status: ["Sts", "Sts/Cd", "Sts/Prtry"],
      bookingDate: dates("BookgDt"),
      valueDate: dates("ValDt"),
      text: ["AddtlNtryInf"],
      references: ["AcctSvcrRef", "NtryDtls/Btch/PmtInfId"],
    },
  },
  detail: {
    at: "Stmt/Ntry/NtryDtls/TxDtls",
    fields: {
      amount: ["Amt"],
      transactionAmount: ["AmtDtls/TxAmt/Amt"],
      counterValue: ["AmtDtls/CntrValAmt/Amt"],
      instructedAmount: ["AmtDtls/InstdAmt/Amt"],
      direction: ["CdtDbtInd"],
      debtor: names("Dbtr", "UltmtDbtr"),
      creditor: names("Cdtr", "UltmtCdtr"),
      remittance: ["RmtInf/Ustrd"],
      text: ["RmtInf/Strd/CdtrRefInf/Ref", "RmtInf/Strd/AddtlRmtInf", "RmtInf/Strd/RfrdDocInf/Nb", "AddtlTxInf"],
      returnReason: ["RtrInf/Rsn/Cd", "RtrInf/Rsn/Prtry", "RtrInf/AddtlInf"],
      references: ["EndToEndId", "InstrId", "PmtInfId", "TxId", "ClrSysRef", "Prtry/Ref"].map((name) => `Refs/${name}`),
    },
  },
};

export const ROOT: Element = { children: new Map(), scope: "header" };

function elementAt(path: string, scope: Scope): Element {
  return path.split("/").reduce((parent, name) => {
    const child = parent.children.get(name) ?? { children: new Map(), scope };
    parent.children.set(name, child);
    return child;
  }, ROOT);
}

for (const scope of SCOPES) {
  const { at, fields } = LAYOUT[scope];
  elementAt(`BkToCstmrStmt/${at}`, scope).opens = scope;
  for (const [field, paths] of Object.entries(fields)) {
    for (const path of paths) elementAt(`BkToCstmrStmt/${at}/${path}`, scope).field = field;
  }
}
