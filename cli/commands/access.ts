import { type Command, InvalidArgumentError, Option } from "commander";
import { operatorRoles } from "../../functions/contract/vocabulary.ts";
import { accessTo, ask, type Input, type RouteName, type Target } from "../client.ts";
import { readPriceList, readReportLayout } from "../layouts.ts";
import { remote, wholeNumber } from "../options.ts";
import { print, printJson, table } from "../output.ts";

/** The commands for PSP accounts, merchants, their keys, and operators. */
export function addAccessCommands(program: Command): void {
  const accounts = program.command("accounts").description("list and set up PSP accounts");
  remote(accounts, "list", "list the accounts").action((options) => run(options, "listPspAccounts", {}));
  remote(
    accounts,
    "set <name>",
    "create an account, or change the settings that you give; its credentials go in the PSP secret",
  )
    .option("--timezone <zone>", "that of its reports and business days")
    .option("--lag <days>", "the business days that a payment has to settle", wholeNumber)
    .option("--starts-on <date>", "what lies before belongs to an older system")
    .option("--shared", "an older system still uses it")
    .option("--no-shared", "it has stopped")
    .option("--paused", "merchants are told to check out with their next account")
    .option("--no-paused", "no longer")
    .option("--layout <file>", "a JSON file that describes its reports")
    .option("--no-layout", "read only the formats that Cuadre knows")
    .option("--prices <file>", "a JSON file with the fees that you have agreed")
    .option("--no-prices", "do not check its fees")
    .option("--reporting-merchant <id>", "the merchant that may report the payments which it takes there itself")
    .option("--no-reporting-merchant", "none may")
    .action(async (name, options) => {
      const { timezone: timeZone, lag: lagBusinessDays, startsOn, shared: isShared, paused: isPaused } = options;
      const layout = options.layout === false ? null : options.layout && (await readReportLayout(options.layout));
      const prices = options.prices === false ? null : options.prices && (await readPriceList(options.prices));
      const reportingMerchant = options.reportingMerchant === false ? null : options.reportingMerchant;
      const settings = { timeZone, lagBusinessDays, startsOn, isShared, isPaused, layout, prices, reportingMerchant };
      return run(options, "putPspAccount", settings, name);
    });

  const merchants = program.command("merchants").description("list, create and change merchants");
  remote(merchants, "list", "list the merchants").action((options) => run(options, "listMerchants", {}));
  remote(merchants, "create <id>", "add a merchant, and print its first key")
    .requiredOption("--account <name>", "the PSP account that it charges through")
    .action((id, options) => run(options, "createMerchant", { id, pspAccount: options.account }));
  remote(merchants, "set <id>", "change a merchant; in force within 30 seconds")
    .option("--account <name>", "the PSP account of its new payments")
    .option(
      "--accounts <names...>",
      "or several, the preferred one first; adyen:EUR,GBP limits one to those currencies",
    )
    .option("--rate <n>", "its requests a second", wholeNumber)
    .action((id, options) =>
      run(
        options,
        "updateMerchant",
        {
          pspAccount: options.account,
          pspAccounts: options.accounts?.map(accountInUse),
          requestsPerSecond: options.rate,
        },
        id,
      ),
    );

  const keys = program.command("keys").description("create, rotate and revoke a merchant's keys");
  remote(keys, "list <merchant>", "list its keys, each with its last four characters").action((merchant, options) =>
    run(options, "listMerchantKeys", {}, merchant),
  );
  remote(keys, "create <merchant>", "add a key beside the others").action((merchant, options) =>
    run(options, "createMerchantKey", {}, merchant),
  );
  remote(keys, "rotate <merchant>", "add a key, and let the others expire once you have had time to deploy it")
    .option("--grace <hours>", "how long the others go on working; 0 if one has leaked", graceHours, 24)
    .action((merchant, options) =>
      run(options, "createMerchantKey", { retireOthersInSeconds: options.grace * 3_600 }, merchant),
    );
  remote(
    keys,
    "revoke <merchant> <key-id>",
    "stop a key, for new payments within 20 seconds; `keys list` has its id",
  ).action((merchant, keyId, options) => run(options, "revokeMerchantKey", {}, merchant, keyId));

  const operators = program.command("operators").description("give people keys of their own");
  remote(operators, "list", "list the operators").action((options) => run(options, "listOperators", {}));
  remote(operators, "add <name>", "add an operator, and print their key")
    .addOption(
      new Option("--role <role>", "support refunds and replays; finance resolves and writes off")
        .choices(operatorRoles)
        .makeOptionMandatory(),
    )
    .action((name, options) => run(options, "createOperator", { name, role: options.role }));
  remote(operators, "remove <name>", "stop an operator's key at once").action((name, options) =>
    run(options, "removeOperator", {}, name),
  );
}

function accountInUse(text: string): string | { name: string; currencies: string[] } {
  const [name = "", currencies] = text.split(":");
  return currencies ? { name, currencies: currencies.split(",") } : name;
}

function graceHours(text: string): number {
  if (wholeNumber(text) > 720) throw new InvalidArgumentError("Use 720 hours at most.");
  return Number(text);
}

/** Calls a route, and prints its record, or its list of them. */
export async function run<Name extends RouteName>(
  options: Target,
  name: Name,
  input: Input<Name>,
  ...ids: string[]
): Promise<void> {
  const answer = (await ask(accessTo(options), name, input, ...ids)) as { data?: object[]; apiKey?: string };
  const { data, apiKey, ...record } = answer;
  if (options.json) return printJson(data ? { data } : answer);

  const items = data ?? [record];
  const rows = items.map((item) => Object.values(item).map(inBrief));
  print(items[0] ? table([Object.keys(items[0]), ...rows]) : "There are none.");
  if (apiKey) print("\nThe key, which is shown only this once:\n", `  ${apiKey}`);
}

/** A layout is shown by its name, and a price list by its currencies. */
function inBrief(value: unknown): string | null {
  if (Array.isArray(value)) return value.map(inBrief).join() || null;
  const { name, currencies } = Object(value);
  if (Array.isArray(currencies)) return `${name} (${currencies.join(" ")})`;
  return (name ?? (currencies ? Object.keys(currencies) : value))?.toString() || null;
}
