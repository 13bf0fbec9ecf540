import { hash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { MANIFEST } from "../../functions/closing/manifest.ts";
import { type Verdict, verifyPack } from "../../functions/closing/verify.ts";
import type { Close } from "../../functions/contract/closing.ts";
import { accessTo, ask, download, type OperatorAccess, pollUntil, type Target } from "../client.ts";
import { BadInput, count, EXIT, type ExitStatus, print, printJson, progress } from "../output.ts";

export async function close(options: Target & { month: string; out: string; carryOver?: string }): Promise<ExitStatus> {
  const [system, { month, out, carryOver }] = [accessTo(options), options];
  await prepareFolder(out, (await ask(system, "getChecklist", {}, month)).close);

  const { id } = await ask(system, "closeMonth", { carryOver }, month);
  progress(`Closing ${month}…`);
  const closed = await pollUntil(async () => {
    const state = await ask(system, "getClose", {}, id);
    return state.status === "QUEUED" || state.status === "WRITING" ? undefined : state;
  });
  if (!closed.refusal) await savePack(system, closed, out);
  progress("");

  if (options.json) printJson(closed);
  if (closed.refusal) {
    console.error(
      `cuadre: ${month} stays open. ${closed.refusal} \`cuadre breaks\` lists them. To close it anyway, give --carry-over REASON.`,
    );
    return EXIT.differences;
  }
  if (!options.json)
    print(
      `${month} is closed. Its pack is in ${out}; begin with report.html.`,
      `The pack's hash is ${closed.packHash}.`,
    );
  return EXIT.well;
}

/** Before anything is locked. The same pack may be written again, but not over another. */
async function prepareFolder(folder: string, known: Close | null): Promise<void> {
  await mkdir(folder, { recursive: true }).catch(({ code }) => {
    throw new BadInput(`${folder} cannot be made a folder (${code}).`);
  });
  const other = await readFile(join(folder, MANIFEST)).catch(() => undefined);
  if (other && (known?.status !== "CLOSED" || hash("sha256", other) !== known.packHash)) {
    throw new BadInput(`${folder} holds another pack. Name another folder with --out.`);
  }
}

async function savePack(system: OperatorAccess, { id, packHash }: Close, folder: string): Promise<void> {
  const listed = async () => (await ask(system, "listPackFiles", {}, id)).data;
  for (const place of (await listed()).keys()) {
    // An address lasts 15 minutes, which the files before it may have taken.
    const { name = "", downloadUrl = "" } = (await listed())[place] ?? {};
    await pipeline(await download(downloadUrl), createWriteStream(join(folder, name)));
  }
  const { faults, hash: found } = await verifyPack(folder);
  if (faults.length || found !== packHash)
    throw new Error(`The pack did not arrive whole. Ask again. ${faults.join(" ")}`);
}

export async function verify(folder: string, options: { json?: boolean }): Promise<ExitStatus> {
  const verdict = await verifyPack(folder);
  const ok = verdict.faults.length === 0;
  if (options.json)
    printJson({ ok, month: verdict.manifest?.month ?? null, hash: verdict.hash ?? null, faults: verdict.faults });
  else print(...(ok ? approval(verdict) : ["The pack fails.", ...verdict.faults.map((fault) => `  ${fault}`)]));
  return ok ? EXIT.well : EXIT.differences;
}

function approval({ manifest, hash }: Verdict): string[] {
  const previous = manifest?.previousPack;
  return [
    `The pack of ${manifest?.month} is whole, and its ${count(manifest?.files.length ?? 0, "file")} add up.`,
    `Its hash is ${hash}.`,
    "Compare that with the one that the system keeps (`cuadre closes`), or that was signed.",
    ...(previous ? [`It follows the pack of ${previous.month}, whose hash is ${previous.hash}.`] : []),
  ];
}
