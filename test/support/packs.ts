import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { temporaryFolder } from "./cli.ts";

/** Asks for the close, and lets the function work until it has ended. */
export async function closeMonth(cuadre, month, request = {}) {
  const asked = await cuadre.ops.post(`/months/${month}/close`, request);
  if (asked.status !== 202) return asked.body;
  for (const _ of [1, 2]) await cuadre.lambdas.invoke("reconcile", {});
  return (await cuadre.ops.get(`/closes/${asked.body.id}`)).body;
}

export async function savePack(cuadre, { id }) {
  const folder = temporaryFolder();
  for (const { name, downloadUrl } of (await cuadre.ops.get(`/closes/${id}/files`)).body.data) {
    writeFileSync(join(folder, name), await (await fetch(downloadUrl)).text());
  }
  return folder;
}

export const textIn = (folder, name) => readFileSync(join(folder, name), "utf8");
export const rowsIn = (folder, name) => parse(textIn(folder, name), { columns: true });
export const contentsOf = (folder) => readdirSync(folder).map((name) => [name, textIn(folder, name)]);
