import type { Readable } from "node:stream";
import type { ReportLayout } from "../contract/layouts.ts";
import { type Content, contentOf } from "../settlements/tabular/containers.ts";
import { BadFile } from "../settlements/tabular/errors.ts";
import { openTable } from "../settlements/tabular/table.ts";
import { adyenReport } from "./adyen/report.ts";
import { withinAmountLimits } from "./amount-limits.ts";
import { formatOf } from "./layouts/format.ts";
import { paypalReports } from "./layouts/paypal.ts";
import { plainReport } from "./layouts/plain.ts";
import type { Report, ReportFormat } from "./report.ts";
import { stripeBalanceHistory } from "./stripe/balance-history.ts";
import { stripeReport } from "./stripe/report.ts";

/** The first that fits a file reads it. So a user's layout can replace a shipped one, but not the reader of an adapter. */
export function reportFormats(layout?: ReportLayout | null): ReportFormat[] {
  const custom = layout ? [{ ...formatOf("custom", layout), isChosen: true }] : [];
  return [adyenReport, stripeReport, stripeBalanceHistory, ...custom, ...paypalReports, plainReport];
}

/** The caller destroys `source` when it is done. */
export async function openReport(
  source: Readable,
  timeZone: string,
  afterRow = 0,
  layout?: ReportLayout | null,
): Promise<Report> {
  return reportIn(await contentOf(source, "workbook"), timeZone, afterRow, layout);
}

export async function reportIn(
  content: Content,
  timeZone: string,
  afterRow = 0,
  layout?: ReportLayout | null,
): Promise<Report> {
  if (content.format !== "table") {
    throw new BadFile(
      `This is a bank statement in ${content.format}, not a PSP's report. ` +
        "It must go to a bank account: cuadre upload FILE --bank NAME.",
    );
  }
  const report: Report = openTable(await content.grids(layout?.encoding), reportFormats(layout), timeZone, afterRow);
  return { ...report, batches: withinAmountLimits(report.batches) };
}
