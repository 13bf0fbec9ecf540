import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startTriggers } from "../../infra/local/triggers.ts";
import { startCli, temporaryFile, temporaryFolder } from "../support/cli.ts";
import { test } from "../support/cuadre.ts";
import { plain } from "../support/files.ts";

const report = (fee) =>
  plain(
    `,FEE,${fee},EUR,2026-05-04T10:00:00Z,,`,
    "po_1,PAYOUT,9,EUR,2026-05-05T10:00:00Z,,",
    "X,CHARGE,7,EUR,2026-05-04T10:00:00Z,,",
  );

test("on a deployed system, the command line replaces, downloads and withdraws a file, reopens a break, lists runs, breaks and balances, and checks the books", async ({
  cuadre,
}) => {
  const { apiUrl: CUADRE_URL, operatorKey: CUADRE_OPERATOR_KEY } = cuadre.settings;
  const run = (...args) => startCli(args, { CUADRE_URL, CUADRE_OPERATOR_KEY }).finished;
  const wrong = await cuadre.upload(report(50));
  const [stray] = await cuadre.openBreaks();
  await cuadre.ops.post(`/breaks/${stray.id}/resolve`, { reason: "Known" });
  startTriggers(cuadre.cleanup, { ...cuadre, psp: cuadre.simulator });

  expect((await run("reopen", stray.id, "--reason", "Not so")).stdout).toContain("open again");
  const [runs, breaks, balances] = await Promise.all([run("runs"), run("breaks", "--reference", "X"), run("balances")]);
  expect(runs.stdout).toMatch(/COMPLETED +3 +0 +1/);
  expect(breaks.stdout).toMatch(new RegExp(`MISSING_INTERNAL +1 +7.00 EUR[^]*${stray.id} +MISSING_INTERNAL +OPEN`));
  expect(balances.stdout).toMatch(/bank +9.00 EUR\n +fees:stripe +50.00 EUR/);
  expect(JSON.parse((await run("runs", "start", "--json")).stdout)).toMatchObject({
    status: "COMPLETED",
    unresolvedBreaks: 1,
  });
  expect(await run("upload", temporaryFile(report(5)), "--account", "stripe")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`--replaces ${wrong.id}`),
  });
  const right = JSON.parse((await run("upload", temporaryFile(report(5)), "--replaces", wrong.id, "--json")).stdout);
  expect((await run("files")).stdout).toMatch(new RegExp(`${right.id} +LOADED[^]*${wrong.id} +WITHDRAWN`));
  expect((await run("payouts")).stdout).toMatch(/2026-05-05 +stripe +po_1 +9.00 EUR +PAID/);

  const saved = join(temporaryFolder(), "saved.csv");
  await run("download", wrong.id, "--out", saved);
  expect([readFileSync(saved, "utf8"), (await run("download", right.id, "--out", saved)).status]).toEqual([
    report(50),
    2,
  ]);

  expect([(await run("withdraw", `${right.id}?x`, "--reason", "No")).status, await cuadre.balance("bank")]).toEqual([
    2, 900,
  ]);
  expect((await run("withdraw", right.id, "--reason", "No")).status).toBe(0);
  expect([await cuadre.balances(), (await run("check")).status]).toEqual([{}, 0]);
});
