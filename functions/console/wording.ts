// The API's own terms and sentences, as a person reads them.
import { day, SHORT_TIME, words } from "./format.ts";

const ACCOUNTS: Record<string, string> = {
  psp: "Held by",
  merchant: "Sales of",
  fees: "Fees of",
  conversion: "Conversions at",
  reserve: "Reserve at",
  adjustments: "Adjustments by",
  carried: "Carried over at",
  other_system: "Older system at",
  in_transit: "In transit from",
  write_offs: "Write-offs",
};

export function accountName(account: string): string {
  const [kind = "", owner = ""] = account.split(":");
  return `${ACCOUNTS[kind] ?? words(kind)} ${owner}`.trimEnd();
}

/** What stands in quotes, or in a file's name, is somebody's own text, and stays as it is. */
const REWRITES: [RegExp, (found: string, ...parts: string[]) => string][] = [
  [/(?<=as of )\d{4}-[\d-]+T[\d:.]+Z/, (time) => SHORT_TIME.format(new Date(time))],
  [/(?<=(?:payments of|entries of|between|\d and) )\d{4}-\d\d-\d\d/g, day],
  [/(?<=It must go to a \w+ account): cuadre upload.*/s, () => "."],
  [/(?<=ours is |^The order is )\w+/, (status) => words(status).toLowerCase()],
  [/^The last word from the PSP.*/s, () => "The payment's timeline has what the PSP last said."],
  [/replace it: cuadre upload.*/s, () => "use its Replace button."],
  [/withdraw it first: cuadre withdraw.*/s, () => "withdraw it first."],
  [/withdraw the file [\da-f-]{36} first/, () => "withdraw it there first"],
  [/(?<=^Loading it failed \d+ times in a row).*/s, () => ". An engineer can find the cause in the log."],
];

/** A break's detail, or a file's rejection. They are written for the command line too. */
export function forScreen(sentence: string): string {
  return REWRITES.reduce((text, [pattern, rewrite]) => text.replace(pattern, rewrite), sentence);
}
