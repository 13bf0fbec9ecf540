import { operatorAuthenticator } from "../access/keys.ts";
import { serveAccess } from "../access/routes.ts";
import { serveBanks } from "../banks/routes.ts";
import { serveBreaks } from "../breaks/routes.ts";
import { serveClosing } from "../closing/routes.ts";
import { operatorRoutes } from "../contract/operator-api/index.ts";
import type { Operator } from "../contract/resources.ts";
import { type Route, requireRole } from "../contract/route.ts";
import { consoleRouteKeys } from "../contract/route-keys.ts";
import { serveDisputeQueue } from "../disputes/routes.ts";
import { serveEndpointSupport } from "../endpoints/routes.ts";
import { serveImports } from "../imports/routes.ts";
import { serveLedger } from "../ledger/routes.ts";
import { serveDeliveries } from "../outbox/routes.ts";
import { settlementBucket } from "../platform/aws/bucket.ts";
import { deadLetters } from "../platform/aws/dead-letters.ts";
import { type HttpHandler, httpHandler, router } from "../platform/http/index.ts";
import type { PspServices } from "../psp/calls.ts";
import { serveReconciliation } from "../reconciliation/routes.ts";
import { serveSupportRefunds } from "../refunds/routes.ts";
import { serveReporting } from "../reporting/routes.ts";
import { serveRetention } from "../retention/routes.ts";
import { serveReviews } from "../reviews/routes.ts";
import { serveRisk } from "../risk/routes.ts";
import { serveSettlements } from "../settlements/routes.ts";
import { consoleFiles } from "./console-files.ts";
import { keyIn, lambda, type Runtime, withPsps } from "./wiring.ts";

export function create(runtime: Runtime, services: PspServices = withPsps(runtime)): HttpHandler {
  const { config, counters, db, log } = runtime;
  const bucket = settlementBucket(config);
  const riskKey = keyIn(runtime, "RISK_KEY_SECRET");
  const routes = {
    ...serveAccess(services),
    ...serveImports(db),
    ...serveSettlements(db, bucket),
    ...serveReconciliation(db),
    ...serveBreaks(services),
    ...serveLedger(db),
    ...serveBanks(db),
    ...serveDisputeQueue(db),
    ...serveEndpointSupport(db),
    ...serveClosing(db, bucket),
    ...serveDeliveries(db, deadLetters(config)),
    ...serveReporting(services, counters),
    ...serveSupportRefunds(services),
    ...serveRisk(db, riskKey),
    ...serveRetention(db, riskKey),
    ...serveReviews(services),
  };
  const authenticate = operatorAuthenticator(db);

  async function admit(key: string, route: Route): Promise<Operator | undefined> {
    const operator = await authenticate(key);
    if (operator) requireRole(operator, route);
    return operator;
  }
  const serveApi = router(operatorRoutes, admit, routes);
  const serveConsole = consoleFiles(config.CONSOLE_DIRECTORY, bucket);
  return httpHandler(log, (event, context) =>
    consoleRouteKeys.includes(event.routeKey) ? serveConsole(event) : serveApi(event, context),
  );
}

export const handler = lambda(create);
