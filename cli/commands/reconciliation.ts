import type { Command } from "commander";
import type { Reconciliation } from "../../functions/contract/resources.ts";
import { accessTo, ask, everyItem, pollUntil, type Target } from "../client.ts";
import { instant, remote } from "../options.ts";
import { count, money, print, printJson, sums, table } from "../output.ts";

type BreakOptions = Target & Partial<Record<"status" | "reason" | "account" | "file" | "batch" | "reference", string>>;

const RUNS_SHOWN = 30;
const BREAKS_SHOWN = 50;

/** The commands for runs, breaks and balances. */
export function addReconciliationCommands(program: Command): void {
  const runs = program.command("runs").description("list and start reconciliation runs");
  remote(runs, "list", `list the last ${RUNS_SHOWN} runs, newest first`, { isDefault: true }).action(listRuns);
  remote(runs, "start", "start a run, and wait until it has finished")
    .option("--as-of <time>", "what the run takes for the present; a date is its start in UTC", instant)
    .action(startRun);

  remote(program, "breaks", "count the breaks by reason, and list them oldest first")
    .option("--status <status>", "SUSPECTED, OPEN, RESOLVED or UNRESOLVED", "UNRESOLVED")
    .option("--reason <reason>", "such as MISSING_AT_PSP")
    .option("--account <name>", "the PSP account")
    .option("--file <file-id>", "the settlement file")
    .option("--batch <name>", "the batch")
    .option("--reference <text>", "a PSP reference, or the id of an order or a payment")
    .action(breaks);
  remote(program, "reopen <break-id>", "undo a person's resolve or write-off")
    .requiredOption("--reason <text>", "for the audit trail")
    .action(reopen);

  remote(program, "balances", "print each account's debits less its credits")
    .option("--as-of <time>", "over the transfers before this time; a date is its start in UTC", instant)
    .action(balances);
}

function runTable(runs: Reconciliation[]): string {
  const rows = runs.map(({ id, createdAt, status, newLines, repairs, unresolvedBreaks }) =>
    [id, createdAt, status, newLines, repairs, unresolvedBreaks].map((cell) => cell?.toLocaleString("en") ?? null),
  );
  return table([["Id", "Started", "Status", "New lines", "Repairs", "Unresolved"], ...rows], [3, 4, 5]);
}

async function listRuns(options: Target): Promise<void> {
  const { data } = await ask(accessTo(options), "listReconciliations", { limit: RUNS_SHOWN });
  if (options.json) printJson(data);
  else print(data.length ? runTable(data) : "There has been no run yet.");
}

async function startRun({ asOf, ...options }: Target & { asOf?: string }): Promise<void> {
  const system = accessTo(options);
  const { id } = await ask(system, "startReconciliation", { asOf });
  const run = await pollUntil(() =>
    ask(system, "getReconciliation", {}, id).then((state) => (state.completedAt ? state : undefined)),
  );
  if (options.json) printJson(run);
  else print(runTable([run]));
}

async function breaks(options: BreakOptions): Promise<void> {
  const { status, reason, account: pspAccount, file: fileId, batch, reference: q } = options;
  const [system, filter] = [accessTo(options), { status, reason, pspAccount, fileId, batch, q } as object];
  if (options.json) return printJson(await everyItem((page) => ask(system, "listBreaks", { ...filter, ...page })));

  const { count: all, reasons } = await ask(system, "groupBreaks", filter);
  if (!all) return print("No break matches.");
  const { data } = await ask(system, "listBreaks", { ...filter, limit: BREAKS_SHOWN });
  const groups = reasons.map(({ key, count, totals }) => [key, count.toLocaleString("en"), sums(totals)]);
  const rows = data.map((found) => [
    ...[found.id, found.reason, found.status, found.orderId, found.pspReference],
    ...[money(found.internalAmount, found.currency), money(found.pspAmount, found.pspCurrency ?? found.currency)],
  ]);
  print(table([["Reason", "Breaks", "At stake"], ...groups], [1]), "");
  print(table([["Id", "Reason", "Status", "Order", "PSP reference", "Ours", "PSP"], ...rows], [5, 6]));
  if (all > data.length) print(`  and ${count(all - data.length, "more break")}; --json lists them all`);
}

async function reopen(id: string, { reason, ...options }: Target & { reason: string }): Promise<void> {
  const reopened = await ask(accessTo(options), "reopenBreak", { reason }, id);
  if (options.json) printJson(reopened);
  else print(`The ${reopened.reason} break is open again.`);
}

async function balances({ asOf, ...options }: Target & { asOf?: string }): Promise<void> {
  const answer = await ask(accessTo(options), "getBalances", { asOf });
  if (options.json) return printJson(answer);
  const rows = answer.data
    .filter(({ balance }) => balance)
    .map(({ account, balance, currency }) => [account, money(balance, currency)]);
  print(rows.length ? table([["Account", "Balance"], ...rows], [1]) : "Every account is at zero.");
}
