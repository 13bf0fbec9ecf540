import { createRequire } from "node:module";
import { constants } from "node:os";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { Cleanup } from "../infra/local/cleanup.ts";
import { addAccessCommands } from "./commands/access.ts";
import { addBookCommands } from "./commands/books.ts";
import { addDeliveryCommands } from "./commands/deliveries.ts";
import { addReconciliationCommands } from "./commands/reconciliation.ts";
import { addSettlementCommands } from "./commands/settlements.ts";
import { home, json, remote, url, zone } from "./options.ts";
import { BadInput, EXIT, type ExitStatus, printable } from "./output.ts";

const cleanup = new Cleanup();

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_534) throw new InvalidArgumentError("Use a number from 0 to 65534.");
  return Number(text);
}

function exitWith(status: ExitStatus): void {
  process.exitCode = status;
}

// Each command is loaded when it is asked for, so that reading a file does not wait for a whole system's code.
const program = new Command("cuadre")
  .description("Payments that are charged once, and books that agree with the PSP's.")
  .addHelpText(
    "after",
    `
To begin:
  cuadre demo                                  see what it does, on a throwaway system
  cuadre up --sample-data                      run it here, and open the console
  cuadre reconcile --ours ours.csv report.csv  compare two files, with no server

Commands talk to the system in --home. For a deployed one, set CUADRE_URL and CUADRE_OPERATOR_KEY.
Exit status: 0 all is well, 1 breaks or violations were found, 2 bad input, 3 it could not run.`,
  )
  .version(createRequire(import.meta.url)("../package.json").version)
  .showHelpAfterError("Add --help to see how it is used.")
  .exitOverride();

program
  .command("up")
  .description("run the whole system on this machine, with a simulated PSP")
  .option("--port <n>", "the API's port; the simulator takes the next, and 0 picks free ones", port, 4100)
  .option(
    "--sample-data",
    "fill an empty system with a week of payments, files, breaks and reviews, and a month that can be closed",
  )
  .addOption(home())
  .addOption(new Option("--temporary", "start empty, and keep nothing").conflicts("home"))
  .option("--json", "once it is ready, print what local.json holds, on one line")
  .action(async (options) => (await import("./commands/up.ts")).up(cleanup, options));

program
  .command("demo")
  .description("run a day's payments on a throwaway system")
  .action(async () => (await import("./commands/demo.ts")).demo(cleanup));

program
  .command("inspect")
  .description("read a settlement file or a bank statement, and print its totals")
  .argument("<file>", "a report of Adyen, Stripe or PayPal, one in the plain layout, or camt.053, MT940 or BAI2")
  .option("--layout <file>", "a JSON file that describes another PSP's report, or a bank's CSV")
  .addOption(zone())
  .addOption(json())
  .action(async (file, options) => (await import("./commands/inspect.ts")).inspect(file, options));

program
  .command("reconcile")
  .description("compare your own export with settlement files, on a throwaway database")
  .argument("<report...>", "the PSP's settlement files")
  .requiredOption("--ours <file>", "your export: order_id, psp_reference, amount, currency, created_at")
  .option("--layout <file>", "a JSON file that describes another PSP's report")
  .option("--from <time>", "the start of the period in which a record must have a line (default: the first charge)")
  .option("--to <time>", "its end; a date alone means the end of that day (default: the last charge)")
  .addOption(zone())
  .addOption(json())
  .action(async (reports, options) =>
    exitWith(await (await import("./commands/reconcile.ts")).reconcile(cleanup, reports, options)),
  );

remote(
  program,
  "upload",
  "put a settlement file or a bank statement in the bucket, and wait until it is loaded or rejected",
)
  .argument("<file>", "the file")
  .option("--account <name>", "the PSP account that a report belongs to")
  .addOption(new Option("--bank <name>", "or the bank account that a statement belongs to").conflicts("account"))
  .option("--replaces <file-id>", "withdraw that file in the same step; if this one is rejected, that one stays")
  .action(async (file, options) => (await import("./commands/upload.ts")).upload(file, options));

remote(program, "import", "take over an older system's payments and refunds; safe to repeat")
  .argument("<file>", "your export, in the layout of reconcile --ours")
  .requiredOption("--merchant <id>", "the merchant that they belong to")
  .addOption(zone())
  .action(async (file, options) => (await import("./commands/import.ts")).importFile(file, options));

program
  .command("journal")
  .description("print the ledger's transfers as CSV, by posting date in the books' time zone")
  .option("--month <yyyy-mm>", "a whole month")
  .addOption(new Option("--from <date>", "or a first day").conflicts("month"))
  .addOption(new Option("--to <date>", "and a last one").conflicts("month"))
  .addOption(home())
  .addOption(url())
  .action(async (options) => (await import("./commands/journal.ts")).journal(options));

remote(program, "close", "close a month, and save its pack; asked again, it saves the same pack")
  .requiredOption("--month <yyyy-mm>", "the month")
  .requiredOption("--out <dir>", "the folder for the pack")
  .option("--carry-over <reason>", "close it although it has unresolved breaks")
  .action(async (options) => exitWith(await (await import("./commands/closing.ts")).close(options)));

program
  .command("verify")
  .description("check that a month's pack is whole and adds up, with no server")
  .argument("<dir>", "the pack's folder")
  .addOption(json())
  .action(async (folder, options) => exitWith(await (await import("./commands/closing.ts")).verify(folder, options)));

remote(program, "check", "hold all of the books against the payments and the files in force").action(async (options) =>
  exitWith(await (await import("./commands/check.ts")).check(options)),
);

addSettlementCommands(program);
addReconciliationCommands(program);
addBookCommands(program);
addAccessCommands(program);
addDeliveryCommands(program);

async function runCommand(): Promise<void> {
  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) return exitWith(error.exitCode ? EXIT.badInput : EXIT.well);
    const { message, cause } = error as Error;
    console.error(printable(`cuadre: ${message}${cause instanceof Error ? ` (${cause.message})` : ""}`));
    exitWith(error instanceof BadInput ? EXIT.badInput : EXIT.couldNotRun);
  }
}

const interrupted = new Promise<void>((resolve) => {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // A signal is how `up` is meant to end.
      process.exitCode = program.args[0] === "up" ? EXIT.well : 128 + constants.signals[signal];
      resolve();
    });
  }
});
// The reader of a pipe may leave early, as `head` does.
process.stdout.on("error", () => {});

await Promise.race([runCommand(), interrupted]);
await cleanup.run();
process.stdout.write("", () => process.exit());
