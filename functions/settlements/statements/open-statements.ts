import type { Readable } from "node:stream";
import type { StatementLayout } from "../../contract/layouts.ts";
import { reportFormats } from "../../psp/open-report.ts";
import type { Text } from "../tabular/bytes.ts";
import { type BankFormat, type Content, contentOf } from "../tabular/containers.ts";
import { BadFile } from "../tabular/errors.ts";
import { layoutIn } from "../tabular/layout.ts";
import { openTable } from "../tabular/table.ts";
import { Bai2Reader } from "./bai2.ts";
import { bankTable, readBankRows } from "./bank-table.ts";
import { readCamt } from "./camt.ts";
import { Mt940Reader } from "./mt940.ts";
import { joinPages, type Read } from "./pages.ts";
import { readRecords } from "./records.ts";
import type { Statements } from "./statement.ts";

const READERS: Record<BankFormat, (text: Text) => AsyncIterable<Read[]>> = {
  "camt.053": readCamt,
  mt940: (text) => readRecords(text, new Mt940Reader()),
  bai2: (text) => readRecords(text, new Bai2Reader()),
};

/** `layout` is for a table; the banks' own formats need none. The caller destroys `source` when it is done. */
export async function openStatements(source: Readable, layout?: StatementLayout): Promise<Statements> {
  return statementsIn(await contentOf(source, "zip file"), layout);
}

export async function statementsIn(content: Content, layout?: StatementLayout): Promise<Statements> {
  if (content.format !== "table") return { format: content.format, batches: joinPages(readDocuments(content)) };

  const grids = await content.grids(layout?.encoding);
  const report = layoutIn(grids, reportFormats());
  if (report) {
    throw new BadFile(
      `This has the header of ${report.title}, so it is a PSP's report and not a bank statement. ` +
        "It must go to a PSP account: cuadre upload FILE --account NAME.",
    );
  }
  if (!layout) throw new BadFile("The file is not camt.053, MT940 or BAI2. A bank's CSV or workbook needs a layout.");
  // Only the day of a row is read, so the zone makes no difference.
  const { batches } = openTable(grids, [bankTable(layout)], "UTC");
  return { format: "csv", batches: joinPages(readBankRows(batches, layout)) };
}

/** Within a zip file, each place begins with its document's path. */
async function* readDocuments({ format, documents }: Extract<Content, { format: BankFormat }>): AsyncGenerator<Read[]> {
  for await (const { path, text } of documents) {
    const prefix = path ? `${path}: ` : "";
    try {
      for await (const items of READERS[format](text)) {
        yield items.map((item) => (item.kind === "page" ? { ...item, place: prefix + item.place } : item));
      }
    } catch (error) {
      throw error instanceof BadFile ? new BadFile(prefix + error.message) : error;
    }
  }
}
