import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { guards } from "../mutations/guards.ts";

function simulate(...options) {
  return new Promise((resolve) => {
    execFile("npm", ["run", "-s", "simulate", "--", ...options], (error, stdout) =>
      resolve({ status: error?.code ?? 0, stdout }),
    );
  });
}

test("three seeds meet every fault and end with no violation", { timeout: 300_000 }, async () => {
  const { status, stdout } = await simulate("--seeds", "3", "--operations", "600");
  expect(stdout.match(/^Seed \d: no violation/gm), stdout).toHaveLength(3);
  expect(status, stdout).toBe(0);
});

test("a seed repeats its history, and a run in which some fault never fired fails", { timeout: 300_000 }, async () => {
  const short = () => simulate("--seed", "2", "--operations", "120");
  const first = await short();
  expect(first).toEqual({ status: 1, stdout: expect.stringMatching(/History \w+.*never fired/s) });
  expect(await short()).toEqual(first);
});

test("each guard that `npm run mutate` removes is still where it looks", () => {
  for (const { name, edits } of guards) {
    for (const [file, text] of edits)
      expect(readFileSync(file, "utf8").split(text), `${name} in ${file}`).toHaveLength(2);
  }
});
