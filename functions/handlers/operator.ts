import { operatorRoutes } from "../contract/routes.ts";
import { operatorAuthenticator } from "../core/access/keys.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import { type HttpHandler, httpHandler, router } from "../platform/http/handler.ts";
import { accountRoutes } from "./routes/accounts.ts";
import { breakRoutes } from "./routes/breaks.ts";
import { reconciliationRoutes } from "./routes/reconciliations.ts";
import { settlementFileRoutes } from "./routes/settlement-files.ts";
import { lambda, type Runtime } from "./wiring.ts";

export function create({ config, db, log }: Runtime): HttpHandler {
  const routes = {
    ...accountRoutes(db),
    ...settlementFileRoutes(db, settlementBucket(config)),
    ...reconciliationRoutes(db),
    ...breakRoutes(db),
  };
  return httpHandler(log, router(operatorRoutes, operatorAuthenticator(db), routes));
}

export const handler = lambda(create);
