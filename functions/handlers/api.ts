import { Problem } from "../contract/errors.ts";
import { merchantRoutes } from "../contract/routes.ts";
import { type Merchant, merchantAuthenticator } from "../core/access/keys.ts";
import type { PspServices } from "../core/psp-calls.ts";
import { type HttpHandler, httpHandler, router } from "../platform/http/handler.ts";
import { addLogFields } from "../platform/log.ts";
import { isWithinRate } from "../platform/throttling/rate-limit.ts";
import { eventRoutes } from "./routes/events.ts";
import { operationRoutes } from "./routes/operations.ts";
import { orderRoutes } from "./routes/orders.ts";
import { paymentRoutes } from "./routes/payments.ts";
import { refundRoutes } from "./routes/refunds.ts";
import { lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): HttpHandler {
  const routes = {
    ...paymentRoutes(services),
    ...operationRoutes(services),
    ...refundRoutes(services),
    ...eventRoutes(runtime.db),
    ...orderRoutes(runtime.db),
  };
  const authenticate = merchantAuthenticator(runtime.db);

  async function admit(key: string): Promise<Merchant | undefined> {
    const merchant = await authenticate(key);
    addLogFields({ merchantId: merchant?.id });
    if (merchant && !(await isWithinRate(runtime.counters, merchant.id, merchant.requestsPerSecond))) {
      throw new Problem("rate_limited", `The limit is ${merchant.requestsPerSecond} requests a second.`);
    }
    return merchant;
  }
  return httpHandler(runtime.log, router(merchantRoutes, admit, routes));
}

export const handler = lambda(create);
