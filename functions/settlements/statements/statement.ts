import type { BankFormat } from "../tabular/containers.ts";

export interface StatementEntry {
  kind: "entry";
  /** YYYY-MM-DD. */
  bookedOn: string;
  /** In minor units of its statement's currency. Positive is money in. */
  amount: number;
  /**
   * One, or one for each detail of a batch entry whose details' amounts add up to the entry. `narrative` has the
   * counterparty's name, the remittance text and the references, with wrapped lines joined again.
   */
  parts: { amount: number; narrative: string }[];
}

/** Follows its entries. The pages of one statement are one statement. Pending entries are left out. */
export interface StatementSummary {
  kind: "statement";
  /** Such as "Line 12" or "Statement 2", for messages. */
  place: string;
  /** Null only for a CSV that does not say. */
  account: string | null;
  currency: string;
  /** The booking days that it speaks for, both included. */
  firstDay: string;
  lastDay: string;
  opening: number | null;
  closing: number | null;
  /** The bank's running number for it, which orders the statements of one day. */
  serial?: number;
  /** Set if it came in several. */
  pages?: Figures[];
}

/** Of a statement or a page. `debits` has no sign. */
export interface Figures {
  opening: number | null;
  closing: number | null;
  entries: number;
  credits: number;
  debits: number;
}

export interface Statements {
  format: BankFormat | "csv";
  /** Throws BadFile at the first thing that cannot be read, so nothing counts before the end. */
  batches: AsyncIterable<(StatementEntry | StatementSummary)[]>;
}
