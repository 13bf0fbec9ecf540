import { join, resolve } from "node:path";
import type { Cleanup } from "../../infra/local/cleanup.ts";
import { createHome, type LocalSettings, readSettings, removeSettings, writeSettings } from "../../infra/local/home.ts";
import { startCluster } from "../../infra/local/postgres.ts";
import { scratchDatabase, scratchDirectory, scratchServer } from "../../infra/local/scratch.ts";
import { startSystem } from "../../infra/local/system.ts";
import { startTriggers } from "../../infra/local/triggers.ts";
import { ask } from "../client.ts";
import { BadInput, print, table } from "../output.ts";
import { addSampleWeek } from "../sample-data/week.ts";

interface Options {
  port: number;
  home: string;
  temporary?: boolean;
  sampleData?: boolean;
  json?: boolean;
}

export async function up(cleanup: Cleanup, options: Options): Promise<never> {
  const { port, temporary } = options;
  stopWithStarter();
  const shownHome = temporary ? await scratchDirectory(cleanup) : options.home;
  const home = resolve(shownHome);
  await refuseIfRunning(home);
  createHome(home);
  removeSettings(home);

  const databaseUrl = temporary
    ? await scratchDatabase(cleanup, await scratchServer(cleanup))
    : process.env.DATABASE_URL || (await privateDatabase(cleanup, home));
  const environment = { REDIS_URL: process.env.REDIS_URL || undefined };
  const system = await startSystem(cleanup, { home, databaseUrl, port, environment }).catch((error) => {
    throw error.code === "EADDRINUSE"
      ? new BadInput(`Port ${error.port} is in use. Choose another with --port.`)
      : error;
  });
  startTriggers(cleanup, system);
  if (options.sampleData) await addSampleWeek(system);

  writeSettings(home, system.settings);
  cleanup.add(() => removeSettings(home));
  if (options.json) console.log(JSON.stringify(system.settings));
  else welcome(system.settings, shownHome);
  return new Promise(() => {});
}

/** npx passes a signal only to its shell, which ends without passing it on. A test that started it has a channel to it. */
function stopWithStarter(): void {
  const [stop, parent] = [(): boolean => process.kill(process.pid), process.ppid];
  if (process.connected) process.once("disconnect", stop);
  if (process.env.npm_command === "exec") setInterval(() => process.ppid === parent || stop(), 500).unref();
}

async function refuseIfRunning(home: string): Promise<void> {
  const last = readSettings(home);
  const answer = last && (await ask(last, "listBreaks", { limit: 1 }).catch(() => undefined));
  if (answer) throw new BadInput(`A system is already running in ${home}, at ${last.apiUrl}.`);
}

async function privateDatabase(cleanup: Cleanup, home: string): Promise<string> {
  const cluster = await startCluster(join(home, "postgres"), { isDurable: true });
  cleanup.add(cluster.stop);
  return cluster.url;
}

function welcome({ apiUrl, pspUrl, merchants: [shop] }: LocalSettings, home: string): void {
  const payment = JSON.stringify({ orderId: "ORD-1001", amount: 250_000, currency: "VND", source: "tok_visa" });
  print(
    "Cuadre is running. Stop it with Ctrl-C.\n",
    table([
      ["API", apiUrl],
      ["Console", `${apiUrl}/console (sign in with operatorKey, one of the other keys)`],
      ["Simulated PSP", pspUrl],
      [`Key of ${shop?.id}`, shop?.apiKey ?? null],
      ["Other keys", join(home, "local.json")],
    ]),
    "\nTake a payment:\n",
    `curl ${apiUrl}/v1/payments -H 'Authorization: Bearer ${shop?.apiKey}' -H 'Idempotency-Key: first-payment' -H 'Content-Type: application/json' -d '${payment}'\n`,
  );
}
