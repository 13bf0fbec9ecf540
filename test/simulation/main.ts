import { writeFileSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";
import { count, print, progress, table } from "../../cli/output.ts";
import { Cleanup } from "../../infra/local/cleanup.ts";
import { scratchServer } from "../../infra/local/scratch.ts";
import { FAULTS } from "./chance.ts";
import { run } from "./run.ts";
import { soak } from "./soak/soak.ts";
import { createSoakWorld } from "./soak/world.ts";
import { createWorld } from "./world.ts";

const HISTORY_LINES = 40;
const JUMP = "(days pass)";

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Use a whole number from 1.");
  return Number(text);
}

function writable(path) {
  try {
    writeFileSync(path, "");
    return path;
  } catch (error) {
    throw new InvalidArgumentError(error.message);
  }
}

const options = new Command("npm run simulate --")
  .description("Drives the real service through seeded operations and faults, lets it settle, and judges the money.")
  .option("--seed <s>", "the first run's seed (default: 1)", wholeNumber)
  .option("--seeds <n>", "how many runs, each with the next seed (default: 3, or 1 with --seed or --soak)", wholeNumber)
  .option(
    "--operations <n>",
    "operations in each run; it fails if they are too few to meet every fault",
    wholeNumber,
    1_000,
  )
  .option(
    "--soak <seconds>",
    "instead, one run with many callers at once, over HTTP, with Valkey and kill -9",
    wholeNumber,
  )
  .option("--history <file>", "write every step of the last run to this file", writable)
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();

const fired = Object.fromEntries(Object.keys(FAULTS).map((fault) => [fault, 0]));
const crashedSites = new Map();
const total = (counts) => Object.values(counts).reduce((sum, times) => sum + times, 0);

async function simulate(serverUrl, seed) {
  const runCleanup = new Cleanup();
  cleanup.add(runCleanup.run);
  const world = await (options.soak ? createSoakWorld : createWorld)(runCleanup, serverUrl, seed);
  const { chance, judge, stage } = world;
  try {
    const onProgress = (done) => progress(`Seed ${seed}: ${count(done, "operation")}…`);
    const ended = await (options.soak
      ? soak(world, options.soak, onProgress)
      : run(world, options.operations, onProgress));
    const { operations = options.operations, payments, refunds, breaks, planted, blocks, reviews } = ended;
    progress("");
    const happened = [
      count(operations, "operation"),
      count(total(chance.fired), "fault"),
      count(payments.size, "payment"),
      count(refunds.size, "refund"),
      count(blocks, "block"),
      count(reviews, "review"),
      count(judge.declarations, "declaration"),
      count(breaks.length, "break"),
      `${count(planted, "planted difference")} found`,
    ];
    print(`Seed ${seed}: no violation. ${happened.join(", ")}.${options.soak ? "" : ` History ${chance.digest}.`}`);

    for (const [fault, times] of Object.entries(chance.fired)) fired[fault] = (fired[fault] ?? 0) + times;
    for (const [site, crashes] of stage?.sites ?? [])
      crashedSites.set(site, new Set([...(crashedSites.get(site) ?? []), ...crashes]));
    return true;
  } catch (error) {
    print(
      `Seed ${seed}: VIOLATION. ${"orderId" in error ? error.message : [error.stack, error.where].join("\n")}\n`,
      ...excerpt(chance.history, error.orderId),
    );
    if (error.others?.length) print("\nAlso:", ...error.others.slice(0, HISTORY_LINES).map(({ message }) => message));
    if (!options.soak) print(`\nTo repeat it: npm run simulate -- --seed ${seed} --operations ${options.operations}`);
    return false;
  } finally {
    if (options.history) writeFileSync(options.history, `${chance.history.join("\n")}\n`);
    await runCleanup.run();
  }
}

/** The steps that name the order, each with the faults and the answer under it; or else the last steps. */
function excerpt(history, orderId) {
  const steps = history
    .join("\n")
    .replace(/^ +! time jumped.*/gm, JUMP)
    .split(/\n(?! )/);
  const mentions = new RegExp(`${orderId}\\b`);
  const relevant = orderId
    ? steps.map((step) => (step.startsWith(JUMP) ? JUMP : step)).filter((step) => step === JUMP || mentions.test(step))
    : steps;
  const withoutRepeats = relevant.filter((step, index) => step !== relevant[index - 1]);
  return withoutRepeats.join("\n").split("\n").slice(-HISTORY_LINES);
}

function reportFaults() {
  const rows = Object.entries(fired)
    .filter(([, times]) => times || !options.soak)
    .map(([fault, times]) => [fault, times.toLocaleString("en")]);
  const crashedTwice = [...crashedSites.values()].filter(({ size }) => size === 2).length;
  print("", table([["Fault", "Fired"], ...rows, ["all", total(fired).toLocaleString("en")]], [1]));
  if (options.soak) return true;
  print(`\nCrashed both before and after ${crashedTwice} of the ${crashedSites.size} calls that were reached.`);

  const neverFired = Object.keys(fired).filter((fault) => !fired[fault]);
  if (neverFired.length) print(`FAILED: these never fired, so run more operations: ${neverFired.join("; ")}.`);
  return neverFired.length === 0;
}

const cleanup = new Cleanup();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => cleanup.run().finally(() => process.exit(130)));

let isSound = true;
try {
  const serverUrl = await scratchServer(cleanup);
  const { seed = 1, seeds = options.seed || options.soak ? 1 : 3 } = options;
  for (let index = 0; index < seeds; index++) isSound = (await simulate(serverUrl, seed + index)) && isSound;
  isSound &&= reportFaults();
} finally {
  await cleanup.run();
}
process.stdout.write("", () => process.exit(isSound ? 0 : 1));
