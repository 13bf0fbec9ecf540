import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { Command } from "commander";
import { print } from "../../cli/output.ts";
import { Cleanup } from "../../infra/local/cleanup.ts";
import { scratchDirectory } from "../../infra/local/scratch.ts";
import { guards } from "./guards.ts";

const program = new Command("npm run mutate --")
  .description("Removes one guard at a time from a copy of the code, and shows what catches it.")
  .argument("[names...]", "only the guards whose name holds one of these", [""])
  .option("--simulate", "also show whether the simulation alone catches each")
  .parse();

const chosen = guards.filter(({ name }) => program.processedArgs[0].some((words) => name.includes(words)));
if (chosen.length === 0)
  program.error(`No guard has that name. There are:\n${guards.map(({ name }) => name).join("\n")}`);

const cleanup = new Cleanup();
process.on("SIGINT", () => cleanup.run().finally(() => process.exit(130)));

mkdirSync(".cache", { recursive: true });

async function copyWith(edits) {
  const copy = await scratchDirectory(cleanup);
  for (const name of ["cli", "docs", "examples", "sdk", "functions", "infra", "sql", "test", "package.json"])
    cpSync(name, join(copy, name), { recursive: true });
  for (const name of ["node_modules", ".cache", ".git"]) symlinkSync(resolve(name), join(copy, name));

  for (const [file, from, to] of edits) {
    const parts = readFileSync(join(copy, file), "utf8").split(from);
    if (parts.length !== 2) throw new Error(`${file} must hold this once: ${from}`);
    writeFileSync(join(copy, file), parts.join(to));
  }
  return copy;
}

async function npm(cwd, ...args) {
  const child = spawn("npm", ["run", "-s", ...args], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  return (await Promise.all([text(child.stdout), once(child, "close")]))[0];
}

async function runTests(copy, ...names) {
  const files = names.flat().map((name) => `/${name}.test.ts`);
  await npm(copy, "test", "--", ...files, "--reporter=json", "--outputFile=results.json");
  const results = JSON.parse(readFileSync(join(copy, "results.json"), "utf8")).testResults.flatMap(
    (file) => file.assertionResults,
  );
  const named = (wanted) => results.filter(({ status }) => status === wanted).map(({ title }) => title);
  return { passed: named("passed"), failed: named("failed") };
}

const AT_ONCE = 2;
const waiting = [...chosen];
let survivors = 0;

async function tryWaitingGuards() {
  while (waiting.length) {
    const { name, tests, edits } = waiting.shift();
    const copy = await copyWith(edits);
    const { passed, failed } = await runTests(copy, tests);
    // If nothing passes, the edit broke the code and proves nothing about the guard.
    const isCaught = failed.length > 0 && passed.length > 0;
    if (!isCaught) survivors += 1;
    print(
      `${isCaught ? "caught  " : "SURVIVED"}  ${name}`,
      `          ${failed.length} of ${tests} fail${failed[0] ? `, such as: ${failed[0]}` : ""}`,
    );

    if (program.opts().simulate) {
      const violation = /^Seed \d+: VIOLATION.*/m.exec(await npm(copy, "simulate", "--", "--seeds", "3"));
      print(`          ${name}: ${violation?.[0] ?? "Three seeds of the simulation show no violation."}`);
    }
  }
}

try {
  const { failed } = await runTests(await copyWith([]), ...new Set(chosen.map(({ tests }) => tests)));
  if (failed.length) throw new Error(`With every guard in place, this fails already: ${failed[0]}`);
  await Promise.all(Array.from({ length: AT_ONCE }, tryWaitingGuards));
  print(`\n${chosen.length - survivors} of ${chosen.length} were caught.`);
} finally {
  await cleanup.run();
}
process.exitCode = survivors ? 1 : 0;
