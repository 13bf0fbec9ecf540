import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { addMerchant } from "../../functions/access/accounts.ts";
import { newKey } from "../../functions/access/keys.ts";
import { addMerchantKey } from "../../functions/access/merchant-keys.ts";
import { checkInvariants } from "../../functions/ledger/invariants.ts";
import { openDatabase } from "../../functions/platform/database.ts";
import { bundle } from "../../infra/aws/bundle.ts";
import { toEvent } from "../../infra/local/gateway.ts";
import { settingsOf } from "../../infra/local/lambdas.ts";
import { startCluster } from "../../infra/local/postgres.ts";
import { scratchDatabase, scratchDirectory } from "../../infra/local/scratch.ts";
import { startSystem } from "../../infra/local/system.ts";
import { startRedis } from "../support/valkey.ts";
import { webhooksOf } from "./stripe.ts";

export const MERCHANTS = 100;

/** Its own server, since the benchmarks change its settings. Aurora too gives much of its memory to buffers. */
export async function startServer(cleanup) {
  const directory = join(await scratchDirectory(cleanup), "postgres");
  const first = await startCluster(directory, { isDurable: true });
  const db = openDatabase({ url: first.url });
  await db.query("ALTER SYSTEM SET shared_buffers = '2GB'");
  await db.close();
  await first.stop();

  const cluster = await startCluster(directory, { isDurable: true });
  cleanup.add(cluster.stop);
  return cluster.url;
}

export function startProcess(cleanup, name, ...args) {
  const child = fork(new URL(name, import.meta.url), args);
  cleanup.add(() => child.kill());
  return new Promise((resolve, reject) => {
    child.once("message", resolve);
    void once(child, "close").then(([status]) => reject(new Error(`${name} ended with ${status}`)));
  });
}

/** A whole system on an empty database. It logs as it does on AWS. Without `pspUrl`, its PSP is the simulator. */
export async function startRig(cleanup, serverUrl, pspUrl, environment = {}) {
  const databaseUrl = await scratchDatabase(cleanup, serverUrl);
  const system = await startSystem(cleanup, {
    home: await scratchDirectory(cleanup),
    databaseUrl,
    port: 0,
    environment: { LOG_LEVEL: "INFO", ...environment },
    detour: async (simulatorUrl) => pspUrl ?? simulatorUrl,
  });
  const owner = openDatabase({ url: databaseUrl, poolSize: 4 });
  cleanup.add(owner.close);

  const merchants = Array.from({ length: MERCHANTS }, (_, index) => ({
    id: `merchant-${index}`,
    pspAccount: "stripe",
    apiKey: newKey("merchant"),
  }));
  for (const merchant of merchants) {
    await addMerchant(owner, merchant);
    await addMerchantKey(owner, null, merchant.id, merchant.apiKey);
  }

  /** Straight into the handler, as Lambda calls it. */
  function call(method, url, headers, body = "") {
    const headersDistinct = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]]));
    const { target, event } = toEvent({ method, url, headersDistinct }, Buffer.from(body));
    return system.lambdas.invoke(target, event);
  }

  async function pay({ apiKey } = merchants[0]) {
    const headers = { authorization: `Bearer ${apiKey}`, "idempotency-key": randomUUID() };
    const { statusCode, body } = await call("POST", "/v1/payments", headers, JSON.stringify(newOrder()));
    if (statusCode !== 201) throw new Error(`A payment got ${statusCode}: ${body}`);
    return body;
  }

  const [webhookSecret] = system.aws.secrets.get("psp").stripe.webhookSecrets;
  async function confirm(payment) {
    for (const { headers, body } of webhooksOf(JSON.parse(payment), webhookSecret)) {
      const { statusCode } = await call("POST", "/v1/webhooks/stripe", headers, body);
      if (statusCode !== 200) throw new Error(`A webhook got ${statusCode}`);
    }
  }

  async function requireInvariants() {
    const broken = (await checkInvariants(owner)).filter(({ violations }) => violations.length > 0);
    if (broken.length > 0) throw new Error(`An invariant does not hold: ${JSON.stringify(broken).slice(0, 1_000)}`);
  }

  return { ...system, owner, merchants, call, pay, confirm, webhookSecret, requireInvariants };
}

export async function startRigWithValkey(cleanup, serverUrl, pspUrl) {
  const valkey = await startRedis();
  cleanup.add(valkey.kill);
  return startRig(cleanup, serverUrl, pspUrl, { REDIS_URL: valkey.url });
}

/** Yields a function that runs one of these handlers alone in a process, as on Lambda, and tells its peak memory in MB. */
export async function bundledHandlers(cleanup, rig, names) {
  const directory = await scratchDirectory(cleanup);
  for (const name of names) bundle(`functions/handlers/${name}.ts`, join(directory, `${name}.mjs`));

  return async (name, event) => {
    const env = { ...settingsOf(name, rig.environment), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };
    const child = fork(new URL("invoke.js", import.meta.url), [join(directory, `${name}.mjs`), JSON.stringify(event)], {
      env,
      execArgv: [],
    });
    const [[peakMb]] = await Promise.all([once(child, "message"), once(child, "exit")]);
    return peakMb;
  };
}

export function newOrder() {
  return { orderId: randomUUID(), amount: 2_500, currency: "EUR", source: "tok_visa" };
}
