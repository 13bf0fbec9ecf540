import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { listen, type Server, sendJson, urlOf } from "../http.ts";
import { Journal } from "./journal.ts";
import { type Reply, StripeApi, stripeError } from "./stripe-api.ts";
import { type Movement, newId, StripeBooks } from "./stripe-books.ts";
import { stripeReport } from "./stripe-report.ts";
import { StripeWebhooks } from "./stripe-webhooks.ts";

export interface SimulatorOptions {
  port: number;
  journalFile: string;
  account: string;
  apiKey: string;
  webhookSecret: string;
}

export interface Simulator extends Server {
  sendWebhooksTo(url: string): void;
}

const TICK_MS = 25;
const faultSettings = z.strictObject({
  down: z.boolean().optional(),
  latencyMs: z.int().min(0).max(600_000).optional(),
});

/** A PSP with its own books. It shares no code with the adapters. */
export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const journal = new Journal(options.journalFile);
  const books = new StripeBooks(journal);
  const webhooks = new StripeWebhooks(journal, options.webhookSecret);
  const api = new StripeApi(journal, books, webhooks);
  let faults: z.output<typeof faultSettings> = {};

  async function serveControls(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = urlOf(request);
    switch (`${request.method} ${pathname}`) {
      case "GET /_sim/books": {
        const { charges, refunds } = books.movements();
        const wanted = searchParams.get("paymentId");
        const isWanted = ({ paymentId }: Movement): boolean => !wanted || paymentId === wanted;
        return sendJson(response, 200, { charges: charges.filter(isWanted), refunds: refunds.filter(isWanted) });
      }
      case `POST /_sim/reports/${options.account}`:
        response.writeHead(200, { "content-type": "text/csv" }).end(stripeReport(books.closeBatch()));
        return;
      case "PUT /_sim/faults":
        try {
          faults = faultSettings.parse(JSON.parse(await text(request)));
          return sendJson(response, 200, faults);
        } catch {
          return sendJson(response, 400, { message: "Send {down?: true, latencyMs?: number}, or {} for no faults." });
        }
      default:
        return sendJson(response, 404, { message: "There is no such control or account." });
    }
  }

  async function answerCall(request: IncomingMessage): Promise<Reply> {
    const { pathname: path, searchParams } = urlOf(request);
    const method = request.method ?? "GET";
    const params = method === "GET" ? searchParams : new URLSearchParams(await text(request));

    if (faults.down) return stripeError(503, "api_error", "Stripe is unavailable.");
    if (faults.latencyMs) await sleep(faults.latencyMs, undefined, { ref: false });
    if (request.headers.authorization !== `Bearer ${options.apiKey}`) {
      return stripeError(401, "invalid_request_error", "Invalid API key.");
    }
    return api.answer({
      method,
      path,
      params,
      idempotencyKey: String(request.headers["idempotency-key"] ?? newId("none")),
    });
  }

  const server = await listen(options.port, async (request, response) => {
    if (request.url?.startsWith("/_sim/")) return serveControls(request, response);
    const { status, body, isReplay } = await answerCall(request);
    sendJson(response, status, body, {
      "request-id": newId("req"),
      ...(isReplay && { "idempotent-replayed": "true" }),
    });
  });

  let isOpen = true;
  const ticking = (async () => {
    for (; isOpen; await sleep(TICK_MS)) {
      api.returnDoomedRefunds();
      if (!faults.down) await webhooks.deliverDue();
    }
  })();

  return {
    url: server.url,
    sendWebhooksTo(url) {
      webhooks.url = url;
    },
    async close() {
      isOpen = false;
      webhooks.url = undefined;
      await Promise.all([server.close(), ticking]);
    },
  };
}
