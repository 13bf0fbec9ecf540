import { type Command, type CommandOptions, InvalidArgumentError, Option } from "commander";
import { timeZone } from "../functions/contract/fields.ts";

export const home = (): Option =>
  new Option("--home <dir>", "where the local system keeps its state").default(".cuadre");
export const json = (): Option => new Option("--json", "print JSON, with amounts in minor units");

export const zone = (): Option =>
  new Option("--timezone <zone>", "the zone of times that name none").default("UTC").argParser((name) => {
    if (!timeZone.safeParse(name).success)
      throw new InvalidArgumentError("Use an IANA zone, such as Europe/Amsterdam.");
    return name;
  });

export const url = (): Option =>
  new Option("--url <address>", "a deployed system, with your key in CUADRE_OPERATOR_KEY")
    .env("CUADRE_URL")
    .conflicts("home");

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Use a whole number.");
  return Number(text);
}

export function instant(text: string): string {
  return /^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00:00Z` : text;
}

/** A command that talks to a running system, local or deployed. */
export function remote(parent: Command, usage: string, description: string, options?: CommandOptions): Command {
  return parent.command(usage, options).description(description).addOption(home()).addOption(url()).addOption(json());
}
