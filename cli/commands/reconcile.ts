import { basename } from "node:path";
import { DateTime, Info } from "luxon";
import { knownTimeZone, savePspAccount } from "../../functions/access/accounts.ts";
import { type Database, openDatabase } from "../../functions/platform/database.ts";
import { migrate } from "../../functions/platform/migrations/migrate.ts";
import { NO_DEADLINE } from "../../functions/platform/time.ts";
import { openReport } from "../../functions/psp/open-report.ts";
import { openExport } from "../../functions/psp/plain/export.ts";
import { lightenForLoading } from "../../functions/reconciliation/agreeing-charges.ts";
import { type Comparison, compareExport, loadExport } from "../../functions/reconciliation/exports.ts";
import { type FileStore, loadDueFile, registerFile } from "../../functions/settlements/ingest.ts";
import { openStatements } from "../../functions/settlements/statements/open-statements.ts";
import { BadFile } from "../../functions/settlements/tabular/errors.ts";
import { parseTime } from "../../functions/settlements/tabular/times.ts";
import type { Cleanup } from "../../infra/local/cleanup.ts";
import { scratchDatabase, scratchServer } from "../../infra/local/scratch.ts";
import { breakTable } from "../break-table.ts";
import { withFile } from "../files.ts";
import { readReportLayout } from "../layouts.ts";
import { BadInput, count, EXIT, type ExitStatus, money, print, printJson, sums, table } from "../output.ts";

interface Options {
  ours: string;
  from?: string;
  to?: string;
  layout?: string;
  timezone: string;
  json?: boolean;
}

const ACCOUNT = "reports";
const RECORDS_SHOWN = 50;

export async function reconcile(cleanup: Cleanup, reports: string[], options: Options): Promise<ExitStatus> {
  const asked = { from: periodEnd("from", options), to: periodEnd("to", options) };
  if (asked.from && asked.to && asked.from > asked.to) throw new BadInput("--from lies after --to.");
  const layout = options.layout === undefined ? null : await readReportLayout(options.layout);

  const db = openDatabase({ url: await scratchDatabase(cleanup, await scratchServer(cleanup)) });
  cleanup.add(() => void db.close());
  await migrate(db);
  const timeZone = await knownTimeZone(db, options.timezone);
  if (!timeZone) throw new BadInput(`--timezone ${options.timezone} is not known to PostgreSQL.`);
  await savePspAccount(db, ACCOUNT, { timeZone, layout });
  await lightenForLoading(db);

  // Side by side, so that the database stores one while the other is read.
  const loads = await Promise.allSettled([
    withFile(options.ours, async (bytes) => loadExport(db, ACCOUNT, await openExport(bytes, options.timezone))),
    loadFiles(db, reports),
  ]);
  for (const load of loads) if (load.status === "rejected") throw load.reason;

  const comparison = await compareExport(db, asked);
  if (options.json) printJson({ ...comparison, note: MAY_BE_LATER });
  else show(comparison, options.timezone);
  return comparison.breaks.length ? EXIT.differences : EXIT.well;
}

function periodEnd(name: "from" | "to", options: Options): Date | null {
  const text = options[name];
  if (!text) return null;
  try {
    const zone = Info.normalizeZone(options.timezone);
    const time = DateTime.fromMillis(parseTime(text, zone), { zone });
    return (name === "to" && !text.includes(":") ? time.endOf("day") : time).toJSDate();
  } catch {
    throw new BadInput(`--${name} must be a date such as 2027-01-31, or a time such as 2027-01-31T18:00:00+01:00.`);
  }
}

async function loadFiles(db: Database, paths: string[]): Promise<void> {
  for (const [index, path] of paths.entries()) await loadFile(db, path, String(index));
}

function loadFile(db: Database, path: string, version: string): Promise<void> {
  return withFile(path, async (source, bytes) => {
    const arrival = { key: `${ACCOUNT}/${basename(path)}`, version, bytes, receivedAt: new Date() };
    const id = await registerFile(db, arrival);
    const store: FileStore = {
      open: ({ timeZone, layout }) => openReport(source, timeZone, 0, layout),
      openStatements: () => openStatements(source),
    };
    const file = await loadDueFile(db, store, NO_DEADLINE, id);
    if (file?.rejection) throw new BadFile(file.rejection);
  });
}

const MAY_BE_LATER = "A record that is missing here may be in a later report.";

function show(comparison: Comparison, zone: string): void {
  const {
    period,
    matched,
    breaks,
    outsidePeriodRecords: outside,
    outsidePeriodTotals: totals,
    notCompared,
  } = comparison;
  const time = (date: Date | null): string =>
    date ? DateTime.fromJSDate(date, { zone }).toFormat("yyyy-MM-dd HH:mm:ss") : "any time";

  if (!period.from || !period.to) print("The reports have no rows.");
  print(`Period: ${time(period.from)} to ${time(period.to)} (${zone}). ${MAY_BE_LATER}`);
  print(
    `${matched.toLocaleString("en")} matched, ${count(breaks.length, "break")}, ${outside.length.toLocaleString("en")} outside the period.`,
  );
  if (breaks.length) print("", breakTable(breaks));

  if (outside.length) {
    const rows = outside
      .slice(0, RECORDS_SHOWN)
      .map((record) => [
        record.kind,
        record.orderId,
        record.pspReference,
        money(record.amount, record.currency),
        time(record.createdAt),
      ]);
    print(
      "\nOutside the period, and in none of the reports:\n",
      table([["Kind", "Order", "PSP reference", "Ours", "Created"], ...rows], [3]),
      ...(outside.length > RECORDS_SHOWN
        ? [`  and ${outside.length - RECORDS_SHOWN} more; --json lists them all`]
        : []),
      `\n  Charges: ${sums(totals.charges)}. Refunds: ${sums(totals.refunds)}.`,
    );
  }

  const skipped = Object.entries(notCompared).map(([kind, lines]) => count(lines, `${kind.toLowerCase()} row`));
  if (skipped.length) print(`\nNot compared, as an export has no such records: ${skipped.join(", ")}.`);
}
