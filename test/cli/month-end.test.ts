import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startTriggers } from "../../infra/local/triggers.ts";
import { adyenPayout, IBAN, MAY, statement } from "../support/banks.ts";
import { cli, startCli, temporaryFile, temporaryFolder } from "../support/cli.ts";
import { test } from "../support/cuadre.ts";
import { contentsOf } from "../support/packs.ts";

test("a controller links the bank, loads a statement, closes the month and verifies its pack", {
  timeout: 120_000,
}, async ({ cuadre }) => {
  startTriggers(cuadre.cleanup, { ...cuadre, psp: cuadre.simulator });
  const { apiUrl: CUADRE_URL, operatorKey: CUADRE_OPERATOR_KEY } = cuadre.settings;
  const run = (...args) => startCli(args, { CUADRE_URL, CUADRE_OPERATOR_KEY }).finished;
  const [first, second] = [join(temporaryFolder(), "may"), temporaryFolder()];
  const close = (out, ...rest) => run("close", "--month", "2026-05", "--out", out, ...rest);

  await run("banks", "set", "main", "--number", IBAN, "--accounts", "adyen", "stripe");
  expect((await run("books", "--threshold", "eur=500", "JPY=70000", "--code", "bank=1100")).stdout).toMatch(
    /500.00 EUR, 70,000 JPY\n.*bank +1100/,
  );
  await run("upload", temporaryFile(adyenPayout(1, 100)), "--account", "adyen");
  const loaded = await run(
    "upload",
    temporaryFile(statement(MAY, 0, ["2026-05-05", 99, "TX1000XT"])),
    "--bank",
    "main",
  );
  expect(loaded.stdout).toContain("Loaded bank/main/file.csv: 1 entry.");

  expect(await close(first)).toMatchObject({ status: 1, stderr: expect.stringMatching(/1 break .*--carry-over/) });
  const [, hash] = /hash is (\w{64})/.exec((await close(first, "--carry-over", "The bank is asked")).stdout);
  expect([(await close(second)).status, contentsOf(second)]).toEqual([0, contentsOf(first)]);
  expect((await run("close", "--month", "2026-06", "--out", first)).stderr).toContain("holds another pack");

  expect(await cli("verify", first)).toMatchObject({ status: 0, stdout: expect.stringContaining(hash) });
  rmSync(join(first, "breaks.csv"));
  expect(await cli("verify", first)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("breaks.csv: It is missing."),
  });
});
