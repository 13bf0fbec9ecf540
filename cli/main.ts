import { constants } from "node:os";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { timeZone } from "../functions/contract/schemas.ts";
import { Cleanup } from "../infra/local/cleanup.ts";
import { BadInput, EXIT, type ExitStatus, printable } from "./output.ts";

const cleanup = new Cleanup();

const home = (): Option => new Option("--home <dir>", "where the local system keeps its state").default(".cuadre");
const json = (): Option => new Option("--json", "print JSON, with amounts in minor units");
const zone = (): Option =>
  new Option("--timezone <zone>", "the zone of times that name none").default("UTC").argParser((name) => {
    if (!timeZone.safeParse(name).success)
      throw new InvalidArgumentError("Use an IANA zone, such as Europe/Amsterdam.");
    return name;
  });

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
    "\nExit status: 0 all is well, 1 breaks or violations were found, 2 bad input, 3 it could not run.",
  )
  .exitOverride();

program
  .command("up")
  .description("run the whole system on this machine, with a simulated PSP")
  .option("--port <n>", "the API's port; the simulator takes the next, and 0 picks free ones", port, 4100)
  .option("--sample-data", "fill an empty system with a week of payments, settlement files and breaks")
  .addOption(home())
  .action(async (options) => (await import("./commands/up.ts")).up(cleanup, options));

program
  .command("demo")
  .description("tell the story of a day's payments on a throwaway system")
  .action(async () => (await import("./commands/demo.ts")).demo(cleanup));

program
  .command("inspect")
  .description("read a settlement file and print its totals")
  .argument("<file>", "a report of Adyen or Stripe, or one in the plain layout")
  .addOption(zone())
  .addOption(json())
  .action(async (file, options) => (await import("./commands/inspect.ts")).inspect(file, options));

program
  .command("reconcile")
  .description("compare your own export with settlement files, on a throwaway database")
  .argument("<report...>", "the PSP's settlement files")
  .requiredOption("--ours <file>", "your export: order_id, psp_reference, amount, currency, created_at")
  .option("--from <time>", "the start of the period in which a record must have a line (default: the first charge)")
  .option("--to <time>", "its end; a date alone means the end of that day (default: the last charge)")
  .addOption(zone())
  .addOption(json())
  .action(async (reports, options) =>
    exitWith(await (await import("./commands/reconcile.ts")).reconcile(cleanup, reports, options)),
  );

program
  .command("upload")
  .description("put a settlement file in the bucket, and wait until it is loaded or rejected")
  .argument("<file>", "the settlement file")
  .requiredOption("--account <name>", "the PSP account that it belongs to")
  .addOption(home())
  .addOption(json())
  .action(async (file, options) => (await import("./commands/upload.ts")).upload(file, options));

program
  .command("import")
  .description("take over an older system's payments and refunds; safe to repeat")
  .argument("<file>", "your export, in the layout of reconcile --ours")
  .requiredOption("--merchant <id>", "the merchant that they belong to")
  .addOption(zone())
  .addOption(home())
  .addOption(json())
  .action(async (file, options) => (await import("./commands/import.ts")).importFile(file, options));

program
  .command("journal")
  .description("print the ledger's transfers as CSV, by posting date in the books' time zone")
  .option("--month <yyyy-mm>", "a whole month")
  .addOption(new Option("--from <date>", "or a first day").conflicts("month"))
  .addOption(new Option("--to <date>", "and a last one").conflicts("month"))
  .addOption(home())
  .action(async (options) => (await import("./commands/journal.ts")).journal(options));

program
  .command("check")
  .description("run the queries that must return no row")
  .addOption(home())
  .addOption(json())
  .action(async (options) => exitWith(await (await import("./commands/check.ts")).check(cleanup, options)));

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
