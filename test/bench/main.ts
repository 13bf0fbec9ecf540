import { fork } from "node:child_process";
import { writeFileSync } from "node:fs";
import { Argument, program } from "commander";
import { print, printJson, table } from "../../cli/output.ts";
import { benchmarks, targets } from "./benchmarks.ts";
import { chartOf } from "./chart.ts";

program
  .name("npm run bench --")
  .description("Measures Cuadre against baselines, on a PostgreSQL server of its own. It needs 12 GB of disk.")
  .addArgument(new Argument("[names...]", "only these").choices(Object.keys(benchmarks)))
  .option("--json", "print each figure by its name")
  .option("--chart <file>", "draw the flash sale as SVG")
  .parse();
const { json, chart } = program.opts();

function report({ flashSaleSeconds, ...figures }) {
  if (chart && flashSaleSeconds) writeFileSync(chart, chartOf(flashSaleSeconds));
  if (json) return printJson(figures);

  const names = [...Object.keys(targets), ...Object.keys(figures).filter((name) => !targets[name])].filter(
    (name) => name in figures,
  );
  const rows = names.map((name) => {
    const [value, target] = [figures[name], targets[name]];
    const shown = value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 2 : 0 });
    return [name, shown, target?.text ?? "", target?.holds(value) === false ? "MISSED" : ""];
  });
  print(table([["Figure", "Measured", "Target", ""], ...rows], [1]));
}

// A missed target is a figure like any other. Only a broken guarantee fails the command.
fork(new URL("run.ts", import.meta.url), program.args.length ? program.args : Object.keys(benchmarks), {
  stdio: ["ignore", "ignore", "inherit", "ipc"],
})
  .on("message", report)
  .on("exit", (status) => {
    process.exitCode = status ?? 1;
  });
