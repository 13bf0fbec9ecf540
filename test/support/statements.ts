import { Readable } from "node:stream";
import { openStatements } from "../../functions/settlements/statements/open-statements.ts";
import { totalsOfStatements } from "../../functions/settlements/statements/totals.ts";
import { BadFile } from "../../functions/settlements/tabular/errors.ts";
import { inChunks } from "./reading.ts";

const open = (content, { layout, chunkBytes } = {}) =>
  openStatements(Readable.from(inChunks(content, chunkBytes)), layout);

export async function itemsOf(content, options) {
  const items = [];
  for await (const batch of (await open(content, options)).batches) items.push(...batch);
  return items;
}

export async function statementTotals(content, options) {
  return totalsOfStatements(await open(content, options));
}

/** The message of a BadFile. Any other error would be retried, so it fails the test. */
export async function statementRefusal(content, options) {
  try {
    return `read ${(await itemsOf(content, options)).length} items`;
  } catch (error) {
    if (error instanceof BadFile) return error.message;
    throw error;
  }
}

/** `amount` is a decimal text with a sign. */
export const camtAmount = (amount, currency = "EUR") =>
  `<Amt Ccy="${currency}">${amount.replace("-", "")}</Amt><CdtDbtInd>${amount[0] === "-" ? "DBIT" : "CRDT"}</CdtDbtInd>`;

export const camtBalance = (type, amount, day) =>
  `<Bal><Tp><CdOrPrtry><Cd>${type}</Cd></CdOrPrtry></Tp>${camtAmount(amount)}<Dt><Dt>${day}</Dt></Dt></Bal>`;

export const camtEntry = (amount, rest = "", { status = "BOOK", day = "2026-05-05" } = {}) =>
  `<Ntry>${camtAmount(amount)}<Sts>${status}</Sts><BookgDt><Dt>${day}</Dt></BookgDt>${rest}</Ntry>`;

export const details = (...list) => `<NtryDtls>${list.map((xml) => `<TxDtls>${xml}</TxDtls>`).join("")}</NtryDtls>`;

export const remittance = (...lines) => `<RmtInf>${lines.map((line) => `<Ustrd>${line}</Ustrd>`).join("")}</RmtInf>`;

/** Each statement is the XML of its balances and entries. */
export function camt(...statements) {
  const account = "<Acct><Id><IBAN>DE02120300000000202051</IBAN></Id><Ccy>EUR</Ccy></Acct>";
  return `<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02"><BkToCstmrStmt><GrpHdr><MsgId>1</MsgId></GrpHdr>
${statements.map((xml) => `<Stmt><CreDtTm>2026-05-06T04:00:00</CreDtTm>${account}\n${[xml].flat().join("\n")}</Stmt>`).join("\n")}
</BkToCstmrStmt></Document>`;
}
