import { toDecimal } from "../../contract/money.ts";
import type { Row } from "../../settlements/tabular/row.ts";
import { lineTypes } from "../line-types.ts";
import {
  type LineMoney,
  type LineType,
  movesPrincipal,
  ourIdIn,
  type ReportFormat,
  type SettlementLine,
  signed,
} from "../report.ts";

const GROSS = { debit: "Gross Debit (GC)", credit: "Gross Credit (GC)" };
const NET = { debit: "Net Debit (NC)", credit: "Net Credit (NC)" };
const COMMISSION = "Commission (NC)";
const FEE_PARTS = ["Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)"];
const OTHER_DEDUCTIONS = ["DCC Markup (NC)", "Advanced (NC)"];
// In minor units. Each part of a fee may be rounded on its own.
const ROUNDING = 1;
const AMOUNT_COLUMNS = [GROSS.debit, GROSS.credit, NET.debit, NET.credit];

const typeOf = lineTypes(
  {
    CHARGE: ["Settled", "SettledInstallment"],
    REFUND: ["Refunded", "RefundedInstallment"],
    CHARGEBACK: ["Chargeback", "SecondChargeback"],
    FEE: ["Fee", "InvoiceDeduction", "MiscCosts", "PaymentCost", "SettleCost", "AuthorisationSchemeFee"],
    PAYOUT: ["MerchantPayout"],
    ADJUSTMENT: [
      ...["ManualCorrected", "MatchedStatement", "MerchantPayin", "MerchantPayinReversed", "SuspendInstallment"],
      // These move money to or from somewhere other than the merchant's bank account.
      ...["EpaPaid", "PaidOut", "PaidOutReversed", "XASTransfer", "InternalCompanyPayout", "BalancePlatformTransfer"],
    ],
    RESERVE: ["DepositCorrection", "ReserveAdjustment"],
    CARRY: ["Balancetransfer"],
  },
  {
    CHARGE: ["SettledReversed", "CaptureFailed"],
    REFUND: ["RefundedReversed", "RefundFailed", "RefundNotCleared"],
    CHARGEBACK: ["ChargebackReversed"],
    PAYOUT: ["BankInstructionReturned"],
  },
);

export const adyenReport: ReportFormat = {
  format: "adyen",
  title: "Adyen's settlement details report",
  requires: ["Type", "Creation Date", "Gross Currency", "Net Currency", ...AMOUNT_COLUMNS],
  matchColumns: ["Psp Reference"],
  amountColumns: [...AMOUNT_COLUMNS, COMMISSION, ...FEE_PARTS],
  timeColumns: ["Creation Date"],
  lookalikes: {
    instead: "Adyen's settlement details report",
    headers: {
      "Adyen's aggregate settlement details report": ["Journal Type", "Batch Number"],
      "Adyen's payment accounting report": ["Record Type", "Main Amount"],
      "Adyen's dispute report": ["Record Type", ["Dispute Amount", "Dispute PSP Reference"]],
      "Adyen's received payment details report": ["Psp Reference", "Merchant Account", "Amount", "Risk Scoring"],
      "Adyen's list of payments": ["PSP Reference", "Account", "Value", "Status"],
      "Adyen's balance platform accounting report": ["BalancePlatform", "BalanceAccount"],
    },
  },

  read(row): SettlementLine {
    const pspType = row.required("Type");
    const type = typeOf(pspType);
    const isRefund = type.kind === "REFUND";
    const zone = row.text("TimeZone") ? row.zone("TimeZone") : undefined;
    const money = moneyOf(row, type);

    return {
      row: row.number,
      ...type,
      ...money,
      key: null,
      pspType,
      ourId: ourIdIn(row, isRefund ? "Modification Merchant Reference" : "Merchant Reference"),
      pspReference: row.reference("Psp Reference"),
      chargeReference: null,
      ownReference: isRefund || type.kind === "CHARGEBACK" ? row.reference("Modification Reference") : null,
      batch: batchOf(row),
      closesBatch: closesBatch(row, type, money.net),
      isPaidOut: false,
      payoutDate: null,
      payoutReference: type.kind === "PAYOUT" ? payoutReferenceOf(row) : null,
      ...row.time("Creation Date", zone),
    };
  },
};

