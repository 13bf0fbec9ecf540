import { functions } from "../../functions/contract/topology.ts";
import * as api from "../../functions/handlers/api.ts";
import * as dispatcher from "../../functions/handlers/dispatcher.ts";
import * as ingest from "../../functions/handlers/ingest.ts";
import * as operator from "../../functions/handlers/operator.ts";
import * as reconcile from "../../functions/handlers/reconcile.ts";
import * as recovery from "../../functions/handlers/recovery.ts";
import * as refundWorker from "../../functions/handlers/refund-worker.ts";
import * as relay from "../../functions/handlers/relay.ts";
import * as sender from "../../functions/handlers/sender.ts";
import * as webhooks from "../../functions/handlers/webhooks.ts";
import { withPsps } from "../../functions/handlers/wiring.ts";
import { openDatabase } from "../../functions/platform/database.ts";
import { toEvent } from "../../infra/local/gateway.ts";
import { scratchDatabase, scratchDirectory } from "../../infra/local/scratch.ts";
import { startSystem } from "../../infra/local/system.ts";
import { Chance } from "./chance.ts";
import { stopTheClock } from "./clock.ts";
import { Endpoint } from "./endpoint.ts";
import { Judge } from "./judge.ts";
import { Network } from "./network.ts";
import { Psps } from "./psps.ts";
import { Shop } from "./shop.ts";
import { Stage } from "./stage.ts";

// The relay goes by stream ids. Those of breaks and of accounting events are random, so a seed would not fix its order.
const ORDERED_STREAMS = `
  CREATE FUNCTION number_stream() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN NEW.stream_id := 'f' || lpad(NEW.id::text, 31, '0'); RETURN NEW; END $$;
  CREATE TRIGGER number_stream BEFORE INSERT ON outbox FOR EACH ROW
    WHEN (NEW.destination = 'events' AND NEW.merchant_id IS NULL) EXECUTE FUNCTION number_stream()`;

/** The real handlers, SQL, adapter and AWS clients, with every way out of them going over the stage. */
export async function createWorld(cleanup, serverUrl, seed) {
  const chance = new Chance(seed);
  const stage = new Stage(chance);
  const databaseUrl = await scratchDatabase(cleanup, serverUrl);
  const owner = openDatabase({ url: databaseUrl, poolSize: 1 });
  cleanup.add(owner.close);
  const advance = await stopTheClock(cleanup, owner);

  const network = new Network(cleanup, chance, (paymentId) => judge.sawCharge(paymentId));
  const home = await scratchDirectory(cleanup);
  const environment = { LOG_LEVEL: "SILENT", PSP_TIMEOUT_MS: "8000" };
  const system = await startSystem(cleanup, { home, databaseUrl, port: 0, environment, detour: network.wiretap.start });
  await owner.query(ORDERED_STREAMS);
  const psps = new Psps(system.psp);
  const judge = new Judge(psps);

  const on = (name) => ({ ...system.lambdas.runtimes[name], db: stage.database(system.lambdas.runtimes[name].db) });
  const runtime = on("api");
  const real = withPsps(runtime);
  const services = {
    ...real,
    psps: async (account) => network.adapter(stage, account, await stage.inTurn(() => real.psps(account))),
  };
  const publishers = Object.fromEntries(
    Object.entries(relay.awsPublishers(on("relay"))).map(([name, publish]) => [
      name,
      (messages) => stage.call("publish", name, () => publish(messages)),
    ]),
  );
  const handlers = {
    api: api.create(runtime, services),
    recovery: recovery.create({ ...runtime, config: system.lambdas.runtimes.recovery.config }, services),
    "refund-worker": refundWorker.create(runtime, services),
    relay: relay.create(on("relay"), publishers),
    dispatcher: dispatcher.create(on("dispatcher")),
    sender: sender.create(system.lambdas.runtimes.sender),
    webhooks: webhooks.create(runtime),
    operator: operator.create(on("operator"), { ...services, db: on("operator").db }),
    ingest: ingest.create(on("ingest")),
    reconcile: reconcile.create(on("reconcile")),
  };

  // With no time to spare, a relay or a dispatcher makes one pass. Its lease is its own.
  const timeoutOf = (name) => (["relay", "dispatcher"].includes(name) ? 0 : functions[name].timeoutSeconds * 1000);
  const invoke = (name, event, onResult) => stage.start(name, handlers[name], event, timeoutOf(name), onResult);

  function request({ method = "POST", url, headers, body }, onAnswer) {
    const headersDistinct = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value]]));
    const { target, event } = toEvent({ method, url, headersDistinct }, Buffer.from(body ?? ""));
    return invoke(target, event, ({ statusCode: status, body: text }) => {
      judge.require(status !== 500, `${method} ${url} answered 500`);
      onAnswer?.({ status, text, body: JSON.parse(text) });
    });
  }

  const logins = Object.values(JSON.parse(system.environment.LOGIN_SECRETS));
  const world = { ...system, psps, chance, stage, network, judge, owner, logins, advance, invoke, request };
  return withShops(cleanup, world);
}

/** Adds the merchants' own services, and gives one of them both PSPs. */
export async function withShops(cleanup, world) {
  const { owner, chance } = world;
  await owner.query(`UPDATE merchants SET accounts = '["stripe", "adyen"]' WHERE id = 'shop-2'`);
  // The judge reads every event, however many days have passed.
  await owner.query("UPDATE archive SET starts_at = 'infinity'");
  chance.isCalm = true;
  const endpoint = await Endpoint.open(cleanup, world);
  chance.isCalm = false;
  return { ...world, endpoint, shop: await Shop.open(cleanup, world) };
}
