import { type Command, InvalidArgumentError } from "commander";
import type { Books } from "../../functions/contract/closing.ts";
import { exponentOf, isCurrency } from "../../functions/contract/money.ts";
import { accessTo, ask, everyItem, type Target } from "../client.ts";
import { readStatementLayout } from "../layouts.ts";
import { remote } from "../options.ts";
import { money, print, printJson, sums, table } from "../output.ts";
import { run } from "./access.ts";

type BookOptions = Target & { timezone?: string; threshold?: [string, number][]; code?: [string, string][] };

/** The commands for bank accounts, fees, the books' settings and past closes. */
export function addBookCommands(program: Command): void {
  const banks = program.command("banks").description("list and set up bank accounts");
  remote(banks, "list", "list the bank accounts").action((options) => run(options, "listBankAccounts", {}));
  remote(banks, "set <name>", "create a bank account, or change the settings that you give")
    .option("--number <number>", "its IBAN, or the number that its statements give")
    .option("--accounts <names...>", "all the PSP accounts that pay into it")
    .option("--no-accounts", "none does")
    .option("--followed-from <date>", "earlier payouts are not waited for")
    .option("--layout <file>", "a JSON file that describes the bank's CSV")
    .option("--no-layout", "read only camt.053, MT940 and BAI2")
    .action(async (name, { number, accounts, followedFrom, ...options }) => {
      const layout = options.layout === false ? null : options.layout && (await readStatementLayout(options.layout));
      return run(
        options,
        "putBankAccount",
        { number, pspAccounts: accounts === false ? [] : accounts, followedFrom, layout },
        name,
      );
    });

  remote(program, "books", "show the books' settings, or change those that you give")
    .option("--timezone <zone>", "that of the books' days and months")
    .option(
      "--threshold <currency=amount...>",
      "such as EUR=500.00; a larger write-off needs a second operator",
      threshold,
    )
    .option("--code <account=code...>", "your own code for an account or a kind, such as fees=6100", pair)
    .action(books);
  remote(program, "fees", "show the effective fee rate by account and month").action(fees);

  remote(program, "closes", "list the closes with their packs' hashes, newest first").action(closes);
  remote(program, "reopen-month <yyyy-mm>", "reopen the last closed month; only an admin can")
    .requiredOption("--reason <text>", "for the audit trail and the next pack")
    .action(reopenMonth);
}

function pair(text: string, earlier: [string, string][] = []): [string, string][] {
  const [, name, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("Write it as name=value.");
  return [...earlier, [name, value]];
}

function threshold(text: string, earlier: [string, number][] = []): [string, number][] {
  const [, currency = "", whole, fraction = ""] = /^(\w+)=(\d{1,12})(?:\.(\d+))?$/.exec(text.toUpperCase()) ?? [];
  if (!isCurrency(currency) || fraction.length > exponentOf(currency)) {
    throw new InvalidArgumentError("Use a currency and an amount, such as EUR=500.00.");
  }
  return [...earlier, [currency, Number(whole + fraction.padEnd(exponentOf(currency), "0"))]];
}

async function books({ timezone: timeZone, threshold, code, ...options }: BookOptions): Promise<void> {
  const system = accessTo(options);
  let settings: Books = await ask(system, "getBooks", {});
  if (timeZone || threshold || code) {
    settings = await ask(system, "putBooks", {
      timeZone,
      writeOffThresholds: threshold && { ...settings.writeOffThresholds, ...Object.fromEntries(threshold) },
      accountCodes: code && { ...settings.accountCodes, ...Object.fromEntries(code) },
    });
  }
  if (options.json) return printJson(settings);
  const codes = Object.entries(settings.accountCodes).map(([account, own]) => [`Code of ${account}`, own]);
  print(
    table([["Time zone", settings.timeZone], ["Write-off thresholds", sums(settings.writeOffThresholds)], ...codes]),
  );
}

async function fees(options: Target): Promise<void> {
  const { data } = await ask(accessTo(options), "listFeeRates", {});
  if (options.json) return printJson(data);
  const rows = data.map(({ month, pspAccount, charges, fees, currency, percent }) => [
    ...[month, pspAccount, money(charges, currency), money(fees, currency)],
    percent === null ? null : `${percent.toFixed(2)}%`,
  ]);
  print(
    rows.length
      ? table([["Month", "Account", "Charges", "Fees", "Rate"], ...rows], [2, 3, 4])
      : "Nothing has settled yet.",
  );
}

async function closes(options: Target): Promise<void> {
  const found = await everyItem((page) => ask(accessTo(options), "listCloses", page));
  if (options.json) return printJson(found);
  const rows = found.map(({ month, status, operator, createdAt, packHash }) => [
    month,
    status,
    operator,
    createdAt,
    packHash,
  ]);
  print(
    rows.length ? table([["Month", "Status", "By", "Asked for", "Pack's hash"], ...rows]) : "No month has been closed.",
  );
}

async function reopenMonth(month: string, { reason, ...options }: Target & { reason: string }): Promise<void> {
  const reopened = await ask(accessTo(options), "reopenMonth", { reason }, month);
  if (options.json) printJson(reopened);
  else print(`${month} is open again. Its pack ${reopened.packHash} stays on record.`);
}
