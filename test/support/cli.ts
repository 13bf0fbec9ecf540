import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished } from "vitest";

export const samples = process.env.CUADRE_SAMPLES;

export function startCli(args, environment = { DATABASE_URL: inject("serverUrl") }) {
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, TZ: process.env.TZ, ...environment };
  const child = spawn(process.execPath, ["cli/cuadre.js", ...args], { env });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].on("data", (text) => {
      output[name] += text;
    });
  }
  const finished = once(child, "close").then(([status]) => ({ status, ...output }));
  onTestFinished(() => child.kill() && finished);
  return { child, output, finished };
}

export function cli(...args) {
  return startCli(args).finished;
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "cuadre-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function temporaryFile(content, name = "file.csv") {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}
