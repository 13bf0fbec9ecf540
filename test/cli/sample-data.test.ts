import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli, startCli, temporaryFolder } from "../support/cli.ts";
import { client } from "../support/client.ts";

async function upWithSampleData(home) {
  const running = startCli(["up", "--port", "0", "--home", home, "--sample-data"], {});
  await expect
    .poll(() => running.output.stdout + running.output.stderr, { timeout: 120_000 })
    .toMatch(/curl |cuadre: /);
  expect(running.output.stderr).not.toContain("cuadre: ");
  const { apiUrl, operatorKey } = JSON.parse(readFileSync(join(home, "local.json"), "utf8"));
  const ops = client(`${apiUrl}/v1/ops`, operatorKey);
  return { ...running, get: async (path) => (await ops.get(path)).body };
}

test("sample data makes a week whose books hold, and is added only once", { timeout: 240_000 }, async () => {
  const home = temporaryFolder();
  const first = await upWithSampleData(home);

  const days = async () => (await first.get("/activity?period=month")).buckets.filter(({ totals }) => totals.length);
  await expect.poll(async () => (await days()).length).toBeGreaterThanOrEqual(6);
  const totals = (await days()).flatMap(({ totals }) => totals);
  expect(new Set(totals.map(({ outcome }) => outcome)).size).toBe(5);
  expect(new Set(totals.map(({ currency }) => currency)).size).toBe(5);

  const { data: breaks } = await first.get("/breaks");
  expect(breaks.map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(["AMOUNT_MISMATCH", "DUPLICATE_AT_PSP", "MISSING_AT_PSP", "CANCELLED_ORDER_CHARGED"]),
  );
  expect(breaks.length).toBeLessThan(15);
  expect(new Set(breaks.map(({ ageDays }) => ageDays)).size).toBeGreaterThan(3);
  expect((await cli("check", "--home", home)).status).toBe(0);

  const { data: hits } = await first.get("/merchants/shop-1/risk-rules/hits");
  expect([hits.find(({ rule }) => rule === "cardTesting.ip").hits, (await first.get("/reviews")).data.length]).toEqual([
    22, 3,
  ]);

  const payouts = (await first.get("/payouts")).data;
  expect(new Set(payouts.map(({ bankStatus }) => bankStatus))).toEqual(new Set(["RECEIVED", "IN_TRANSIT"]));
  const [month, out] = [payouts.at(-1).date.slice(0, 7), temporaryFolder()];
  expect(await cli("close", "--month", month, "--out", out, "--home", home)).toMatchObject({ status: 0 });
  expect(readFileSync(join(out, "payouts.csv"), "utf8")).toMatch(/,main,\d{4}-\d\d-\d\d,reference\n/);

  const payments = await first.get("/payments");
  first.child.kill();
  await first.finished;
  const second = await upWithSampleData(home);
  expect([second.output.stdout, await second.get("/payments")]).toEqual([
    expect.stringContaining("no sample data"),
    payments,
  ]);
});
