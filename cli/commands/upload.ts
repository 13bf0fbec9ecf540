import { statSync } from "node:fs";
import { basename } from "node:path";
import { limits } from "../../functions/contract/limits.ts";
import type { SettlementFile } from "../../functions/contract/resources.ts";
import { accessTo, ask, type Target, uploadFile } from "../client.ts";
import { withFile } from "../files.ts";
import { BadInput, count, print, printJson, progress } from "../output.ts";

export async function upload(
  path: string,
  options: Target & { account?: string; bank?: string; replaces?: string },
): Promise<void> {
  const system = accessTo(options);
  const { replaces } = options;
  const replaced = replaces === undefined ? undefined : await ask(system, "getFile", {}, replaces);
  const { account, bank } = options.account || options.bank || !replaced ? options : accountOf(replaced);
  if (!account && !bank) throw new BadInput("Name the PSP account with --account, or the bank account with --bank.");

  const file = await withFile(path, (bytes, size) => {
    if (!statSync(path).isFile()) throw new BadInput(`${path}: Save it as a file first; an upload must know its size.`);
    if (size > limits.fileBytes) throw new BadInput(`${path}: The file is larger than ${limits.fileBytes} bytes.`);
    progress(`Uploading ${count(size, "byte")}…`);

    let shown = 0;
    const onProgress = (rows: number): void => {
      if (rows > shown) progress(`Loading: ${count(rows, "row")} read…`);
      shown = rows;
    };
    return uploadFile(system, {
      pspAccount: account,
      bankAccount: bank,
      replaces,
      fileName: basename(path),
      bytes,
      size,
      onProgress,
    });
  }).finally(() => progress(""));

  if (options.json) printJson(file);
  if (file.rejection) throw new BadInput(`${path} was rejected, and none of it was loaded. ${file.rejection}`);
  if (file.withdrawal)
    throw new BadInput(`${file.withdrawal.by} withdrew it while it was loading: ${file.withdrawal.reason}`);
  if (options.json) return;
  if (bank) print(`Loaded ${file.key}: ${file.rows.toLocaleString("en")} ${file.rows === 1 ? "entry" : "entries"}.`);
  else print(`Loaded ${file.key}: ${count(file.rows, "row")}, ${file.newRows?.toLocaleString("en")} of them new.`);
  if (replaced) print(`It replaces ${replaced.key}, which is withdrawn.`);
  else if (file.replacedRows) print(`It restates ${count(file.replacedRows, "row")} of earlier files.`);
  for (const payout of file.continuedPayouts) print(`It adds lines to the payout ${payout} of an earlier file.`);
  print(`Its id is ${file.id}.`);
}

function accountOf({ pspAccount, bankAccount }: SettlementFile): { account?: string; bank?: string } {
  return bankAccount ? { bank: bankAccount } : { account: pspAccount };
}
