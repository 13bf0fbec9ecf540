import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { listen, type Server, sendJson, urlOf } from "../http.ts";
import { Adyen } from "./adyen/api.ts";
import { type AdyenKeys, webhookSettings } from "./adyen/notifications.ts";
import { Bank } from "./bank.ts";
import { movementsOf } from "./books.ts";
import { RETURNED, serveChallenge } from "./challenge.ts";
import { faultSettings, skipRequest, surpriseRequest, surprises } from "./controls.ts";
import { type Call, csvReply, type Dialect, type Reply } from "./dialect.ts";
import { Journal } from "./journal.ts";
import { withLightNews } from "./payments.ts";
import type { Payment } from "./records.ts";
import { Stripe, type StripeKeys } from "./stripe/api.ts";

export interface SimulatorOptions {
  port: number;
  journalFile: string;
  stripe: StripeKeys;
  adyen: AdyenKeys;
}

export interface Simulator extends Server {
  accounts: { stripe: Stripe; adyen: Adyen };
  bank: Bank;
  /** Until this is called, the simulator only answers calls. Webhooks go to this address, a slash, and the account. */
  startActing(webhooksUrl: string): void;
}

const TICK_MS = 25;
const NOT_FOUND: Reply = { status: 404, body: { message: "There is no such control, account or payment." } };

/** Two PSP accounts with books of their own. It shares no code with the adapters. */
export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const journal = await Journal.open(options.journalFile, withLightNews);
  const ownUrl = (): string => server.url;
  const bank = new Bank(journal.tablesOf("bank"));
  const accounts = {
    stripe: new Stripe(journal.tablesOf("stripe"), options.stripe, ownUrl, bank),
    adyen: new Adyen(journal.tablesOf("adyen"), options.adyen, ownUrl, bank),
  };
  const dialects: Dialect[] = Object.values(accounts);
  let faults: z.output<typeof faultSettings> = {};

  const faultsOf = (dialect: Dialect): typeof faults =>
    !faults.account || accounts[faults.account] === dialect ? faults : {};

  // A token bucket, as Stripe describes its own. It holds a second's worth.
  const buckets = new Map<Dialect, { tokens: number; at: number }>();
  function takeToken(dialect: Dialect, perSecond: number): boolean {
    const { tokens, at } = buckets.get(dialect) ?? { tokens: perSecond, at: Date.now() };
    const filled = Math.min(perSecond, tokens + ((Date.now() - at) * perSecond) / 1000);
    buckets.set(dialect, { tokens: filled >= 1 ? filled - 1 : filled, at: Date.now() });
    return filled >= 1;
  }

  function holderOf(find: (dialect: Dialect) => Payment | undefined): [Dialect, Payment] | undefined {
    const dialect = dialects.find(find);
    return dialect && [dialect, find(dialect) as Payment];
  }

  /** Answers with the webhook that will tell of it. */
  function spring(name: string, ourId: string, body: string): Reply {
    const found = holderOf(({ acquirer }) => acquirer.books.paymentsWith(ourId)[0]);
    if (!found || !Object.hasOwn(surprises, name)) return NOT_FOUND;
    const request = surpriseRequest.parse(JSON.parse(body || "{}"));
    const [hasHappened, [delivery]] = found[0].acquirer.webhooks.watch(() =>
      surprises[name as keyof typeof surprises](...found, request),
    );
    if (!hasHappened) return { status: 409, body: { message: "That cannot happen to this payment now." } };
    return { status: 200, body: JSON.parse(delivery?.body ?? "{}") };
  }

  function closeBatch(account: string, action: string): Reply {
    const dialect: Dialect | undefined = new Map(Object.entries(accounts)).get(account);
    if (!dialect || !["", "publish"].includes(action)) return NOT_FOUND;
    const batch = dialect.acquirer.books.closeBatch();
    if (!action) return csvReply(dialect.report(batch));
    dialect.publish(batch);
    return { status: 200, body: { rows: batch.length } };
  }

  function control({ method, url, body }: Call): Reply {
    const [, , resource, id = "", action = ""] = url.pathname.split("/");
    const ourId = url.searchParams.get("paymentId");
    switch (`${method} ${resource}`) {
      case "GET books":
        return {
          status: 200,
          body: movementsOf(
            dialects.flatMap(({ acquirer: { books } }) => (ourId ? books.paymentsWith(ourId) : books.payments.all())),
          ),
        };
      case "POST payments":
        return spring(action, id, body);
      case "POST reports":
        return closeBatch(id, action);
      case "POST bank":
        return id === "statement"
          ? { status: 200, body: bank.statement(), headers: { "content-type": "application/xml" } }
          : NOT_FOUND;
      case "POST time": {
        const skipped = skipRequest.parse(JSON.parse(body));
        for (const { acquirer } of dialects) acquirer.skip(skipped.seconds * 1000);
        return { status: 200, body: skipped };
      }
      case "PUT adyen-settings":
        accounts.adyen.settings = webhookSettings.parse(JSON.parse(body));
        return { status: 200, body: accounts.adyen.settings };
      case "PUT faults":
        faults = faultSettings.parse(JSON.parse(body));
        return { status: 200, body: faults };
      default:
        return NOT_FOUND;
    }
  }

  async function answer(call: Call): Promise<Reply> {
    const [, area, id = ""] = call.url.pathname.split("/");
    if (area === "_sim") return control(call);
    if (area === "returned") return RETURNED;
    if (area === "challenge") {
      const found = holderOf(({ acquirer }) => acquirer.books.payments.get(id));
      return found ? serveChallenge(...found, call) : NOT_FOUND;
    }

    const dialect = dialects.find(({ paths }) => paths.test(call.url.pathname));
    if (!dialect) return NOT_FOUND;
    const { down, latencyMs, rateLimit } = faultsOf(dialect);
    if (down) return dialect.unavailable;
    if (rateLimit !== undefined && !takeToken(dialect, rateLimit)) return dialect.throttled;
    if (latencyMs) await sleep(latencyMs, undefined, { ref: false });
    return dialect.answer(call);
  }

  const server = await listen(options.port, async (request, response) => {
    const call = {
      method: request.method ?? "GET",
      url: urlOf(request),
      headers: request.headers,
      body: await text(request),
    };
    const { status, body, headers } = await answer(call).catch(asBadRequest);
    if (typeof body === "string") response.writeHead(status, headers).end(body);
    else sendJson(response, status, body, headers);
  });

  const today = (): string => new Date().toISOString().slice(0, 10);
  async function act(dialect: Dialect, publish: () => void): Promise<void> {
    const { acquirer } = dialect;
    for (let day = today(); acquirer.webhooks.url; await sleep(TICK_MS)) {
      if (day !== today()) publish();
      day = today();
      acquirer.carryOutDuePlans();
      if (!faultsOf(dialect).down) await acquirer.webhooks.deliverDue();
    }
  }
  let acting: Promise<void>[] = [];

  return {
    url: server.url,
    accounts,
    bank,
    startActing(webhooksUrl) {
      acting = Object.entries(accounts).map(([account, dialect]) => {
        dialect.acquirer.webhooks.url = `${webhooksUrl}/${account}`;
        return act(dialect, () => closeBatch(account, "publish"));
      });
    },
    async close() {
      for (const { acquirer } of dialects) acquirer.webhooks.url = undefined;
      await Promise.all([server.close(), ...acting]);
    },
  };
}

function asBadRequest(error: unknown): Reply {
  if (error instanceof z.ZodError) return { status: 400, body: { message: z.prettifyError(error) } };
  if (error instanceof SyntaxError) return { status: 400, body: { message: "The body is not JSON." } };
  throw error;
}
