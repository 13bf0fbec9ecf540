import { merchantAuthenticator } from "../access/keys.ts";
import { Problem } from "../contract/errors.ts";
import { HEALTH_ROUTE, merchantRoutes } from "../contract/merchant-api/index.ts";
import type { Merchant } from "../contract/resources.ts";
import { type Route, routeKey } from "../contract/route.ts";
import { serveDisputes } from "../disputes/routes.ts";
import { serveEndpoints } from "../endpoints/routes.ts";
import { serveExternalRecords } from "../imports/routes.ts";
import { serveOrders } from "../orders/routes.ts";
import { serveEvents } from "../outbox/routes.ts";
import { servePaymentMethods } from "../payment-methods/routes.ts";
import { servePayments } from "../payments/routes.ts";
import { cached } from "../platform/cache.ts";
import { ping } from "../platform/database.ts";
import { type HttpHandler, httpHandler, json, router } from "../platform/http/index.ts";
import { addLogFields } from "../platform/log.ts";
import { isWithinRate } from "../platform/throttling/rate-limit.ts";
import type { PspServices } from "../psp/calls.ts";
import { serveRefunds } from "../refunds/routes.ts";
import { keyIn, lambda, type Runtime, withPsps } from "./wiring.ts";

// Also how long a merchant's new rate or account can take to come into force.
const KEY_CACHE_MS = 20_000;

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): HttpHandler {
  const checkout = { ...services, riskKey: keyIn(runtime, "RISK_KEY_SECRET") };
  const routes = {
    ...servePayments(checkout, runtime.counters),
    ...serveRefunds(services),
    ...serveDisputes(runtime.db),
    ...serveEvents(runtime.db),
    ...serveOrders(runtime.db),
    ...serveExternalRecords(services),
    ...servePaymentMethods(checkout),
    ...serveEndpoints(runtime.db, keyIn(runtime, "WEBHOOK_KEY_SECRET"), runtime.config.WEBHOOKS_TO_LOOPBACK),
  };
  const authenticate = merchantAuthenticator(runtime.db);
  const remembered = cached(KEY_CACHE_MS, authenticate);

  async function admit(key: string, route: Route): Promise<Merchant | undefined> {
    // From memory, so that a request above the rate costs the database nothing.
    const merchant = await remembered(key);
    addLogFields({ merchantId: merchant?.id });
    if (merchant && !(await isWithinRate(runtime.counters, merchant.id, merchant.requestsPerSecond))) {
      throw new Problem("rate_limited", `The limit is ${merchant.requestsPerSecond} requests a second.`);
    }
    // A new payment has no round trip to spare. For all else, a revoked key stops working at once.
    return routeKey(route) === routeKey(merchantRoutes.createPayment) ? merchant : merchant && authenticate(key);
  }
  const serveApi = router(merchantRoutes, admit, routes);
  // Anybody can ask, so the database is asked once a second at most.
  const health = cached(1_000, () => ping(runtime.db).then(() => json(200, { status: "ok" })));
  return httpHandler(runtime.log, (event, context) =>
    event.routeKey === HEALTH_ROUTE ? health("") : serveApi(event, context),
  );
}

export const handler = lambda(create);
