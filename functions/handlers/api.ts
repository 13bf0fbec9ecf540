import { merchantRoutes } from "../contract/routes.ts";
import { merchantAuthenticator } from "../core/access/keys.ts";
import { type HttpHandler, httpHandler, router } from "../platform/http/handler.ts";
import { eventRoutes } from "./routes/events.ts";
import { paymentRoutes } from "./routes/payments.ts";
import { refundRoutes } from "./routes/refunds.ts";
import { lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime): HttpHandler {
  const services = withPsps(runtime);
  const routes = { ...paymentRoutes(services), ...refundRoutes(services), ...eventRoutes(runtime.db) };
  return httpHandler(runtime.log, router(merchantRoutes, merchantAuthenticator(runtime.db), routes));
}

export const handler = lambda(create);
