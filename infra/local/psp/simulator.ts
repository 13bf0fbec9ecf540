import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { listen, type Server, sendJson, urlOf } from "../http.ts";
import { faultSettings, springSurprise } from "./controls.ts";
import { Journal } from "./journal.ts";
import { type Reply, StripeApi, stripeError } from "./stripe-api.ts";
import { StripeBooks } from "./stripe-books.ts";
import { newId } from "./stripe-objects.ts";
import { stripeReport } from "./stripe-report.ts";
import { StripeSurprises } from "./stripe-surprises.ts";
import { StripeWebhooks } from "./stripe-webhooks.ts";

export interface SimulatorOptions {
  port: number;
  journalFile: string;
  account: string;
  apiKey: string;
  webhookSecret: string;
}

export interface Simulator extends Server {
  books: StripeBooks;
  webhooks: StripeWebhooks;
  surprises: StripeSurprises;
  /** Until this is called, the simulator only answers calls. */
  startActing(webhookUrl: string): void;
}

const TICK_MS = 25;

/** A PSP with its own books. It shares no code with the adapters. */
export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const journal = new Journal(options.journalFile);
  const books = new StripeBooks(journal);
  const webhooks = new StripeWebhooks(journal, options.webhookSecret);
  const surprises = new StripeSurprises(journal, books, webhooks);
  const api = new StripeApi(journal, books, webhooks, surprises);
  let faults: z.output<typeof faultSettings> = {};

  function control(method: string, { pathname, searchParams }: URL, body: string): Reply {
    const route = `${method} ${pathname}`;
    try {
      if (route === "GET /_sim/books")
        return { status: 200, body: books.movements(searchParams.get("paymentId") ?? "") };
      if (route.startsWith("POST /_sim/payments/"))
        return springSurprise(books, surprises, pathname, JSON.parse(body || "{}"));
      if (route !== "PUT /_sim/faults")
        return { status: 404, body: { message: "There is no such control or account." } };
      faults = faultSettings.parse(JSON.parse(body));
      return { status: 200, body: faults };
    } catch (error) {
      return {
        status: 400,
        body: { message: error instanceof z.ZodError ? z.prettifyError(error) : "The body is not JSON." },
      };
    }
  }

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { method = "GET", headers } = request;
    const [url, body] = [urlOf(request), await text(request)];
    if (url.pathname.startsWith("/_sim/")) return control(method, url, body);

    if (faults.down) return stripeError(503, "api_error", "Stripe is unavailable.");
    if (faults.latencyMs) await sleep(faults.latencyMs, undefined, { ref: false });
    if (headers.authorization !== `Bearer ${options.apiKey}`)
      return stripeError(401, "invalid_request_error", "Invalid API key.");

    const params = method === "GET" ? url.searchParams : new URLSearchParams(body);
    return api.answer({
      method,
      path: url.pathname,
      params,
      idempotencyKey: String(headers["idempotency-key"] ?? newId("none")),
    });
  }

  const server = await listen(options.port, async (request, response) => {
    if (`${request.method} ${request.url}` === `POST /_sim/reports/${options.account}`) {
      response.writeHead(200, { "content-type": "text/csv" }).end(stripeReport(books.closeBatch()));
      return;
    }
    const { status, body, isReplay } = await answer(request);
    sendJson(response, status, body, {
      "request-id": newId("req"),
      ...(isReplay && { "idempotent-replayed": "true" }),
    });
  });

  let acting: Promise<void> | undefined;
  async function act(): Promise<void> {
    for (; webhooks.url; await sleep(TICK_MS)) {
      surprises.carryOutDuePlans();
      if (!faults.down) await webhooks.deliverDue();
    }
  }

  return {
    url: server.url,
    books,
    webhooks,
    surprises,
    startActing(webhookUrl) {
      webhooks.url = webhookUrl;
      acting = act();
    },
    async close() {
      webhooks.url = undefined;
      await Promise.all([server.close(), acting]);
    },
  };
}
