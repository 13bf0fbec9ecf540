import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { RELEASE_SCHEMA } from "../../functions/platform/release.ts";
import { readReleaseCode } from "../../functions/platform/release-code.ts";
import manifest from "../../package.json" with { type: "json" };
import { temporaryFolder } from "../support/cli.ts";

const BACKEND = `
  import { readFileSync } from "node:fs";
  import { Cuadre, eventPattern, type Payment } from "cuadre";
  import { startCuadre } from "cuadre/testing";
  await (await startCuadre()).stop();
  const { apiUrl: url, merchants: [{ id, apiKey }] } = JSON.parse(readFileSync(".cuadre/local.json", "utf8"));
  const order = { orderId: "1", amount: 1000, currency: "EUR", source: "tok_visa" };
  const payment: Payment = await new Cuadre({ url, apiKey }).pay(order, { idempotencyKey: "1" });
  // @ts-expect-error: the types are real.
  const wrong: number = payment.status;
  console.log(payment.status, eventPattern(id).source[0], (await fetch(url + "/console")).status);`;

const APP = `
  import { App, Stack } from "aws-cdk-lib";
  import { Vpc } from "aws-cdk-lib/aws-ec2";
  import { Cuadre } from "cuadre/aws";
  const app = new App({ outdir: "cdk.out" });
  const stack = new Stack(app, "Team");
  new Cuadre(stack, "Payments", { vpc: new Vpc(stack, "Vpc") });
  app.synth();`;

// npm tells its scripts of the checkout, and a user's shell knows nothing of that.
const usersEnvironment = () => ({
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_|^NODE_(ENV|PATH)$/.test(name))),
  DATABASE_URL: inject("serverUrl"),
});
const run = async (cwd, program, ...args) =>
  (await promisify(execFile)(program, args, { cwd, env: usersEnvironment() })).stdout;
const install = (app, ...packages) => run(app, "npm", "install", "--prefer-offline", "--no-audit", ...packages);

async function freshClone() {
  const folder = temporaryFolder();
  const files = (await run(".", "git", "ls-files", "--cached", "--others", "--exclude-standard")).trim().split("\n");
  for (const file of files.filter(existsSync)) cpSync(file, join(folder, file));
  await run(
    folder,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test",
  );
  return folder;
}

async function packed() {
  const folder = await freshClone();
  await run(folder, "npm", "pack", "--prefer-offline");
  return join(folder, `cuadre-${manifest.version}.tgz`);
}

const gitUrl = async () => `git+file://${await freshClone()}`;
const pinned = (names) => names.map((name) => `${name}@${manifest.devDependencies[name]}`);

async function up(app) {
  const { DATABASE_URL, ...env } = usersEnvironment();
  const system = spawn("npx", ["cuadre", "up", "--port", "0"], {
    cwd: app,
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  // It closes once all that npx started has ended.
  const closed = once(system.stdout.resume(), "close");
  onTestFinished(() => system.kill() && closed, 30_000);
  await expect.poll(() => existsSync(join(app, ".cuadre/local.json")), { timeout: 90_000 }).toBe(true);
}

// Each installs from the registry, so only .ci/run asks for them.
describe.runIf(process.env.CUADRE_TEST_PACKAGE)("installed outside the checkout", { timeout: 400_000 }, () => {
  test.for([
    ["npm pack", packed],
    ["a git URL", gitUrl],
  ])("from %s, the commands, the client and the construct work", async ([, source]) => {
    const app = temporaryFolder();
    writeFileSync(join(app, "package.json"), '{ "type": "module", "private": true }');
    await install(app, await source());
    expect(existsSync(join(app, "node_modules/aws-cdk-lib"))).toBe(false);

    const { packages } = JSON.parse(readFileSync(join(app, "node_modules/.package-lock.json"), "utf8"));
    expect(Object.keys(packages).length).toBeLessThanOrEqual(20);
    expect(Object.keys(packages).join()).not.toMatch(/esbuild|tsx|typescript/);
    expect(Number.parseInt(await run(app, "du", "-sk", "node_modules"), 10) * 1024).toBeLessThanOrEqual(40e6);
    const notices = readFileSync(join(app, "node_modules/cuadre/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const name of ["preact", "stripe", "fastify", "pg-types"]) {
      expect(notices.split(/^===== /m).find((notice) => notice.startsWith(`${name} `))).toMatch("Copyright");
    }

    const files = ["ours", "report"].map((name) => `node_modules/cuadre/examples/${name}.csv`);
    await expect(run(app, "npx", "cuadre", "reconcile", "--ours", ...files)).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringContaining("4 matched, 2 breaks"),
    });

    await up(app);
    writeFileSync(join(app, "backend.ts"), BACKEND);
    const types = ["--types", "node", "--typeRoots", resolve("node_modules/@types")];
    await run(app, resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", ...types, "backend.ts");
    expect(await run(app, "node", "backend.js")).toBe("CAPTURED cuadre 200\n");

    await install(app, ...pinned(Object.keys(manifest.peerDependencies)));
    await run(app, "node", "--input-type=module", "--eval", APP);
    expect(readFileSync(join(app, "cdk.out/Team.template.json"), "utf8")).toContain("functions/handlers/api.handler");
    const isMigrator = (asset) => existsSync(join(app, "cdk.out", asset, "functions/handlers/migrate.mjs"));
    const migrator = join(app, "cdk.out", readdirSync(join(app, "cdk.out")).find(isMigrator));
    expect(readReleaseCode(migrator).schema).toBe(RELEASE_SCHEMA);

    // Both installs hold the same files, and this part is slow.
    if (source !== packed) return;
    const example = "node_modules/cuadre/examples/order-service";
    const [, needs] = /^npm install (.+)$/m.exec(readFileSync(join(app, example, "README.md"), "utf8"));
    await install(app, ...pinned(needs.split(" ")));
    const orders = (...args) => run(app, "node", "--import", "tsx", `${example}/local/main.ts`, ...args);
    await orders("place", "ORD-1", "2500", "EUR");
    await orders("checkout", "ORD-1");
    expect(await orders("show", "ORD-1")).toContain("payment_pending");
    await run(app, "node", "--import", "tsx", `${example}/aws/app.ts`);
  });
});
