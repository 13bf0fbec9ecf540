import { reportIn } from "../../functions/psp/open-report.ts";
import { statementsIn } from "../../functions/settlements/statements/open-statements.ts";
import { type StatementTotals, totalsOfStatements } from "../../functions/settlements/statements/totals.ts";
import { contentOf } from "../../functions/settlements/tabular/containers.ts";
import { type Totals, totalsOf } from "../../functions/settlements/totals.ts";
import { bridgeTable } from "../bridge-table.ts";
import { withFile } from "../files.ts";
import { readAnyLayout } from "../layouts.ts";
import { count, money, print, printJson, table } from "../output.ts";

const BATCHES_SHOWN = 10;
const STATEMENTS_SHOWN = 50;
const COLUMNS = ["charges", "refunds", "chargebacks", "fees", "payouts", "net"] as const;

export async function inspect(
  path: string,
  options: { timezone: string; layout?: string; json?: boolean },
): Promise<void> {
  const layout = options.layout === undefined ? {} : await readAnyLayout(options.layout);
  await withFile(path, async (bytes) => {
    const content = await contentOf(bytes, /\.zip$/i.test(path) ? "zip file" : "workbook");
    if (layout.statement || (content.format !== "table" && !layout.report)) {
      const totals = await totalsOfStatements(await statementsIn(content, layout.statement));
      return options.json ? printJson(totals) : showStatements(path, totals.format, totals.statements);
    }
    const report = await reportIn(content, options.timezone, 0, layout.report);
    const totals = await totalsOf(report);
    return options.json ? printJson(totals) : showReport(path, report.layout.title, totals);
  });
}

function showStatements(path: string, title: string, statements: StatementTotals[]): void {
  const rows = statements
    .slice(0, STATEMENTS_SHOWN)
    .map(({ account, currency, entries, opening, credits, debits, closing, remainder }) => [
      account,
      entries.toLocaleString("en"),
      ...[opening, credits, debits, closing, remainder].map((amount) => money(amount, currency)),
    ]);
  const header = ["Account", "Entries", "Opening", "Credits", "Debits", "Closing", "Remainder"];
  print(
    `Read ${count(statements.length, "statement")} of ${path} as ${title}.\n`,
    table([header, ...rows], [1, 2, 3, 4, 5, 6]),
  );
  if (statements.length > STATEMENTS_SHOWN)
    print(`\n${statements.length - STATEMENTS_SHOWN} more; --json lists them all.`);

  const unbalanced = statements.filter(({ remainder }) => remainder).length;
  if (unbalanced)
    print(`\nThe entries of ${count(unbalanced, "statement")} do not lead from the opening to the closing balance.`);
}

function showReport(path: string, title: string, totals: Totals): void {
  const rows = COLUMNS.flatMap((name) =>
    Object.entries(totals[name]).map(([currency, amount], index) => [index ? "" : name, money(amount, currency)]),
  );
  print(`Read ${count(totals.rows, "row")} of ${path} as ${title}.\n`, table(rows, [1]));
  const batches = totals.batches.filter(({ name }) => name !== null);
  for (const batch of batches.slice(0, BATCHES_SHOWN))
    print(`\nBatch ${batch.name}, from gross to payout:\n`, bridgeTable(batch));
  if (batches.length > BATCHES_SHOWN) print(`\n${batches.length - BATCHES_SHOWN} more; --json lists them all.`);

  for (const [type, rowCount] of Object.entries(totals.unrecognised)) {
    print(`\nThe type "${type}" of ${count(rowCount, "row")} is not known, and counts in the net only.`);
  }
}
