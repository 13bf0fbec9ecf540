import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { temporaryFolder } from "./support/cli.ts";

const BACKEND = `
  import { readFileSync } from "node:fs";
  import { Cuadre, eventPattern, type Payment } from "cuadre";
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

async function packed() {
  const folder = temporaryFolder();
  await run(".", "npm", "pack", "--pack-destination", folder);
  return join(folder, `cuadre-${manifest.version}.tgz`);
}

async function gitUrl() {
  const folder = temporaryFolder();
  const files = (await run(".", "git", "ls-files", "--cached", "--others", "--exclude-standard")).trim().split("\n");
  for (const file of files.filter(existsSync)) cpSync(file, join(folder, file));
  await run(
    folder,
    "sh",
    "-c",
    "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test",
  );
  return `git+file://${folder}`;
}

async function up(app) {
  const { DATABASE_URL, ...env } = usersEnvironment();
  const system = spawn("npx", ["cuadre", "up", "--port", "0"], {
    cwd: app,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(system.stdout.resume(), "close");
  onTestFinished(() => process.kill(-system.pid, "SIGINT") && closed);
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

    await install(
      app,
      ...Object.keys(manifest.peerDependencies).map((name) => `${name}@${manifest.devDependencies[name]}`),
    );
    await run(app, "node", "--input-type=module", "--eval", APP);
    expect(readFileSync(join(app, "cdk.out/Team.template.json"), "utf8")).toContain("functions/handlers/api.handler");
  });
});
