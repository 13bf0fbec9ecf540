import type { Readable } from "node:stream";
import { paymentStatuses, refundStatuses } from "../../contract/vocabulary.ts";
import { contentOf } from "../../settlements/tabular/containers.ts";
import { BadFile } from "../../settlements/tabular/errors.ts";
import type { Layout } from "../../settlements/tabular/layout.ts";
import type { Row } from "../../settlements/tabular/row.ts";
import { openTable } from "../../settlements/tabular/table.ts";
import { withinAmountLimits } from "../amount-limits.ts";
import { NEGATIVE_CHARGE } from "../layouts/money.ts";
import type { ExportedRecord } from "../report.ts";

const exportLayout: Layout<ExportedRecord> = {
  title: "an export of your own payments",
  requires: ["order_id", "psp_reference", ["amount", "amount_minor"], "currency", "created_at"],
  amountColumns: ["amount"],
  timeColumns: ["created_at"],

  read(row): ExportedRecord {
    const kind = oneOf(row, "type", ["CHARGE", "REFUND"]) ?? "CHARGE";
    const currency = row.currency("currency");
    const column = row.pick("amount", "amount_minor");
    const amount = column === "amount" ? row.amount(column, currency) : row.integer(column);
    if (kind === "CHARGE" && amount < 0) row.refuse(column, NEGATIVE_CHARGE);
    const status = oneOf(row, "status", [...new Set([...paymentStatuses, ...refundStatuses])]);

    return {
      row: row.number,
      kind,
      orderId: row.reference("order_id"),
      pspReference: row.reference("psp_reference"),
      refundReference: kind === "REFUND" ? row.reference("refund_reference") : null,
      amount: Math.abs(amount),
      currency,
      status: status ?? (kind === "CHARGE" ? "CAPTURED" : "SUCCEEDED"),
      occurredAt: row.time("created_at").occurredAt,
    };
  },
};

/** The `--ours` file. */
export async function openExport(source: Readable, timeZone: string): Promise<AsyncIterable<ExportedRecord[]>> {
  const content = await contentOf(source, "workbook");
  if (content.format !== "table") throw new BadFile(`This is a bank statement, not ${exportLayout.title}.`);
  return withinAmountLimits(openTable(await content.grids(), [exportLayout], timeZone).batches);
}

function oneOf<const Value extends string>(row: Row, column: string, values: Value[]): Value | undefined {
  const text = row.text(column)?.toUpperCase();
  if (!text) return undefined;
  return values.find((value) => value === text) ?? row.refuse(column, `is not one of ${values.join(", ")}`);
}