/** Each merchant account counts its own batches. */
function batchOf(row: Row): string | null {
  // A spreadsheet may have saved 7 as 7.0.
  const number = row.text("Batch Number")?.replace(/(?<=^\d+)[.,]00?$/, "") ?? null;
  const account = row.text("Merchant Account");
  return number && account ? `${number} (${account})` : number;
}

/** The part of "TX123XT batch 7, Shop" that the bank statement repeats. */
function payoutReferenceOf(row: Row): string | null {
  const text = row.text("Modification Reference");
  return text?.match(/\bTX\w+?XT\b/)?.[0] ?? text;
}

/** A batch ends in a payout, or in a transfer of its balance, which may be a debt, to the next one. */
function closesBatch(row: Row, { kind, isReversal }: LineType, net: number): boolean {
  if (kind !== "CARRY") return kind === "PAYOUT" && !isReversal;
  const direction = /\b(to|from) batch/i.exec(row.text("Modification Merchant Reference") ?? "")?.[1];
  return direction ? direction.toLowerCase() === "to" : net < 0;
}

function moneyOf(row: Row, { kind, isReversal }: LineType): LineMoney {
  const netCurrency = row.currency("Net Currency");
  const net = creditLessDebit(row, NET, netCurrency);
  if (!movesPrincipal(kind)) {
    const fee = kind === "FEE" ? -net : 0;
    return { amount: Math.abs(net), currency: netCurrency, gross: net + fee, fee, net, netCurrency };
  }

  // Files disagree on which gross column a charge goes in, so the direction comes from the type.
  const currency = row.currency("Gross Currency");
  const amount = Math.abs(creditLessDebit(row, GROSS, currency));
  const negative = Object.values(GROSS).find((column) => row.amountOrZero(column, currency) < 0);
  if (negative && kind === "CHARGE" && !isReversal) row.refuse(negative, "is negative on a charge");

  const gross = signed(amount, { kind, isReversal });
  const stated = statedFee(row, netCurrency);
  const fee = currency === netCurrency ? gross - net : stated;
  if (gross < 0 && net + stated > 0) row.refuse(netColumn(net), "is a credit on a row that takes money back");
  if (Math.abs(fee - stated) > ROUNDING && stated !== 0 && statesAllFees(row, netCurrency)) {
    const [expected, fees] = [gross - stated, stated].map((amount) => toDecimal({ amount, currency }));
    row.refuse(netColumn(net), `is not the gross less the fees of ${fees}, which is ${expected}`);
  }
  return { amount, currency, gross: net + fee, fee, net, netCurrency };
}

function netColumn(net: number): string {
  return net < 0 ? NET.debit : NET.credit;
}

function creditLessDebit(row: Row, columns: typeof NET, currency: string): number {
  if (!row.text(columns.debit) && !row.text(columns.credit)) {
    row.refuse(columns.credit, `is empty, and so is ${columns.debit}`);
  }
  const [debit, credit] = [row.amountOrZero(columns.debit, currency), row.amountOrZero(columns.credit, currency)];
  if (debit && credit) row.refuse(columns.credit, `stands beside a ${columns.debit}; a row cannot have both`);
  return credit - debit;
}

function statedFee(row: Row, currency: string): number {
  return row.amountOrZero(COMMISSION, currency) || sumOf(row, FEE_PARTS, currency);
}

/** Merchants choose their columns, and some products add amounts of their own between the gross and the net. */
function statesAllFees(row: Row, currency: string): boolean {
  if (OTHER_DEDUCTIONS.some((column) => /[1-9]/.test(row.text(column) ?? ""))) return false;
  const hasCommission = row.amountOrZero(COMMISSION, currency) !== 0;
  return hasCommission ? sumOf(row, FEE_PARTS, currency) === 0 : FEE_PARTS.every((column) => row.has(column));
}

function sumOf(row: Row, columns: string[], currency: string): number {
  return columns.reduce((sum, column) => sum + row.amountOrZero(column, currency), 0);
}
