import { createWriteStream } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { accessTo, ask, download, everyItem, pollUntil, type Target } from "../client.ts";
import { remote } from "../options.ts";
import { BadInput, money, print, printJson, table } from "../output.ts";

export function addSettlementCommands(program: Command): void {
  remote(program, "files", "list the settlement files, newest first").action(files);
  remote(program, "withdraw <file-id>", "take a settlement file out of the books, and wait until it is")
    .requiredOption("--reason <text>", "for the audit trail")
    .action(withdraw);
  remote(program, "download <file-id>", "save a settlement file as it came")
    .option("--out <path>", "where to (default: its own name, in this folder)")
    .action(save);
  remote(program, "payouts", "list the payouts with their status, newest first").action(payouts);
}

async function files(options: Target): Promise<void> {
  const found = await everyItem((page) => ask(accessTo(options), "listFiles", page));
  if (options.json) return printJson(found);
  const rows = found.map(({ id, status, rows, ...f }) => [id, status, `${rows}`, f.receivedAt, f.uploadedBy, f.key]);
  print(table([["Id", "Status", "Rows", "Received", "By", "File"], ...rows], [2]));
}

async function withdraw(id: string, { reason, ...options }: Target & { reason: string }): Promise<void> {
  const system = accessTo(options);
  await ask(system, "withdrawFile", { reason }, id);
  const file = await pollUntil(() =>
    ask(system, "getFile", {}, id).then((state) => (state.status === "WITHDRAWN" ? state : undefined)),
  );
  if (options.json) return printJson(file);
  print(`Withdrew ${file.key}. The books are as they would be without it.`);
  for (const { id, key, sha256, pspAccount, status } of await everyItem((page) => ask(system, "listFiles", page))) {
    if (status === "LOADED" && sha256 && sha256 === file.sha256 && pspAccount === file.pspAccount)
      print(`But the same file is still in force as ${key}, so its rows still count. Its id is ${id}.`);
  }
}

async function save(id: string, options: Target & { out?: string }): Promise<void> {
  const system = accessTo(options);
  const file = await ask(system, "getFile", {}, id);
  const { downloadUrl } = await ask(system, "downloadFile", {}, id);
  const body = await download(downloadUrl);

  const path = options.out ?? basename(file.key);
  await pipeline(body, createWriteStream(path, { flags: "wx" })).catch((error) => {
    throw error.code === "EEXIST" ? new BadInput(`${path} exists. Name another with --out.`) : error;
  });
  if (options.json) printJson({ path, sha256: file.sha256 });
  else print(`Saved ${path}.`);
}

async function payouts(options: Target): Promise<void> {
  const found = await everyItem((page) => ask(accessTo(options), "listPayouts", page));
  if (options.json) return printJson(found);
  const rows = found.map((paid) => [
    paid.date,
    paid.pspAccount,
    paid.reference,
    money(paid.amount, paid.currency),
    paid.status,
    paid.bankStatus,
  ]);
  print(table([["Date", "Account", "Payout", "Amount", "Status", "At the bank"], ...rows], [3]));
}
