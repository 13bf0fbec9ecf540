import type { Dialect } from "../../infra/local/psp/dialect.ts";
import type { Entry } from "../../infra/local/psp/records.ts";
import type { Deed } from "./trade.ts";

const TIME = /\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/;
const SHORTFALL = 500;

/** The simulator's next report, with each row at its deed's time, and spoilt where a sale's fate says so. */
export function reportOf(dialect: Dialect, deeds: Deed[], closingOffsetMs: number): string {
  const deedOf = (text: string): Deed | undefined => deeds.find(({ paymentId }) => text.includes(paymentId));
  const batch = dialect.acquirer.books
    .closeBatch()
    .flatMap((entry) => spoil(entry, deedOf(`${entry.news.payment.ourId}`)));

  const rows = dialect.report(batch).split("\n");
  const isOfPayout = rows[0]?.split(",").map((column) => column.includes("automatic_payout")) ?? [];
  return rows
    .map((row) => {
      const offsetOf = (column: number): number =>
        (isOfPayout[column] ? undefined : deedOf(row))?.offsetMs ?? closingOffsetMs;
      return row
        .split(",")
        .map((cell, column) => cell.replace(TIME, (time) => move(time, offsetOf(column))))
        .join(",");
    })
    .join("\n");
}

export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

function move(time: string, offsetMs: number): string {
  return new Date(Date.parse(`${time}Z`) + offsetMs).toISOString().slice(0, 19).replace("T", " ");
}

function spoil(entry: Entry, deed: Deed | undefined): Entry[] {
  switch (deed?.sale.fate) {
    case "line missing":
      return [];
    case "line repeated":
      return [entry, { ...entry, id: `${entry.id}2` }];
    case "line differs":
      return [{ ...entry, gross: entry.gross - SHORTFALL }];
    default:
      return [entry];
  }
}
