import type { Money } from "../contract/money.ts";
import type { RecordKind } from "../contract/resources.ts";
import type { Layout } from "../settlements/tabular/layout.ts";
import type { Row } from "../settlements/tabular/row.ts";
import type { Table } from "../settlements/tabular/table.ts";

/** CARRY is a balance that the PSP moves from one batch to the next. */
export type LineKind =
  "CHARGE" | "REFUND" | "CHARGEBACK" | "FEE" | "PAYOUT" | "ADJUSTMENT" | "RESERVE" | "CARRY" | "UNRECOGNISED";

export interface LineType {
  kind: LineKind;
  /** It undoes an earlier line of the same kind. */
  isReversal: boolean;
}

/** `amount` and `currency` are the gross that the customer saw, without a sign. */
export interface SettlementLine extends LineType, Money {
  row: number;
  /** The PSP's own id for the line, where it gives one. */
  key: string | null;
  pspType: string;
  /** The id of our payment or refund, where the report echoes it. */
  ourId: string | null;
  /** The payment's, on a refund's line too. */
  pspReference: string | null;
  chargeReference: string | null;
  /** The refund's or the chargeback's. */
  ownReference: string | null;
  /** Before the fee, and signed. Like `fee` and `net`, it is in `netCurrency`. */
  gross: number;
  fee: number;
  net: number;
  netCurrency: string;
  batch: string | null;
  /** The PSP writes it when the batch is complete. */
  closesBatch: boolean;
  /** Its batch is an automatic payout, whose amount is the sum of such lines. Another payout's row can be one. */
  isPaidOut: boolean;
  /** When that automatic payout is due at the bank, as YYYY-MM-DD, where the report says. */
  payoutDate: string | null;
  /** On a PAYOUT row, the PSP's id of that payout. */
  payoutReference: string | null;
  occurredAt: number;
  /** How much later it may have been, where the report gives no seconds or no time of day. */
  slackMs: number;
}

export type LineMoney = Pick<SettlementLine, "amount" | "currency" | "gross" | "fee" | "net" | "netCurrency">;

/** A charge or refund as a user's own system has it. */
export interface ExportedRecord extends Money {
  row: number;
  kind: RecordKind;
  orderId: string | null;
  pspReference: string | null;
  refundReference: string | null;
  status: string;
  occurredAt: number;
}

export interface ReportFormat extends Layout<SettlementLine> {
  format: string;
  /** Without one of these, the report can be totalled but not matched. */
  matchColumns: string[];
}

export type Report = Table<SettlementLine, ReportFormat>;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

export function ourIdIn(row: Row, column: string): string | null {
  const text = row.text(column);
  return text && UUID.test(text) ? text : null;
}

export function movesPrincipal(kind: LineKind): boolean {
  return kind === "CHARGE" || kind === "REFUND" || kind === "CHARGEBACK";
}

/** As a change in what the PSP holds. */
export function signed(amount: number, { kind, isReversal }: LineType): number {
  return (kind === "CHARGE") === isReversal ? 0 - amount : amount;
}
