import { setTimeout as sleep } from "node:timers/promises";
import { Valkey } from "iovalkey";
import { openDatabase } from "../../../functions/platform/database.ts";
import { startGateway } from "../../../infra/local/gateway.ts";
import { scratchDatabase, scratchDirectory } from "../../../infra/local/scratch.ts";
import { startSystem } from "../../../infra/local/system.ts";
import { startRedis } from "../../support/valkey.ts";
import { fault, Wiretap } from "../../support/wiretap.ts";
import { Chance } from "../chance.ts";
import { replaceNow, setClockAhead } from "../clock.ts";
import { Judge } from "../judge.ts";
import { badGateway, chargedIn, DOCUMENTED_ERRORS, garbled } from "../network.ts";
import { Psps } from "../psps.ts";
import { withShops } from "../world.ts";
import { Fleet, Killed } from "./fleet.ts";

// Longer than a local system waits for its PSP.
export const TOO_LATE_MS = 5_000;

const PSP_FAULTS = {
  "PSP request lost": () => sleep(TOO_LATE_MS, "reset"),
  "PSP answer lost": fault.after(() => sleep(TOO_LATE_MS, "reset")),
  "PSP request slow, landing after the timeout": (_, forward) => sleep(TOO_LATE_MS).then(forward),
  "PSP answer garbled": fault.after(garbled),
  "PSP answer replaced by a 5xx": fault.after(badGateway),
  "PSP connection reset": fault.after(fault.reset),
};

/** As the simulation's world, but with a running clock, HTTP, Valkey, and the handlers in processes of their own. */
export async function createSoakWorld(cleanup, serverUrl, seed) {
  const chance = new Chance(seed);
  const databaseUrl = await scratchDatabase(cleanup, serverUrl);
  const owner = openDatabase({ url: databaseUrl, poolSize: 1 });
  cleanup.add(owner.close);
  await replaceNow(owner, "interval '0' AS ahead", "pg_catalog.now() + ahead");
  cleanup.add(() => setClockAhead(0));

  const network = { downUntil: 0, downAccounts: [] };
  const wiretap = new Wiretap(cleanup, (call, send) => {
    wiretap.calls.length = 0;
    const account = call.url.startsWith("/v72") ? "adyen" : "stripe";
    const forward = () => send().finally(() => judge.sawCharge(chargedIn(call)));
    if (Date.now() < network.downUntil && network.downAccounts.includes(account)) return fault.status(503)();
    if (chance.strikes("PSP error of a documented kind")) return chance.oneOf(DOCUMENTED_ERRORS[account])();
    const struck = Object.keys(PSP_FAULTS).find((name) => chance.strikes(name));
    return struck ? PSP_FAULTS[struck](call, forward) : forward();
  });

  const home = await scratchDirectory(cleanup);
  const environment = { LOG_LEVEL: "SILENT", DATABASE_POOL_SIZE: "8" };
  const system = await startSystem(cleanup, { home, databaseUrl, port: 0, environment, detour: wiretap.start });
  const psps = new Psps(system.psp);
  const judge = new Judge(psps);
  // A PSP also closes a batch by itself, as at midnight.
  for (const { name, dialect } of psps.accounts) {
    const publish = dialect.publish.bind(dialect);
    dialect.publish = (batch) => {
      judge.sawBatch(name, batch);
      publish(batch);
    };
  }

  let valkey = await startRedis();
  cleanup.add(() => valkey.kill());
  const fleet = await Fleet.start(cleanup, { ...system.environment, REDIS_URL: valkey.url }, chance);
  const gateway = await startGateway(0, (name, event) =>
    fleet.invoke(name, event).catch((error) => ({ statusCode: error instanceof Killed ? 502 : 500, body: "{}" })),
  );
  cleanup.add(gateway.close);

  /** `onAnswer` is not called for a request whose process was killed. */
  async function request({ method = "POST", url, headers, body }, onAnswer) {
    const response = await fetch(gateway.url + url, { method, headers, body });
    const [{ status }, text] = [response, await response.text()];
    judge.require(status !== 500, `${method} ${url} answered 500`);
    if (status !== 502) onAnswer?.({ status, text, body: JSON.parse(text) });
  }

  /** Only a kill, the database's absence or a call to AWS that times out may end an invocation. */
  function run(name, event, timeoutMs) {
    return fleet.invoke(name, event, timeoutMs).catch((error) => {
      judge.require(
        error instanceof Killed || error.code === "database_unavailable" || error.name === "AbortError",
        `${name} failed: ${error.message}`,
      );
      throw error;
    });
  }
  const invoke = (name, event, onResult) =>
    run(name, event, ["relay", "dispatcher"].includes(name) ? 0 : undefined).then(onResult, () => {});

  async function advance(ms) {
    fleet.aheadMs += ms;
    setClockAhead(fleet.aheadMs);
    await owner.query("UPDATE clock SET ahead = $1 * interval '1 ms'", [fleet.aheadMs]);
    const client = new Valkey(valkey.url);
    await client.flushall().finally(() => client.disconnect());
  }

  async function killValkey(forMs) {
    await valkey.kill();
    await sleep(forMs);
    valkey = await startRedis(valkey.port);
  }

  return withShops(cleanup, {
    ...system,
    settings: { ...system.settings, apiUrl: gateway.url },
    lambdas: { ...system.lambdas, invoke: run },
    logins: Object.values(JSON.parse(system.environment.LOGIN_SECRETS)),
    ...{ psps, chance, network, judge, owner, fleet, advance, invoke, request, killValkey },
  });
}
